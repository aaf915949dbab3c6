// read_data: the walk through the sections, and those that describe types.
#include "base/log.h"
#include "base/memory.h"
#include "bonded/bonded.h"
#include "comm/comm.h"
#include "domain/domain.h"
#include "pair/pair.h"
#include "plan/plan.h"
#include "state/data_reader.h"
#include "system/atom_style.h"
#include "system/boundary.h"
#include "system/capacity.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static MdStatus take_mass(MdDataReader *reader) {
    MD_TRY(md_atom_style_needs_type_masses(reader->sim, "Masses"));
    MdArgs *words = &reader->lines.words;
    int type = 0;
    if (words->count != 2)
        return md_fail("the line has %d values, but Masses needs 2 (type mass)", words->count);
    MD_TRY(md_data_type(reader, &type));
    return md_args_positive(words, "the mass", &reader->sim->mass[type]);
}

// Passes a line that starts with one or two types on as the command pair_coeff.
static MdStatus take_coeffs(MdDataReader *reader, int types) {
    MdArgs *words = &reader->lines.words;
    if (reader->options.skips_coeffs)
        return MD_OK;
    if (!reader->sim->pair)
        return md_fail("%s needs a pair_style before read_data; or skip it with the keyword nocoeff", words->command);
    char number[2][16];
    for (int k = 0, type = 0; k < 2; k++) {
        if (k < types)
            MD_TRY(md_data_type(reader, &type));
        snprintf(number[k], sizeof number[k], "%d", type);
    }
    MD_SCOPED char **line = NULL;
    int values = words->count - types;
    MD_TRY(MD_NEW(line, 2 + values));
    line[0] = number[0];
    line[1] = number[1];
    memcpy(line + 2, words->word + types, (size_t)values * sizeof *line);
    MdArgs args = {words->command, line, 2 + values};
    MD_TRY(md_pair_coeff(reader->sim, &args));
    return md_args_end(&args);
}

// Likewise as bond_coeff or angle_coeff.
static MdStatus take_bonded_coeffs(MdDataReader *reader, MdBondedKind kind) {
    MdArgs *words = &reader->lines.words;
    char number[16];
    int type = 0;
    if (!md_bonded_style_name(reader->sim, kind))
        return md_fail("%s needs %s_style before read_data; or skip it with the keyword nocoeff", words->command,
                       md_bonded_name(kind));
    MD_TRY(md_data_bonded_type(reader, kind, &type));
    snprintf(number, sizeof number, "%d", type);
    MD_SCOPED char **line = NULL;
    MD_TRY(MD_NEW(line, words->count));
    memcpy(line, words->word, (size_t)words->count * sizeof *line);
    line[0] = number;
    return md_bonded_coeff(reader->sim, kind, &(MdArgs){words->command, line, words->count});
}

static MdStatus take_bond_coeffs(MdDataReader *reader) {
    return take_bonded_coeffs(reader, MD_BONDS);
}

static MdStatus take_angle_coeffs(MdDataReader *reader) {
    return take_bonded_coeffs(reader, MD_ANGLES);
}

static MdStatus take_like_pair(MdDataReader *reader) {
    return take_coeffs(reader, 1);
}

static MdStatus take_any_pair(MdDataReader *reader) {
    return take_coeffs(reader, 2);
}

enum { MOST_DRY_ATOMS = 10000 }; // a dry pass has one rank, so of more atoms it only counts the lines
enum {
    ATOMS,
    VELOCITIES,
    PROPERTIES,
    BONDS,
    ANGLES,
    MASSES,
    LIKE_PAIRS,
    ALL_PAIRS,
    BOND_COEFFS,
    ANGLE_COEFFS,
    LABELS,
    BOND_LABELS,
    ANGLE_LABELS,
    DIHEDRALS,
    BOND_TYPES,
    SECTIONS
};

static const struct {
    const char *pattern;
    MdStatus (*take)(MdDataReader *reader);
} sections[SECTIONS] = {
    [ATOMS] = {"Atoms", md_data_atom},
    [VELOCITIES] = {"Velocities", md_data_velocity},
    [PROPERTIES] = {"fix property/atom", md_data_properties}, // the script gives the title
    [BONDS] = {"Bonds", md_data_bond},
    [ANGLES] = {"Angles", md_data_angle},
    [MASSES] = {"Masses", take_mass},
    [LIKE_PAIRS] = {"Pair Coeffs", take_like_pair},
    [ALL_PAIRS] = {"PairIJ Coeffs", take_any_pair},
    [BOND_COEFFS] = {"Bond Coeffs", take_bond_coeffs},
    [ANGLE_COEFFS] = {"Angle Coeffs", take_angle_coeffs},
    [LABELS] = {"Atom Type Labels", md_data_label},
    [BOND_LABELS] = {"Bond Type Labels", md_data_label},
    [ANGLE_LABELS] = {"Angle Type Labels", md_data_label},
    // The header has made sure that there are no dihedrals or impropers, so their types do not matter.
    [DIHEDRALS] = {"@(Dihedrals|Impropers)"},
    [BOND_TYPES] = {"@(@(Bond|Angle|Dihedral|Improper) @(Coeffs|Type Labels)|"
                    "@(BondBond?(13)|BondAngle|AngleAngle|UreyBradley|*Torsion) Coeffs)"},
};

// A line where a title belongs.
typedef struct {
    char text[128];
    int section; // SECTIONS if it is no title
    int64_t line;
    const struct MdSource *fix; // of PROPERTIES
} Title;

static Title title_of(const MdDataReader *reader) {
    const MdLines *lines = &reader->lines;
    Title title = {"", 0, lines->number};
    for (int k = 0; k < lines->words.count; k++)
        snprintf(title.text + strlen(title.text), sizeof title.text - strlen(title.text), k ? " %s" : "%s",
                 lines->words.word[k]);
    while (title.section < SECTIONS &&
           (title.section == PROPERTIES || fnmatch(sections[title.section].pattern, title.text, FNM_EXTMATCH) != 0))
        title.section++;
    for (int k = 0; k < reader->options.fix_count && !title.fix; k++)
        if (strcmp(reader->options.fixes[k].title, title.text) == 0) {
            title.section = PROPERTIES;
            title.fix = reader->options.fixes[k].fix;
        }
    return title;
}

// The title of a fix may be any word, even a number.
static bool at_title(const MdDataReader *reader) {
    const MdArgs *words = &reader->lines.words;
    return (isalpha((unsigned char)words->word[0][0]) || words->count == 1) && title_of(reader).section != SECTIONS;
}

static int64_t lines_in(const MdDataReader *reader, int section) {
    if (section <= PROPERTIES)
        return reader->atom_count;
    if (section == BONDS || section == ANGLES)
        return reader->bonded_count[section - BONDS];
    if (section == BOND_COEFFS || section == ANGLE_COEFFS)
        return reader->bonded_types[section - BOND_COEFFS];
    if (section == BOND_LABELS || section == ANGLE_LABELS)
        return reader->bonded_types[section - BOND_LABELS];
    if (section >= DIHEDRALS)
        return 0;
    return section == ALL_PAIRS ? reader->types * (reader->types + 1) / 2 : reader->types;
}

// A title's comment names the style that the section was written for, perhaps with the suffix of an accelerator.
static void check_style(const MdDataReader *reader, const Title *title) {
    const MdSim *sim = reader->sim;
    const char *style = title->section == ATOMS ? md_atom_style_name(sim) : NULL;
    if ((title->section == LIKE_PAIRS || title->section == ALL_PAIRS) && !reader->options.skips_coeffs && sim->pair)
        style = sim->pair->name;
    if ((title->section == BOND_COEFFS || title->section == ANGLE_COEFFS) && !reader->options.skips_coeffs)
        style = md_bonded_style_name(sim, title->section - BOND_COEFFS);
    char hint[64], pattern[128];
    if (!style || sscanf(reader->lines.comment, "%63s", hint) != 1)
        return;
    snprintf(pattern, sizeof pattern, "%s?(/gpu|/kk*|/omp|/opt|/intel)", style);
    if (fnmatch(pattern, hint, FNM_EXTMATCH) != 0)
        md_warn(sim->log, "%s: %s is marked as style %s, but is read as %s", reader->lines.path, title->text, hint,
                style);
}

// LAMMPS skips the line under a title, so some files name the columns there. Others have their first row there.
static bool is_heading(const MdDataReader *reader, const Title *title) {
    const MdLines *lines = &reader->lines;
    if (lines->ended || lines->number != title->line + 1 || at_title(reader))
        return false;
    bool starts_row = md_parse_real(lines->words.word[0], &(double){0});
    if (starts_row && (title->section == BOND_COEFFS || title->section == ANGLE_COEFFS))
        return false;
    for (MdTypeKind kind = 0; kind < MD_TYPE_KINDS; kind++)
        starts_row |= md_label_find(&reader->sim->labels, kind, lines->words.word[0]) > 0;
    return !starts_row || lines->words.count == 1;
}

// A row starts with a type's number, or with its label and then ends with a coefficient.
static MdStatus skip_bond_types(MdLines *lines) {
    const MdArgs *words = &lines->words;
    while (!lines->ended &&
           (isdigit((unsigned char)words->word[0][0]) || md_parse_real(words->word[words->count - 1], &(double){0})))
        MD_TRY(md_lines_next_words(lines));
    return MD_OK;
}

// Coefficients need no style if the file has nothing that they would apply to.
static bool is_unused(const MdDataReader *reader, int section) {
    if (section != BOND_COEFFS && section != ANGLE_COEFFS)
        return section == BOND_TYPES;
    MdBondedKind kind = section - BOND_COEFFS;
    return reader->options.skips_coeffs || (!reader->bonded_count[kind] && !md_bonded_style_name(reader->sim, kind));
}

// From the first line after the title to the first after the section.
static MdStatus read_section(MdDataReader *reader, const Title *title) {
    MdLines *lines = &reader->lines;
    int section = title->section;
    int64_t count = lines_in(reader, section);
    bool skips = reader->sim->dry && reader->atom_count > MOST_DRY_ATOMS && section <= ANGLES;
    if (is_heading(reader, title))
        MD_TRY(md_lines_next_words(lines));
    if (is_unused(reader, section))
        return skip_bond_types(lines);
    reader->velocity_sections += section == VELOCITIES;
    reader->fix = title->fix;
    lines->words.command = sections[section].pattern;
    for (int64_t k = 0; k < count; k++) {
        if (lines->ended || at_title(reader))
            return md_lines_fail(lines, "%s ends after %" PRId64 " lines, but the header calls for %" PRId64,
                                 title->text, k, count);
        if (!skips && sections[section].take(reader) != MD_OK)
            return md_lines_blame(lines);
        MD_TRY(md_lines_next_words(lines));
    }
    if (count && (section == BONDS || section == ANGLES))
        return md_data_store_bonded(reader, section - BONDS);
    if (section >= LABELS && section <= ANGLE_LABELS)
        return md_data_merge_labels(reader, section - LABELS);
    return section == ATOMS ? md_data_index_atoms(reader) : MD_OK;
}

static MdStatus check_title(const MdDataReader *reader, const Title *title, const Title *previous, const bool *seen) {
    if (isdigit((unsigned char)title->text[0]) && strchr(title->text, ' '))
        return md_fail("%s has more than the %" PRId64 " lines that the header calls for", previous->text,
                       lines_in(reader, previous->section));
    if (title->section == SECTIONS)
        return md_fail("section '%s' is not supported; there are Atoms, Velocities, Bonds, Angles, Masses, "
                       "Pair Coeffs, PairIJ Coeffs, Bond Coeffs, Angle Coeffs and Atom, Bond and Angle Type Labels. "
                       "The keyword fix of read_data names those of fix property/atom",
                       title->text);
    bool repeats = title->section == VELOCITIES || title->section == PROPERTIES;
    bool names_atoms =
        repeats || ((title->section == BONDS || title->section == ANGLES) && lines_in(reader, title->section));
    if (title->section <= ANGLES && !repeats && seen[title->section])
        return md_fail("this is a second %s section", title->text);
    return names_atoms && !seen[ATOMS] ? md_fail("%s must come after Atoms", title->text) : MD_OK;
}

// LAMMPS never looks at a last line that is beyond the sections.
static bool skips_as_last_line(const MdDataReader *reader, const Title *title) {
    const MdLines *lines = &reader->lines;
    if (!lines->ended || (title->section != SECTIONS && !lines_in(reader, title->section)))
        return false;
    if (strcasecmp(title->text, "End") == 0)
        return true;
    if (lines->number == title->line)
        md_warn(reader->sim->log, "%s: the last line, '%s', is not used", lines->path, title->text);
    return lines->number == title->line;
}

static MdStatus read_sections(MdDataReader *reader) {
    MdLines *lines = &reader->lines;
    bool seen[SECTIONS] = {false};
    for (Title previous = {"", SECTIONS}; !lines->ended;) {
        Title title = title_of(reader);
        check_style(reader, &title);
        MD_TRY(md_lines_next_words(lines));
        if (skips_as_last_line(reader, &title))
            break;
        if (check_title(reader, &title, &previous, seen) != MD_OK) {
            lines->number = title.line;
            return md_lines_blame(lines);
        }
        MD_TRY(read_section(reader, &title));
        seen[title.section] = true;
        previous = title;
    }
    if (reader->atom_count && !seen[ATOMS])
        return md_lines_fail(lines, "the file ends without an Atoms section");
    for (int section = BONDS; section <= ANGLES; section++)
        if (lines_in(reader, section) && !seen[section])
            return md_lines_fail(lines, "the file ends without its section %s", sections[section].pattern);
    return MD_OK;
}

static MdStatus read_file(MdDataReader *reader, const char *path) {
    MdSim *sim = reader->sim;
    md_log(sim->log, "Reading data file ...\n");
    MD_TRY(md_edit_atoms(sim));
    if (reader->options.mode == MD_DATA_APPEND) {
        MD_TRY(md_atoms_largest_id(sim, &reader->options.id_offset));
        MD_TRY(md_atom_style_largest_molecule(sim, &reader->options.molecule_offset));
    }
    MD_TRY(md_lines_open(sim->comm, &reader->lines, path));
    MD_TRY(md_data_header(reader));
    MD_TRY(md_capacity_check(sim, (double)(sim->atom_count + reader->atom_count), path));
    MD_TRY(read_sections(reader));
    MD_TRY(md_comm_reduce_long(sim->comm, &reader->repeated_velocities, 1, MD_COMM_SUM));
    if (reader->repeated_velocities)
        md_warn(sim->log, "%s: Velocities repeats an ID %" PRId64 " times, so as many atoms have no line there", path,
                reader->repeated_velocities);
    MD_TRY(md_comm_reduce_long(sim->comm, &reader->dropped_images, 1, MD_COMM_SUM));
    if (reader->dropped_images)
        md_warn(sim->log, "%s: image flags along axes that are not periodic were set to 0", path);
    MD_TRY(md_comm_reduce_long(sim->comm, &reader->dropped_spins, 1, MD_COMM_SUM));
    if (reader->dropped_spins)
        md_warn(sim->log, "%s: spheres do not rotate in mdrun, so the angular velocities were dropped", path);
    md_log(sim->log, "  %" PRId64 " atoms\n", reader->atom_count);
    for (MdBondedKind kind = 0; kind < MD_BONDED_KINDS; kind++)
        if (reader->bonded_count[kind])
            md_log(sim->log, "  %" PRId64 " %ss\n", reader->bonded_count[kind], md_bonded_name(kind));
    MD_TRY(md_atoms_recount(sim));
    MD_TRY(md_topology_find_specials(sim));
    md_box_round_atoms(&sim->atoms.host, true);
    return md_sim_shrinks(sim) ? md_domain_fit_box_rounded(sim, true) : md_domain_distribute(sim);
}

MdStatus md_data_read(MdSim *sim, const char *path, const MdDataOptions *options) {
    MdDataReader reader = {sim, *options, .charge = md_atom_style_own_field(sim, "q"),
                           .molecule = md_atom_style_own_field(sim, "molecule")};
    MdStatus status = read_file(&reader, path);
    md_lines_close(&reader.lines);
    md_labels_free(&reader.labels);
    free(reader.index);
    free(reader.bonded);
    return status;
}

// read_data: the walk through the sections, and those that describe types.
#include "base/log.h"
#include "base/memory.h"
#include "comm/comm.h"
#include "domain/domain.h"
#include "pair/pair.h"
#include "plan/plan.h"
#include "state/data_reader.h"
#include "system/atom_style.h"
#include "system/boundary.h"
#include "system/capacity.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

MdStatus md_data_type(MdDataReader *reader, int *type) {
    MdArgs *words = &reader->lines.words;
    *type = isdigit((unsigned char)md_args_peek(words)[0]) ? 0 : reader->types;
    while (*type && !(reader->label[*type] && md_args_take(words, reader->label[*type])))
        --*type;
    if (!*type)
        MD_TRY(md_args_int(words, "the atom type", 1, reader->types, type));
    *type += reader->options.type_offset;
    return MD_OK;
}

static MdStatus take_label(MdDataReader *reader) {
    MdArgs *words = &reader->lines.words;
    int type = 0;
    const char *label = NULL;
    MD_TRY(md_args_int(words, "the atom type", 1, reader->types, &type));
    MD_TRY(md_args_word(words, "the label", &label));
    MD_TRY(md_text_set(&reader->label[type], "%s", label));
    return md_args_end(words);
}

static MdStatus take_mass(MdDataReader *reader) {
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

static MdStatus take_like_pair(MdDataReader *reader) {
    return take_coeffs(reader, 1);
}

static MdStatus take_any_pair(MdDataReader *reader) {
    return take_coeffs(reader, 2);
}

enum { MOST_DRY_ATOMS = 10000 }; // a dry pass has one rank, so of more atoms it only counts the lines
enum { ATOMS, VELOCITIES, MASSES, LIKE_PAIRS, ALL_PAIRS, LABELS, SECTIONS };

static const struct {
    const char *title;
    MdStatus (*take)(MdDataReader *reader);
} sections[SECTIONS] = {
    [ATOMS] = {"Atoms", md_data_atom},
    [VELOCITIES] = {"Velocities", md_data_velocity},
    [MASSES] = {"Masses", take_mass},
    [LIKE_PAIRS] = {"Pair Coeffs", take_like_pair},
    [ALL_PAIRS] = {"PairIJ Coeffs", take_any_pair},
    [LABELS] = {"Atom Type Labels", take_label},
};

// The section that the line is the title of, or SECTIONS.
static int section_titled(const MdArgs *words) {
    char title[32] = "";
    for (int k = 0; k < words->count && isupper((unsigned char)words->word[0][0]); k++)
        snprintf(title + strlen(title), sizeof title - strlen(title), k ? " %s" : "%s", words->word[k]);
    int section = title[0] ? 0 : SECTIONS;
    while (section < SECTIONS && strcmp(sections[section].title, title) != 0)
        section++;
    return section;
}

static int64_t lines_in(const MdDataReader *reader, int section) {
    if (section == ATOMS || section == VELOCITIES)
        return reader->atom_count;
    return section == ALL_PAIRS ? reader->types * (reader->types + 1) / 2 : reader->types;
}

// A title's comment names the style that the section was written for.
static void check_style(const MdDataReader *reader, int section) {
    const char *style = section == ATOMS ? md_atom_style_name(reader->sim) : NULL;
    if ((section == LIKE_PAIRS || section == ALL_PAIRS) && !reader->options.skips_coeffs)
        style = md_pair_data_style(reader->sim);
    char hint[64];
    if (style && sscanf(reader->lines.comment, "%63s", hint) == 1 && strcmp(hint, style) != 0)
        md_warn("%s: %s is marked as style %s, but is read as %s", reader->lines.path, sections[section].title, hint,
                style);
}

static MdStatus read_section(MdDataReader *reader, int section) {
    MdLines *lines = &reader->lines;
    int64_t count = lines_in(reader, section);
    bool skips = reader->sim->dry && reader->atom_count > MOST_DRY_ATOMS && section <= VELOCITIES;
    check_style(reader, section);
    lines->words.command = sections[section].title;
    for (int64_t k = 0; k < count; k++) {
        MD_TRY(md_lines_next_words(lines));
        if (lines->ended || section_titled(&lines->words) != SECTIONS)
            return md_lines_fail(lines, "%s ends after %" PRId64 " lines, but the header calls for %" PRId64,
                                 sections[section].title, k, count);
        if (!skips && sections[section].take(reader) != MD_OK)
            return md_lines_blame(lines);
    }
    if (section == ATOMS)
        MD_TRY(md_data_index_atoms(reader));
    MD_TRY(md_lines_next_words(lines));
    if (isdigit((unsigned char)md_args_peek(&lines->words)[0]))
        return md_lines_fail(lines, "%s has more than the %" PRId64 " lines that the header calls for",
                             sections[section].title, count);
    return MD_OK;
}

static MdStatus read_sections(MdDataReader *reader) {
    MdLines *lines = &reader->lines;
    bool seen[SECTIONS] = {false};
    while (!lines->ended) {
        const MdArgs *words = &lines->words;
        int section = section_titled(words);
        if (section == SECTIONS)
            return md_lines_fail(lines,
                                 "section '%s%s%s' is not supported; there are Atoms, Velocities, Masses, Pair Coeffs, "
                                 "PairIJ Coeffs and Atom Type Labels",
                                 words->word[0], words->count > 1 ? " " : "", words->count > 1 ? words->word[1] : "");
        if (seen[section])
            return md_lines_fail(lines, "this is a second %s section", sections[section].title);
        if (section == VELOCITIES && !seen[ATOMS])
            return md_lines_fail(lines, "Velocities must come after Atoms");
        seen[section] = true;
        MD_TRY(read_section(reader, section));
    }
    if (reader->atom_count && !seen[ATOMS])
        return md_lines_fail(lines, "the file ends without an Atoms section");
    return MD_OK;
}

static MdStatus read_file(MdDataReader *reader, const char *path) {
    MdSim *sim = reader->sim;
    md_log("Reading data file ...\n");
    MD_TRY(md_edit_atoms(sim));
    if (reader->options.mode == MD_DATA_APPEND) {
        MD_TRY(md_atoms_largest_id(sim, &reader->options.id_offset));
        MD_TRY(md_atom_style_largest_molecule(sim, &reader->options.molecule_offset));
    }
    MD_TRY(md_lines_open(&reader->lines, path));
    MD_TRY(md_data_header(reader));
    MD_TRY(md_capacity_check(sim, (double)(sim->atom_count + reader->atom_count), path));
    MD_TRY(read_sections(reader));
    MD_TRY(md_comm_reduce_long(&reader->dropped_images, 1, MD_COMM_SUM));
    if (reader->dropped_images)
        md_warn("%s: image flags along axes that are not periodic were set to 0", path);
    md_log("  %" PRId64 " atoms\n", reader->atom_count);
    MD_TRY(md_atoms_recount(sim));
    md_box_round_atoms(&sim->atoms.host, true);
    return md_sim_shrinks(sim) ? md_domain_settle_rounded(sim, true) : md_domain_distribute(sim);
}

MdStatus md_data_read(MdSim *sim, const char *path, const MdDataOptions *options) {
    MdDataReader reader = {sim, *options, .charge = md_field_find(sim, "q"),
                           .molecule = md_field_find(sim, "molecule")};
    MdStatus status = read_file(&reader, path);
    md_lines_close(&reader.lines);
    for (int type = 1; type <= reader.types; type++)
        free(reader.label[type]);
    free(reader.index);
    return status;
}

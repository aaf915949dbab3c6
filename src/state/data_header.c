// The header of a data file: lines of numbers, each followed by the words that say what they are.
#include "base/log.h"
#include "base/memory.h"
#include "domain/domain.h"
#include "state/data_reader.h"
#include "system/atom_style.h"
#include "system/boundary.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { ATOMS, TYPES, X, Y, Z, TILT, A, B, C, ORIGIN, BONDS, ANGLES, BOND_TYPES, ANGLE_TYPES, UNUSED, ABSENT };

static const struct {
    int numbers;
    const char *pattern;
} entries[] = {
    [ATOMS] = {1, "atoms"},
    [TYPES] = {1, "atom types"},
    [X] = {2, "xlo xhi"},
    [Y] = {2, "ylo yhi"},
    [Z] = {2, "zlo zhi"},
    [TILT] = {3, "xy xz yz"},
    [A] = {3, "avec"},
    [B] = {3, "bvec"},
    [C] = {3, "cvec"},
    [ORIGIN] = {3, "abc origin"},
    [BONDS] = {1, "bonds"},
    [ANGLES] = {1, "angles"},
    [BOND_TYPES] = {1, "bond types"},
    [ANGLE_TYPES] = {1, "angle types"},
    [UNUSED] = {1, "@(@(dihedral|improper) types|extra * per atom)"},
    [ABSENT] = {1, "@(dihedrals|impropers|crossterms|ellipsoids|lines|triangles|bodies)"},
};

typedef struct {
    bool given[MD_COUNT(entries)];
    double value[MD_COUNT(entries)][3];
} Header;

// Any words may follow the name.
static bool line_is(const MdArgs *words, int entry) {
    char name[64] = "";
    bool matches = false;
    for (int k = entries[entry].numbers; k < words->count && !matches; k++) {
        snprintf(name + strlen(name), sizeof name - strlen(name), "%s%s", name[0] ? " " : "", words->word[k]);
        matches = fnmatch(entries[entry].pattern, name, FNM_EXTMATCH) == 0;
    }
    return matches;
}

static MdStatus take_values(MdDataReader *reader, int entry, double *value) {
    MdArgs *words = &reader->lines.words;
    words->command = "header";
    if (entry == ATOMS || entry == TYPES) {
        MD_TRY(entry == ATOMS ? md_args_long(words, "the number of atoms", 0, INT64_MAX / 2, &reader->atom_count)
                              : md_args_int(words, "the number of atom types", 0, MD_MAX_TYPES, &reader->types));
        value[0] = entry == ATOMS ? (double)reader->atom_count : reader->types;
        return MD_OK;
    }
    if (entry == BONDS || entry == ANGLES) {
        int64_t *count = &reader->bonded_count[entry - BONDS];
        MD_TRY(md_args_long(words, "the count", 0, INT64_MAX / 2, count));
        value[0] = (double)*count;
        if (*count && md_topology_needs(reader->sim, entry - BONDS, words->command) != MD_OK)
            return md_fail_within("the file has %s %s", words->word[0], words->word[1]);
        return MD_OK;
    }
    if (entry == BOND_TYPES || entry == ANGLE_TYPES) {
        int *types = &reader->bonded_types[entry - BOND_TYPES];
        MD_TRY(md_args_int(words, "the number of types", 0, MD_MAX_BONDED_TYPES, types));
        value[0] = *types;
        return MD_OK;
    }
    for (int k = 0; k < entries[entry].numbers; k++)
        MD_TRY(md_args_real(words, "each value", &value[k]));
    if (entry >= X && entry <= Z && value[0] >= value[1])
        return md_fail("the lower bound of the box must be less than the upper");
    if (entry == ABSENT && value[0] != 0)
        return md_fail("the file has %s %s, which are not supported", words->word[0], words->word[1]);
    return MD_OK;
}

static MdStatus take_entry(MdDataReader *reader, Header *header) {
    const MdLines *lines = &reader->lines;
    int entry = 0;
    while (entry < MD_COUNT(entries) && !line_is(&lines->words, entry))
        entry++;
    if (entry == MD_COUNT(entries))
        return md_fail("this is neither a header line, such as '100 atoms' or '0 10 xlo xhi', nor a section title");
    double *value = header->value[entry], earlier[3] = {value[0], value[1], value[2]};
    MD_TRY(take_values(reader, entry, value));
    bool differs = value[0] != earlier[0] || value[1] != earlier[1] || value[2] != earlier[2];
    if (header->given[entry] && entry < UNUSED && differs)
        md_warn(reader->sim->log, "%s, line %" PRId64 ": this replaces the earlier '%s'", lines->path, lines->number,
                entries[entry].pattern);
    header->given[entry] = true;
    return MD_OK;
}

// Gram-Schmidt: the rotation that lays A along x and B in the xy plane.
static MdStatus orient(MdDataReader *reader, const Header *header) {
    double(*axis)[3] = reader->rotation;
    const double(*edge)[3] = header->value + A;
    for (int d = 0; d < 3; d++) {
        memcpy(axis[d], edge[d], sizeof axis[d]);
        for (int before = 0; before < d; before++)
            for (int k = 0; k < 3; k++)
                axis[d][k] -= md_dot(edge[d], axis[before]) * axis[before][k];
        double length = sqrt(md_dot(axis[d], axis[d]));
        for (int k = 0; k < 3; k++)
            axis[d][k] /= length;
        reader->box.lo[d] = header->value[ORIGIN][d];
        reader->box.hi[d] = reader->box.lo[d] + length;
    }
    reader->box.tilt[MD_XY] = md_dot(edge[1], axis[0]);
    reader->box.tilt[MD_XZ] = md_dot(edge[2], axis[0]);
    reader->box.tilt[MD_YZ] = md_dot(edge[2], axis[1]);
    double normal[3];
    md_cross(axis[0], axis[1], normal);
    return md_dot(normal, axis[2]) > 0.5 ? MD_OK
                                         : md_fail("avec, bvec and cvec must span a volume and be right-handed");
}

static MdStatus find_box(MdDataReader *reader, const Header *header) {
    const bool *given = header->given;
    MdBox *box = &reader->box;
    *box = reader->sim->box;
    reader->rotates = given[A] || given[B] || given[C] || given[ORIGIN];
    box->triclinic = given[TILT] || reader->rotates;
    for (int d = 0; d < 3; d++) {
        box->lo[d] = header->value[X + d][0];
        box->hi[d] = header->value[X + d][1];
        box->tilt[d] = header->value[TILT][d];
    }
    if (reader->rotates && (given[X] || given[Y] || given[Z] || given[TILT]))
        return md_fail("the header gives the box both as bounds and as edge vectors");
    return reader->rotates ? orient(reader, header) : MD_OK;
}

static MdStatus check_types(const MdDataReader *reader) {
    const MdDataOptions *options = &reader->options;
    int types = reader->types + options->type_offset + options->extra_types;
    if (options->mode != MD_DATA_NEW && types > reader->sim->types)
        return md_fail("the file needs %d atom types but the box has %d; reserve more with extra/atom/types", types,
                       reader->sim->types);
    if (options->mode == MD_DATA_NEW && (types < 1 || types > MD_MAX_TYPES))
        return md_fail("the header must give from 1 to %d 'atom types' before this line. The first line is a title "
                       "and does not count",
                       MD_MAX_TYPES);
    for (MdBondedKind kind = 0; kind < MD_BONDED_KINDS; kind++) {
        const char *name = md_bonded_name(kind);
        int needed = reader->bonded_types[kind] + options->bonded_offset[kind], has = reader->sim->topology.types[kind];
        if (reader->bonded_count[kind] && !reader->bonded_types[kind])
            return md_fail("the header has %ss but no '%s types'", name, name);
        if (options->mode != MD_DATA_NEW && reader->bonded_count[kind] && needed > has)
            return md_fail("the file needs %d %s types but the box has %d; reserve more with extra/%s/types", needed,
                           name, has, name);
    }
    return MD_OK;
}

static MdStatus widen_box(MdDataReader *reader) {
    MdBox *box = &reader->sim->box;
    bool same_tilt = box->triclinic == reader->box.triclinic;
    for (int d = 0; d < 3; d++) {
        same_tilt &= box->tilt[d] == reader->box.tilt[d];
        box->lo[d] = fmin(box->lo[d], reader->box.lo[d] + reader->options.shift[d]);
        box->hi[d] = fmax(box->hi[d], reader->box.hi[d] + reader->options.shift[d]);
    }
    if (!same_tilt)
        return md_fail("%s: the tilt of an added box must be that of the simulation box", reader->lines.path);
    return MD_OK;
}

static MdStatus make_box(MdDataReader *reader) {
    MdSim *sim = reader->sim;
    sim->incomplete = "read_data has failed";
    if (sim->has_box)
        MD_TRY(widen_box(reader));
    else
        sim->box = reader->box;
    for (MdBondedKind kind = 0; kind < MD_BONDED_KINDS && !sim->has_box; kind++)
        if (md_atom_style_has(sim, kind))
            sim->topology.types[kind] = reader->bonded_types[kind] + reader->options.extra_bonded[kind];
    MD_TRY(md_box_check(sim, reader->lines.path));
    md_box_log(sim->log, &sim->box, "  ");
    return md_domain_create_box(sim, sim->has_box ? sim->types : reader->types + reader->options.extra_types);
}

// LAMMPS notes its units in the title, as "units = NAME".
static void check_units(const MdDataReader *reader) {
    const MdArgs *title = &reader->lines.words;
    for (int k = 0; k + 2 < title->count; k++) {
        char name[16];
        if (strcmp(title->word[k], "units") == 0 && sscanf(title->word[k + 2], "%15[a-z]", name) == 1 &&
            md_units_find(name) && md_units_find(name) != reader->sim->units)
            md_warn(reader->sim->log, "%s was written in %s units, but is read in %s units", reader->lines.path, name,
                    reader->sim->units->name);
    }
}

// No fix has a use for its header lines.
static bool is_line_of_fix(const MdDataReader *reader) {
    for (int f = 0; f < reader->options.fix_count; f++)
        for (int k = 0; k < reader->lines.words.count && reader->options.fixes[f].header; k++)
            if (strstr(reader->lines.words.word[k], reader->options.fixes[f].header))
                return true;
    return false;
}

MdStatus md_data_header(MdDataReader *reader) {
    MdLines *lines = &reader->lines;
    Header header = {.value = {[X] = {-0.5, 0.5}, {-0.5, 0.5}, {-0.5, 0.5}, [A] = {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    header.value[ORIGIN][2] = reader->sim->box.dimension == 2 ? -0.5 : 0;
    MD_TRY(md_lines_next(lines));
    if (lines->ended)
        return md_fail("%s is empty", lines->path);
    check_units(reader);
    for (;;) {
        MD_TRY(md_lines_next_words(lines));
        if (lines->ended || isupper((unsigned char)lines->words.word[0][0]))
            break;
        if (!is_line_of_fix(reader) && take_entry(reader, &header) != MD_OK)
            return md_lines_blame(lines);
    }
    if (find_box(reader, &header) != MD_OK || check_types(reader) != MD_OK)
        return md_lines_blame(lines);
    return make_box(reader);
}

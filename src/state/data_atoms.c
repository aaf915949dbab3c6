// The sections with a line for each atom. While a file is read, an atom stays on a rank chosen by its ID alone, so that
// this rank can find its velocity, or a second use of the ID, without asking another.
#include "base/memory.h"
#include "comm/comm.h"
#include "fix/property_atom.h"
#include "state/data_reader.h"
#include "system/atom_style.h"

#include <inttypes.h>

static int keeper_of(const MdDataReader *reader, int64_t id) {
    uint64_t mixed = (uint64_t)id * 0x9E3779B97F4A7C15U; // so that IDs in steps of any size spread evenly
    return (int)((mixed >> 32) * (uint64_t)md_comm_size(reader->sim->comm) >> 32);
}

static MdStatus take_id(MdDataReader *reader, int64_t *id) {
    MD_TRY(md_args_long(&reader->lines.words, "the atom ID", 1, MD_LARGEST_ID - reader->options.id_offset, id));
    *id += reader->options.id_offset;
    return MD_OK;
}

static MdStatus add_to_index(MdDataReader *reader, MdDataAtom atom) {
    if (reader->indexed == reader->index_capacity) {
        reader->index_capacity += reader->index_capacity / 2 + 64;
        MD_TRY(MD_RESIZE(reader->index, reader->index_capacity));
    }
    reader->index[reader->indexed++] = atom;
    return MD_OK;
}

static MdStatus take_vector(MdDataReader *reader, const char *what, const double origin[3], double vector[3]) {
    double relative[3];
    for (int d = 0; d < 3; d++) {
        MD_TRY(md_args_real(&reader->lines.words, what, &vector[d]));
        relative[d] = vector[d] - origin[d];
    }
    for (int d = 0; d < 3 && reader->rotates; d++)
        vector[d] = origin[d] + md_dot(reader->rotation[d], relative);
    return MD_OK;
}

static MdStatus check_inside(const MdSim *sim, int64_t id, const double x[3]) {
    double s[3];
    md_box_fraction(&sim->box, x, s);
    for (int d = 0; d < 3; d++) {
        int side = md_box_side(&sim->box, x, s, d);
        if (side && sim->boundary[d][side > 0] == 'f')
            return md_fail("atom %" PRId64 " is outside the box: on or beyond its fixed %s %c face", id,
                           side > 0 ? "upper" : "lower", "xyz"[d]);
        if (!(fabs(s[d]) < 1e9))
            return md_fail("atom %" PRId64 " is more than 1e9 box lengths outside the box", id);
    }
    return MD_OK;
}

static MdStatus take_position(MdDataReader *reader, int64_t id, double x[3]) {
    MD_TRY(take_vector(reader, "a coordinate", reader->box.lo, x));
    if (reader->box.dimension == 2) {
        if (fabs(x[2]) > 1e-12)
            return md_fail("atom %" PRId64 " has z = %g, but z must be 0 in 2d", id, x[2]);
        x[2] = 0;
    }
    for (int d = 0; d < 3 && reader->options.mode != MD_DATA_NEW; d++)
        x[d] += reader->options.shift[d];
    return check_inside(reader->sim, id, x);
}

static MdStatus take_images(MdDataReader *reader, int slot) {
    for (int d = 0; d < 3; d++) {
        int image = 0;
        MD_TRY(md_args_int(&reader->lines.words, "an image flag", -1000000000, 1000000000, &image));
        if (d == 2 && image && reader->box.dimension == 2)
            return md_fail("the z image flag must be 0 in 2d");
        if (reader->box.periodic[d])
            md_ints(&reader->sim->atoms.host, MD_IMAGE, d)[slot] = image;
        else
            reader->dropped_images += image != 0;
    }
    return MD_OK;
}

static MdStatus check_columns(const MdDataReader *reader) {
    bool molecule = reader->molecule >= 0, charge = reader->charge >= 0, sphere = reader->sim->atoms.radius_field;
    int columns = 5 + molecule + charge + 2 * sphere, found = reader->lines.words.count;
    if (found == columns || found == columns + 3)
        return MD_OK;
    return md_fail("the line has %d values, but this atom_style needs %d (ID %stype %sx y z), or %d with image flags",
                   found, columns, molecule ? "molecule " : "",
                   charge   ? "charge "
                   : sphere ? "diameter density "
                            : "",
                   columns + 3);
}

MdStatus md_data_atom(MdDataReader *reader) {
    MdArgs *words = &reader->lines.words;
    MdView *host = &reader->sim->atoms.host;
    int64_t id = 0, molecule = 0;
    int type = 0, slot = host->count;
    double charge = 0, diameter = 0, density = 0, x[3];
    MD_TRY(check_columns(reader));
    MD_TRY(take_id(reader, &id));
    if (keeper_of(reader, id) != md_comm_rank(reader->sim->comm))
        return MD_OK;
    if (reader->molecule >= 0)
        MD_TRY(md_args_long(words, "the molecule ID", -INT32_MAX, INT32_MAX, &molecule));
    MD_TRY(md_data_type(reader, &type));
    if (reader->charge >= 0)
        MD_TRY(md_args_real(words, "the charge", &charge));
    if (reader->sim->atoms.radius_field) {
        MD_TRY(md_args_nonnegative(words, "the diameter", &diameter));
        MD_TRY(md_args_positive(words, "the density", &density));
    }
    MD_TRY(take_position(reader, id, x));

    MD_TRY(md_atoms_append(reader->sim, id, type, x));
    md_masks(host)[slot] |= reader->options.group;
    if (reader->molecule >= 0)
        md_reals(host, reader->molecule, 0)[slot] = (double)(molecule + reader->options.molecule_offset);
    if (reader->charge >= 0)
        md_reals(host, reader->charge, 0)[slot] = charge;
    if (reader->sim->atoms.radius_field) {
        md_reals(host, reader->sim->atoms.radius_field, 0)[slot] = diameter / 2;
        md_reals(host, host->mass_field, 0)[slot] = density * md_sphere_volume(diameter / 2);
    }
    if (md_args_more(words))
        MD_TRY(take_images(reader, slot));
    return add_to_index(reader, (MdDataAtom){id, reader->lines.number, slot});
}

static MdStatus index_older_atoms(MdDataReader *reader) {
    const MdView *host = &reader->sim->atoms.host;
    int size = md_comm_size(reader->sim->comm), older = host->count - (int)reader->indexed;
    MD_SCOPED int *counts = NULL, *next = NULL;
    MD_SCOPED int64_t *ids = NULL, *arrived = NULL;
    MD_TRY(MD_NEW(counts, size));
    MD_TRY(MD_NEW(next, size));
    MD_TRY(MD_NEW(ids, older));
    for (int i = 0; i < older; i++)
        counts[keeper_of(reader, md_ids(host)[i])]++;
    for (int r = 1; r < size; r++)
        next[r] = next[r - 1] + counts[r - 1];
    for (int i = 0; i < older; i++)
        ids[next[keeper_of(reader, md_ids(host)[i])]++] = md_ids(host)[i];
    int64_t arrivals = 0;
    MD_TRY(md_comm_route(reader->sim->comm, ids, counts, sizeof *ids, (void **)&arrived, &arrivals));
    for (int64_t k = 0; k < arrivals; k++)
        MD_TRY(add_to_index(reader, (MdDataAtom){.id = arrived[k]}));
    return MD_OK;
}

MdStatus md_data_index_atoms(MdDataReader *reader) {
    MD_TRY(index_older_atoms(reader));
    if (reader->indexed)
        qsort(reader->index, (size_t)reader->indexed, sizeof *reader->index, md_compare_ids);
    for (int64_t k = 1; k < reader->indexed; k++) {
        const MdDataAtom *a = &reader->index[k - 1], *b = a + 1;
        if (a->id != b->id)
            continue;
        int64_t first = a->line < b->line ? a->line : b->line;
        reader->lines.number = a->line + b->line - first;
        if (!first)
            return md_lines_fail(&reader->lines, "atom ID %" PRId64 " is in use already; try 'add append'", a->id);
        return md_lines_fail(&reader->lines, "atom ID %" PRId64 " is also on line %" PRId64, a->id, first);
    }
    return md_comm_agree(reader->sim->comm);
}

// Takes the ID of an atom of this file. Gives NULL if another rank keeps it.
static MdStatus take_atom(MdDataReader *reader, MdDataAtom **atom) {
    MdDataAtom key = {0};
    *atom = NULL;
    MD_TRY(take_id(reader, &key.id));
    if (keeper_of(reader, key.id) != md_comm_rank(reader->sim->comm))
        return MD_OK;
    if (reader->indexed)
        *atom = bsearch(&key, reader->index, (size_t)reader->indexed, sizeof key, md_compare_ids);
    return *atom && (*atom)->line ? MD_OK : md_fail("the Atoms section has no ID %s", reader->lines.words.word[0]);
}

static MdStatus take_property(MdDataReader *reader, int field, double *value) {
    const char *name = reader->sim->atoms.name[field];
    int integer = 0;
    if (!md_property_is_integer(name))
        return md_args_real(&reader->lines.words, name, value);
    MD_TRY(md_args_int(&reader->lines.words, name, -INT32_MAX, INT32_MAX, &integer));
    *value = integer;
    return MD_OK;
}

MdStatus md_data_properties(MdDataReader *reader) {
    const MdView *host = &reader->sim->atoms.host;
    const MdOwnedFields *own = &reader->fix->owned_fields;
    MdDataAtom *atom = NULL;
    int columns = 0;
    for (int k = 0; k < own->count; k++)
        columns += md_field(host, own->field[k])->columns;
    if (reader->lines.words.count != 1 + columns)
        return md_fail("the line has %d values, but fix %s needs an atom ID and %d more", reader->lines.words.count,
                       reader->fix->id, columns);
    MD_TRY(take_atom(reader, &atom));
    for (int k = 0; k < own->count && atom; k++)
        for (int c = 0; c < md_field(host, own->field[k])->columns; c++)
            MD_TRY(take_property(reader, own->field[k], md_reals(host, own->field[k], c) + atom->slot));
    return MD_OK;
}

MdStatus md_data_velocity(MdDataReader *reader) {
    MdDataAtom *atom = NULL;
    double v[3], spin[3];
    bool sphere = reader->sim->atoms.radius_field;
    if (reader->lines.words.count != (sphere ? 7 : 4))
        return md_fail("the line has %d values, but Velocities needs %s", reader->lines.words.count,
                       sphere ? "7 (ID vx vy vz wx wy wz)" : "4 (ID vx vy vz)");
    MD_TRY(take_atom(reader, &atom));
    if (!atom)
        return MD_OK;
    reader->repeated_velocities += atom->velocity_section == reader->velocity_sections;
    atom->velocity_section = reader->velocity_sections;
    MD_TRY(take_vector(reader, "a velocity", (double[]){0, 0, 0}, v));
    md_set3(&reader->sim->atoms.host, MD_V, atom->slot, v);
    if (!sphere)
        return MD_OK;
    MD_TRY(md_args_reals(&reader->lines.words, "an angular velocity", 3, spin));
    reader->dropped_spins += md_dot(spin, spin) != 0;
    return MD_OK;
}

// write_data and write_coeff. Atoms appear in order of ID, so the file is the same on any number of ranks.
#include "base/conversion.h"
#include "base/file.h"
#include "base/format.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/sort.h"
#include "bonded/bonded.h"
#include "comm/comm.h"
#include "io/replace.h"
#include "io/sink.h"
#include "pair/pair.h"
#include "state/data.h"
#include "system/atom_style.h"

#include <errno.h>
#include <fcntl.h>
#include <float.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { BATCH_ATOMS = 1 << 16 }; // that rank 0 holds at once

typedef struct {
    MdSim *sim;
    const char *path;
    MdReplacement replacement;
    MdSink *sink; // on rank 0, which has the descriptor too
    int descriptor;
    int charge, molecule;
    bool lists_labels, uses_labels[MD_TYPE_KINDS];
    size_t longest_label;
    bool as_commands; // for write_coeff
} Writer;

typedef struct {
    int64_t id;
    int type, image[3];
    double molecule, charge, diameter, density, vector[3];
} Row;

static MdStatus name_failure(const Writer *writer, MdStatus status) {
    return status == MD_OK ? MD_OK : md_fail_within("Cannot write %s", writer->path);
}

static MdStatus check_call(const Writer *writer, int result) {
    return result >= 0 ? MD_OK : md_fail("Cannot write %s: %s", writer->path, strerror(errno));
}

static void print_exact(const Writer *writer, double value, const char *after) {
    char text[MD_EXACT_TEXT];
    md_sink_print(writer->sink, "%s%s", md_format_exact(text, value), after);
}

static void write_header(const Writer *writer) {
    static const char *const bounds[] = {" xlo xhi\n", " ylo yhi\n", " zlo zhi\n"};
    const MdSim *sim = writer->sim;
    // Readers recognise this title. The version is that of the LAMMPS whose format this is.
    md_sink_print(writer->sink,
                  "LAMMPS data file via write_data, version 22 Jul 2025, timestep = %" PRId64 ", units = %s\n",
                  sim->step, sim->units->name);
    md_sink_print(writer->sink, "\n%" PRId64 " atoms\n%d atom types\n", sim->atom_count, sim->types);
    for (MdBondedKind kind = 0; kind < MD_BONDED_KINDS; kind++)
        if (sim->topology.types[kind])
            md_sink_print(writer->sink, "%" PRId64 " %ss\n%d %s types\n", sim->topology.count[kind],
                          md_bonded_name(kind), sim->topology.types[kind], md_bonded_name(kind));
    md_sink_print(writer->sink, "\n");
    for (int d = 0; d < 3; d++) {
        print_exact(writer, sim->box.lo[d], " ");
        print_exact(writer, sim->box.hi[d], bounds[d]);
    }
    for (int d = 0; d < 3 && sim->box.triclinic; d++)
        print_exact(writer, sim->box.tilt[d], d < 2 ? " " : " xy xz yz\n");
}

static void write_labels(Writer *writer, MdTypeKind kind) {
    static const char *const titles[MD_TYPE_KINDS] = {"Atom", "Bond", "Angle"};
    const MdSim *sim = writer->sim;
    if (!md_labels_are_complete(sim, kind))
        return;
    if (writer->lists_labels)
        md_sink_print(writer->sink, "\n%s Type Labels\n\n", titles[kind]);
    for (int type = 1; type <= md_type_count(sim, kind); type++) {
        const char *label = md_label_of(&sim->labels, kind, type);
        writer->longest_label = strlen(label) > writer->longest_label ? strlen(label) : writer->longest_label;
        if (writer->lists_labels)
            md_sink_print(writer->sink, "%d %s\n", type, label);
    }
}

static void write_masses(const Writer *writer) {
    const MdSim *sim = writer->sim;
    for (int type = 1; type <= sim->types; type++)
        if (sim->mass[type] == 0) {
            md_warn(sim->log, "write_data: type %d has no mass yet, so the file has no Masses section", type);
            return;
        }
    md_sink_print(writer->sink, "\nMasses\n\n");
    for (int type = 1; type <= sim->types; type++) {
        md_sink_print(writer->sink, "%d ", type);
        print_exact(writer, sim->mass[type], "\n");
    }
}

// LAMMPS keeps six digits of a coefficient. A script that reads the file again gives its results only if we do too.
static MdStatus write_pair(const Writer *writer, int i, int j, bool all_pairs, bool *rounded) {
    MD_SCOPED char *values = NULL;
    MD_TRY(md_pair_describe_types(writer->sim, i, j, all_pairs, &values));
    md_sink_print(writer->sink, "%s%d", writer->as_commands ? "pair_coeff " : "", i);
    if (all_pairs)
        md_sink_print(writer->sink, " %d", j);
    char *rest = NULL, text[32];
    for (char *word = strtok_r(values, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        double value = 0;
        if (!md_parse_real(word, &value)) {
            md_sink_print(writer->sink, " %s", word);
            continue;
        }
        snprintf(text, sizeof text, "%g", value);
        *rounded |= fabs(strtod(text, NULL) - value) > 1e-14 * fabs(value);
        md_sink_print(writer->sink, " %s", text);
    }
    md_sink_print(writer->sink, "\n");
    return MD_OK;
}

static MdStatus write_coeffs(const Writer *writer, bool all_pairs) {
    const char *style = md_pair_data_style(writer->sim);
    int types = writer->sim->types;
    bool rounded = false;
    if (!style)
        return MD_OK;
    if (writer->as_commands)
        md_sink_print(writer->sink, "# pair_style %s\n", style);
    else
        md_sink_print(writer->sink, "\n%s Coeffs # %s\n\n", all_pairs ? "PairIJ" : "Pair", style);
    for (int i = 1; i <= types; i++)
        for (int j = i; j <= (all_pairs ? types : i); j++)
            MD_TRY(write_pair(writer, i, j, all_pairs, &rounded));
    md_sink_print(writer->sink, "%s", writer->as_commands ? "\n" : "");
    if (rounded)
        md_warn(writer->sim->log, "%s: pair coefficients are rounded to 6 digits, as in LAMMPS",
                writer->as_commands ? "write_coeff" : "write_data");
    return MD_OK;
}

static MdStatus write_bonded_coeffs(const Writer *writer, MdBondedKind kind) {
    const MdSim *sim = writer->sim;
    MD_SCOPED char *values = NULL;
    for (int type = 1; type <= sim->topology.types[kind]; type++) {
        MD_TRY(md_bonded_describe_type(sim, kind, type, &values));
        if (!values)
            return MD_OK;
    }
    if (!values)
        return MD_OK;
    const char *name = md_bonded_name(kind), *style = md_bonded_style_name(sim, kind);
    if (writer->as_commands)
        md_sink_print(writer->sink, "# %s_style %s\n", name, style);
    else
        md_sink_print(writer->sink, "\n%s Coeffs # %s\n\n", kind == MD_BONDS ? "Bond" : "Angle", style);
    for (int type = 1; type <= sim->topology.types[kind]; type++) {
        MD_TRY(md_bonded_describe_type(sim, kind, type, &values));
        if (writer->as_commands)
            md_sink_print(writer->sink, "%s_coeff ", name);
        md_sink_print(writer->sink, "%d%s\n", type, values);
    }
    md_sink_print(writer->sink, "%s", writer->as_commands ? "\n" : "");
    return MD_OK;
}

static MdStatus open_file(Writer *writer) {
    bool inherited = md_file_inherited(writer->path) >= 0;
    if (!inherited)
        MD_TRY(md_replace_begin(&writer->replacement, writer->path));
    writer->descriptor = md_file_open(inherited ? writer->path : writer->replacement.draft, O_WRONLY);
    MD_TRY(check_call(writer, writer->descriptor));
    int level = fnmatch("*.gz", writer->path, 0) == 0 ? MD_SINK_USUAL_LEVEL : MD_SINK_PLAIN;
    return md_sink_new(writer->descriptor, level, &writer->sink);
}

static MdStatus close_file(Writer *writer) {
    MD_TRY(name_failure(writer, md_sink_flush(writer->sink)));
    int result = close(writer->descriptor);
    writer->descriptor = -1;
    MD_TRY(check_call(writer, result));
    return md_replace_commit(&writer->replacement);
}

static MdStatus write_top(Writer *writer, MdDataCoeffs coeffs) {
    MD_TRY(open_file(writer));
    write_header(writer);
    for (MdTypeKind kind = 0; kind < MD_TYPE_KINDS; kind++)
        write_labels(writer, kind);
    if (!writer->sim->atoms.host.mass_field)
        write_masses(writer);
    if (coeffs != MD_COEFFS_NONE)
        MD_TRY(write_coeffs(writer, coeffs == MD_COEFFS_IJ));
    for (MdBondedKind kind = 0; kind < MD_BONDED_KINDS && coeffs != MD_COEFFS_NONE; kind++)
        MD_TRY(write_bonded_coeffs(writer, kind));
    return md_log_flush(writer->sim->log); // on standard output, the warnings come before the data
}

static Row row_of(const Writer *writer, int field, int i) {
    const MdView *host = &writer->sim->atoms.host;
    Row row = {md_ids(host)[i], md_types(host)[i]};
    md_get3(host, field, i, row.vector);
    for (int d = 0; d < 3; d++)
        row.image[d] = md_ints(host, MD_IMAGE, d)[i];
    row.molecule = writer->molecule >= 0 ? md_reals(host, writer->molecule, 0)[i] : 0;
    row.charge = writer->charge >= 0 ? md_reals(host, writer->charge, 0)[i] : 0;
    if (host->mass_field) {
        row.diameter = 2 * md_reals(host, writer->sim->atoms.radius_field, 0)[i];
        row.density = md_sim_mass(writer->sim, i) / md_sphere_volume(row.diameter / 2);
    }
    return row;
}

typedef struct {
    const Writer *writer;
    int field;
    const Row *rows; // NULL for this rank's atoms, as they are stored
    const int *order;
} Batch;

// These three put a space after the number.
static char *put_integer(char *to, int64_t value) {
    to = md_print_integer(to, &(const MdConversion){'d', .precision = -1}, value);
    *to = ' ';
    return to + 1;
}

static char *put_real(char *to, char letter, int precision, double value) {
    to = md_print_real(to, &(const MdConversion){letter, .precision = precision}, value);
    *to = ' ';
    return to + 1;
}

static char *put_type(char *to, const Writer *writer, MdTypeKind kind, int type) {
    if (!writer->uses_labels[kind])
        return put_integer(to, type);
    to = stpcpy(to, md_label_of(&writer->sim->labels, kind, type));
    *to = ' ';
    return to + 1;
}

static char *print_row(char *to, const void *context, int line) {
    const Batch *batch = context;
    Row row = batch->rows ? batch->rows[batch->order[line]] : row_of(batch->writer, batch->field, line);
    bool is_atom = batch->field == MD_X, is_sphere = batch->writer->sim->atoms.radius_field;
    to = put_integer(to, row.id);
    if (is_atom && batch->writer->molecule >= 0)
        to = put_real(to, 'f', 0, row.molecule);
    if (is_atom)
        to = put_type(to, batch->writer, MD_ATOM_TYPES, row.type);
    if (is_atom && batch->writer->charge >= 0)
        to = put_real(to, 'g', DBL_DECIMAL_DIG, row.charge);
    if (is_atom && is_sphere)
        to = put_real(put_real(to, 'g', DBL_DECIMAL_DIG, row.diameter), 'g', DBL_DECIMAL_DIG, row.density);
    for (int d = 0; d < 3; d++)
        to = put_real(to, 'g', DBL_DECIMAL_DIG, row.vector[d]);
    for (int d = 0; d < 3 && (is_atom || is_sphere); d++) // or an angular velocity
        to = put_integer(to, is_atom ? row.image[d] : 0);
    to[-1] = '\n';
    return to;
}

static MdStatus print_batch(const Batch *batch, int count) {
    enum { USUAL_BYTES = 70, MOST_NUMBERS = 10 };
    const Writer *writer = batch->writer;
    MdSinkLines lines = {count, USUAL_BYTES, (size_t)MOST_NUMBERS * MD_CONVERSION_ROOM + writer->longest_label,
                         print_row, batch};
    MD_TRY(name_failure(writer, md_sink_write_lines(writer->sink, &lines, md_sink_threads(writer->sim->comm, false))));
    // A hint to start on the disk now, since the end of the command waits for it.
    sync_file_range(writer->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    return MD_OK;
}

static MdStatus print_rows(const Writer *writer, int field, const Row *rows, int count) {
    MD_SCOPED uint64_t *ids = NULL;
    MD_SCOPED int *order = NULL;
    MD_TRY(MD_NEW(ids, count));
    MD_TRY(MD_NEW(order, count));
    for (int k = 0; k < count; k++) {
        ids[k] = (uint64_t)rows[k].id;
        order[k] = k;
    }
    MD_TRY(md_sort_by_keys(ids, order, count));
    return print_batch(&(Batch){writer, field, rows, order}, count);
}

// In each round, all ranks send their atoms below the lowest ID at which one of them has used up its part of a batch.
static MdStatus merge_ranks(const Writer *writer, int field) {
    const MdView *host = &writer->sim->atoms.host;
    int part = BATCH_ATOMS / md_comm_size(writer->sim->comm) + 1, next = 0;
    MD_SCOPED Row *mine = NULL, *all = NULL;
    MD_SCOPED int *counts = NULL;
    MD_TRY(MD_NEW(mine, part));
    MD_TRY(MD_NEW(counts, md_comm_size(writer->sim->comm)));
    for (int64_t bound = 0, arrived = 0; bound < INT64_MAX;) {
        bound = host->count - next > part ? md_ids(host)[next + part] : INT64_MAX;
        MD_TRY(md_comm_reduce_long(writer->sim->comm, &bound, 1, MD_COMM_MIN));
        for (counts[0] = 0; next < host->count && md_ids(host)[next] < bound; next++)
            mine[counts[0]++] = row_of(writer, field, next);
        MD_TRY(md_comm_route(writer->sim->comm, mine, counts, sizeof *mine, (void **)&all, &arrived));
        if (writer->sink)
            MD_TRY(print_rows(writer, field, all, (int)arrived));
    }
    return MD_OK;
}

// A section with the vectors of MD_X or MD_V.
static MdStatus write_atoms(const Writer *writer, int field) {
    if (writer->sink && field == MD_X)
        md_sink_print(writer->sink, "\nAtoms # %s\n\n", md_atom_style_name(writer->sim));
    else if (writer->sink)
        md_sink_print(writer->sink, "\nVelocities\n\n");
    if (md_comm_size(writer->sim->comm) > 1)
        return merge_ranks(writer, field);
    return print_batch(&(Batch){writer, field}, writer->sim->atoms.host.count);
}

static int compare_bonds(const void *a, const void *b) {
    const MdBonded *first = a, *second = b;
    for (int k = 0; k < 3; k++)
        if (first->atom[k] != second->atom[k])
            return md_compare_ids(&first->atom[k], &second->atom[k]);
    return first->type - second->type;
}

// As merge_ranks, in the order of the atoms. One that is switched off is written like any other.
static MdStatus write_bonded(const Writer *writer, MdBondedKind kind) {
    MdComm *comm = writer->sim->comm;
    MD_SCOPED MdBonded *mine = NULL, *all = NULL;
    MD_SCOPED int *counts = NULL;
    int64_t count = 0, next = 0, number = 0, part = BATCH_ATOMS / md_comm_size(comm) + 1;
    MD_TRY(md_topology_list(writer->sim, kind, &mine, &count));
    MD_TRY(MD_NEW(counts, md_comm_size(comm)));
    MD_SCOPED char *line = NULL;
    MD_TRY(MD_NEW(line, (size_t)5 * MD_CONVERSION_ROOM + writer->longest_label));
    qsort(mine, (size_t)count, sizeof *mine, compare_bonds);
    if (writer->sink)
        md_sink_print(writer->sink, kind == MD_BONDS ? "\nBonds\n\n" : "\nAngles\n\n");
    for (int64_t last = 0, arrived = 0; last < INT64_MAX; next += counts[0]) {
        last = count - next > part ? mine[next + part].atom[0] : INT64_MAX;
        MD_TRY(md_comm_reduce_long(comm, &last, 1, MD_COMM_MIN));
        for (counts[0] = 0; next + counts[0] < count && mine[next + counts[0]].atom[0] <= last;)
            counts[0]++;
        MD_TRY(md_comm_route(comm, mine + next, counts, sizeof *mine, (void **)&all, &arrived));
        qsort(all, (size_t)arrived, sizeof *all, compare_bonds);
        for (const MdBonded *item = all; item < all + arrived; item++) {
            char *end = put_type(put_integer(line, ++number), writer, md_bonded_type_kind(kind), item->type);
            for (int k = 0; k < md_bonded_atoms(kind); k++)
                end = put_integer(end, item->atom[k]);
            md_sink_print(writer->sink, "%.*s\n", (int)(end - line) - 1, line);
        }
    }
    return MD_OK;
}

static MdStatus write_file(Writer *writer, MdDataCoeffs coeffs) {
    MD_TRY(md_atoms_sort_by_id(writer->sim));
    if (md_comm_rank(writer->sim->comm) == 0)
        MD_TRY(write_top(writer, coeffs));
    if (writer->sim->atom_count) {
        MD_TRY(write_atoms(writer, MD_X));
        MD_TRY(write_atoms(writer, MD_V));
    }
    for (MdBondedKind kind = 0; kind < MD_BONDED_KINDS; kind++)
        if (writer->sim->topology.count[kind])
            MD_TRY(write_bonded(writer, kind));
    if (writer->sink)
        MD_TRY(close_file(writer));
    return md_comm_agree(writer->sim->comm);
}

static void release(Writer *writer) {
    md_sink_free(writer->sink);
    if (writer->descriptor >= 0)
        close(writer->descriptor);
    md_replace_end(&writer->replacement);
}

MdStatus md_data_write(MdSim *sim, const char *path, MdDataCoeffs coeffs, MdDataLabels labels) {
    Writer writer = {sim, path, .descriptor = -1, .charge = md_field_find(sim, "q"),
                     .molecule = md_field_find(sim, "molecule")};
    writer.lists_labels = labels.listed;
    for (MdTypeKind kind = 0; kind < MD_TYPE_KINDS; kind++)
        writer.uses_labels[kind] = labels.used && md_labels_are_complete(sim, kind);
    MdStatus status = write_file(&writer, coeffs);
    release(&writer);
    return status;
}

static MdStatus write_commands(Writer *writer) {
    const MdSim *sim = writer->sim;
    writer->as_commands = true;
    MD_TRY(open_file(writer));
    md_sink_print(writer->sink, "# LAMMPS coeff file via write_coeff, version 22 Jul 2025\n");
    MD_TRY(write_coeffs(writer, true));
    for (MdBondedKind kind = 0; kind < MD_BONDED_KINDS; kind++)
        MD_TRY(write_bonded_coeffs(writer, kind));
    if (sim->pair && !md_pair_data_style(sim))
        md_warn(sim->log, "write_coeff: the file has no coefficients for pair_style %s", sim->pair->name);
    MD_TRY(md_log_flush(sim->log));
    return close_file(writer);
}

MdStatus md_data_write_coeffs(MdSim *sim, const char *path) {
    Writer writer = {sim, path, .descriptor = -1};
    MdStatus status = md_comm_rank(sim->comm) == 0 ? write_commands(&writer) : MD_OK;
    release(&writer);
    MD_TRY(status);
    return md_comm_agree(sim->comm);
}

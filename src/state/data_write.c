// write_data and write_coeff. Atoms appear in order of ID, so the file is the same on any number of ranks.
#include "base/conversion.h"
#include "base/file.h"
#include "base/format.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/sort.h"
#include "bonded/bonded.h"
#include "comm/comm.h"
#include "fix/property_atom.h"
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
    bool with_fixes, lists_labels, uses_labels[MD_TYPE_KINDS];
    size_t longest_label;
    bool as_commands; // for write_coeff
} Writer;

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
    if (!writer->sim->atoms.radius_field)
        write_masses(writer);
    if (coeffs != MD_COEFFS_NONE)
        MD_TRY(write_coeffs(writer, coeffs == MD_COEFFS_IJ));
    for (MdBondedKind kind = 0; kind < MD_BONDED_KINDS && coeffs != MD_COEFFS_NONE; kind++)
        MD_TRY(write_bonded_coeffs(writer, kind));
    return md_log_flush(writer->sim->log); // on standard output, the warnings come before the data
}

// ---- Sections with a line for each atom

typedef enum { ID, TYPE, INTEGER, REAL, DIAMETER, DENSITY, ZERO } Kind;

typedef struct {
    Kind kind;
    int field, column;
} Column;

typedef struct {
    const Writer *writer;
    Column *columns; // the first is the ID
    int width;
    const double *rows; // NULL for this rank's atoms, as they are stored
    const int *order;
} Table;

static double value_of(const MdSim *sim, const Column *column, int i) {
    const MdView *host = &sim->atoms.host;
    if (column->kind == ID || column->kind == ZERO)
        return column->kind == ID ? (double)md_ids(host)[i] : 0;
    if (md_field(host, column->field)->bytes == sizeof(int))
        return md_ints(host, column->field, column->column)[i];
    double value = md_reals(host, column->field, column->column)[i];
    if (column->kind == DENSITY) // its field is the radius
        return md_sim_mass(sim, i) / md_sphere_volume(value);
    return column->kind == DIAMETER ? 2 * value : value;
}

// These three put a space after the number.
static char *put_integer(char *to, int64_t value) {
    to = md_print_integer(to, &(const MdConversion){'d', .precision = -1}, value);
    *to = ' ';
    return to + 1;
}

static char *put_real(char *to, double value) {
    to = md_print_real(to, &(const MdConversion){'g', .precision = DBL_DECIMAL_DIG}, value);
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
    const Table *table = context;
    for (int c = 0; c < table->width; c++) {
        const Column *column = &table->columns[c];
        double value = table->rows ? table->rows[(size_t)table->order[line] * table->width + c]
                                   : value_of(table->writer->sim, column, line);
        to = column->kind == TYPE      ? put_type(to, table->writer, MD_ATOM_TYPES, (int)value)
             : column->kind <= INTEGER ? put_integer(to, (int64_t)value)
                                       : put_real(to, value);
    }
    to[-1] = '\n';
    return to;
}

static MdStatus print_table(const Table *table, int count) {
    enum { USUAL_WIDTH = 9 };
    const Writer *writer = table->writer;
    MdSinkLines lines = {count, (size_t)table->width * USUAL_WIDTH,
                         (size_t)table->width * MD_CONVERSION_ROOM + writer->longest_label, print_row, table};
    MD_TRY(name_failure(writer, md_sink_write_lines(writer->sink, &lines, md_sink_threads(writer->sim->comm, false))));
    // A hint to start on the disk now, since the end of the command waits for it.
    sync_file_range(writer->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    return MD_OK;
}

static MdStatus print_rows(const Table *table, const double *rows, int count) {
    MD_SCOPED uint64_t *ids = NULL;
    MD_SCOPED int *order = NULL;
    MD_TRY(MD_NEW(ids, count));
    MD_TRY(MD_NEW(order, count));
    for (int k = 0; k < count; k++) {
        ids[k] = (uint64_t)rows[(size_t)k * table->width];
        order[k] = k;
    }
    MD_TRY(md_sort_by_keys(ids, order, count));
    return print_table(&(Table){table->writer, table->columns, table->width, rows, order}, count);
}

// In each round, all ranks send their atoms below the lowest ID at which one of them has used up its part of a batch.
static MdStatus merge_ranks(const Table *table) {
    const MdSim *sim = table->writer->sim;
    const MdView *host = &sim->atoms.host;
    int part = BATCH_ATOMS / md_comm_size(sim->comm) + 1, next = 0;
    MD_SCOPED double *mine = NULL, *all = NULL;
    MD_SCOPED int *counts = NULL;
    MD_TRY(MD_NEW(mine, (size_t)md_min(part, host->count) * table->width));
    MD_TRY(MD_NEW(counts, md_comm_size(sim->comm)));
    for (int64_t bound = 0, arrived = 0; bound < INT64_MAX;) {
        bound = host->count - next > part ? md_ids(host)[next + part] : INT64_MAX;
        MD_TRY(md_comm_reduce_long(sim->comm, &bound, 1, MD_COMM_MIN));
        double *value = mine;
        for (counts[0] = 0; next < host->count && md_ids(host)[next] < bound; next++, counts[0]++)
            for (int c = 0; c < table->width; c++)
                *value++ = value_of(sim, &table->columns[c], next);
        MD_TRY(md_comm_route(sim->comm, mine, counts, table->width * sizeof *mine, (void **)&all, &arrived));
        if (table->writer->sink)
            MD_TRY(print_rows(table, all, (int)arrived));
    }
    return MD_OK;
}

static MdStatus write_table(const Table *table, const char *title, const char *comment) {
    const MdSim *sim = table->writer->sim;
    if (table->writer->sink)
        md_sink_print(table->writer->sink, "\n%s%s%s\n\n", title, comment ? " # " : "", comment ? comment : "");
    return md_comm_size(sim->comm) > 1 ? merge_ranks(table) : print_table(table, sim->atoms.host.count);
}

// Adds all columns of the field, if there is one.
static void add_field(Table *table, Kind kind, int field) {
    for (int c = 0; field >= 0 && c < md_field(&table->writer->sim->atoms.host, field)->columns; c++)
        table->columns[table->width++] = (Column){kind, field, c};
}

static MdStatus write_atoms(const Writer *writer) {
    enum { WIDEST = 10 };
    const MdSim *sim = writer->sim;
    int radius = md_atom_style_own_field(sim, "radius");
    Table atoms = {writer, (Column[WIDEST]){{ID}}, 1}, velocities = {writer, (Column[WIDEST]){{ID}}, 1};
    add_field(&atoms, INTEGER, md_atom_style_own_field(sim, "molecule"));
    add_field(&atoms, TYPE, MD_TYPE);
    add_field(&atoms, REAL, md_atom_style_own_field(sim, "q"));
    add_field(&atoms, DIAMETER, radius);
    add_field(&atoms, DENSITY, radius);
    add_field(&atoms, REAL, MD_X);
    add_field(&atoms, INTEGER, MD_IMAGE);
    add_field(&velocities, REAL, MD_V);
    add_field(&velocities, ZERO, radius < 0 ? -1 : MD_V); // the angular velocity
    MD_TRY(write_table(&atoms, "Atoms", md_atom_style_name(sim)));
    return write_table(&velocities, "Velocities", NULL);
}

static MdStatus write_properties(const Writer *writer, const MdSource *fix) {
    const MdAtoms *atoms = &writer->sim->atoms;
    MD_SCOPED Column *columns = NULL;
    MD_SCOPED char *names = NULL;
    Table table = {writer, .width = 1};
    for (int k = 0; k < fix->owned_fields.count; k++) {
        int field = fix->owned_fields.field[k];
        MD_TRY(MD_RESIZE(columns, table.width + md_field(&atoms->host, field)->columns));
        table.columns = columns;
        columns[0] = (Column){ID};
        add_field(&table, md_property_is_integer(atoms->name[field]) ? INTEGER : REAL, field);
        const char *word = md_property_keyword(atoms->name[field]); // LAMMPS leaves out the 2 of an array
        MD_TRY(md_text_set(&names, "%s%s%c%s", k ? names : "", k ? " " : "", word[0], word + 1 + (word[1] == '2')));
    }
    if (names && (strcmp(names, "mol") == 0 || strcmp(names, "q") == 0))
        return write_table(&table, names[0] == 'q' ? "Charges" : "Molecules", NULL);
    return write_table(&table, fix->id, names);
}

// ---- Bonds and angles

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
    if (writer->sim->atom_count)
        MD_TRY(write_atoms(writer));
    for (MdBondedKind kind = 0; kind < MD_BONDED_KINDS; kind++)
        if (writer->sim->topology.count[kind])
            MD_TRY(write_bonded(writer, kind));
    for (const MdSource *source = writer->sim->sources; source; source = source->next)
        if (writer->with_fixes && writer->sim->atom_count && md_fix_adds_properties(source))
            MD_TRY(write_properties(writer, source));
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

MdStatus md_data_write(MdSim *sim, const char *path, MdDataCoeffs coeffs, MdDataLabels labels, bool with_fixes) {
    Writer writer = {sim, path, .descriptor = -1, .with_fixes = with_fixes, .lists_labels = labels.listed};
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

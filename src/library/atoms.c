// Per-atom arrays as the caller sees them on the host: a row for each atom, in the order of the IDs. Only the field
// that is asked for travels.
#include "base/memory.h"
#include "base/names.h"
#include "base/sort.h"
#include "domain/domain.h"
#include "io/thermo.h"
#include "library/data.h"

#include <inttypes.h>
#include <string.h>

int md_library_field(const MdSim *sim, const char *name) {
    static const char *const aliases[][2] = {{"x", "position"}, {"v", "velocity"}, {"f", "force"}, {"rmass", "mass"}};
    if (strcmp(name, "mass") == 0) // which goes by type
        return -1;
    for (int k = 0; k < MD_COUNT(aliases); k++)
        name = strcmp(name, aliases[k][0]) == 0 ? aliases[k][1] : name;
    int field = md_field_find(sim, name);
    if (field < MD_X_BUILT)
        return field;
    // The others are the engine's own business.
    const char *offered = "q molecule radius mass [id]?(2)_* f_*.@(force|atom_energy|atom_virial)";
    return md_field(&sim->atoms.host, field)->flags & MD_FIELD_KEPT && md_name_matches(offered, name) ? field : -1;
}

MdStatus md_library_need_field(const MdSim *sim, const char *name, int *field) {
    *field = md_library_field(sim, name);
    return *field >= 0 ? MD_OK : md_fail("This system has no per-atom array '%s'", name);
}

static bool is_integer(const MdSim *sim, int field) {
    return field == MD_ID || md_field(&sim->atoms.host, field)->bytes == sizeof(int) ||
           strcmp(sim->atoms.name[field], "molecule") == 0 || md_name_matches("i?(2)_*", sim->atoms.name[field]);
}

void md_library_note_edit(Mdrun *instance, int field) {
    MdSim *sim = &instance->sim;
    bool is_force = field == MD_F || strncmp(sim->atoms.name[field], "f_", 2) == 0;
    md_plan_note_edit(sim, is_force ? MD_EDITED_VALUES : MD_EDITED_VELOCITIES | (field == MD_V ? 0 : MD_EDITED_PAIRS));
}

// A field in host memory, in the order of the device. It holds until the next one is fetched.
typedef struct {
    const char *block;
    int64_t stride;
    int count;
} Fetched;

static MdStatus fetch(Mdrun *instance, int field, int columns, Fetched *fetched) {
    MdSim *sim = &instance->sim;
    const MdView *host = &sim->atoms.host, *device = &sim->backend->view;
    MdBuffer *staging = &instance->staging;
    if (sim->atoms.host_current && md_field(host, field)->flags & MD_FIELD_HOSTED) {
        *fetched = (Fetched){md_field_block(host, field), host->stride, host->count};
        return MD_OK;
    }
    if (!sim->atoms.device_current)
        return md_fail("%s is not known for the system as it is now: use 'run 0' first", sim->atoms.name[field]);
    size_t bytes = (size_t)((columns - 1) * device->stride + device->count) * md_field(host, field)->bytes;
    staging->kind = MD_PINNED_MEMORY;
    MD_TRY(md_buffer_reserve(sim, staging, bytes));
    *fetched = (Fetched){staging->data, device->stride, device->count};
    return md_device_copy(sim, staging->data, md_field_block(device, field), bytes);
}

// Without sorting, if the IDs are 1 to `count`.
static bool place_by_id(const int64_t *ids, int count, int *order) {
    memset(order, -1, (size_t)count * sizeof *order);
    for (int i = 0; i < count; i++) {
        if (ids[i] < 1 || ids[i] > count || order[ids[i] - 1] >= 0)
            return false;
        order[ids[i] - 1] = i;
    }
    return true;
}

MdStatus md_library_order_atoms(Mdrun *instance) {
    MdAtomOrder *order = &instance->order;
    Fetched fetched;
    if (order->epoch == md_plan_epoch(&instance->sim))
        return MD_OK;
    MD_TRY(fetch(instance, MD_ID, 1, &fetched));
    const int64_t *ids = (const int64_t *)fetched.block;
    order->count = fetched.count;
    MD_TRY(MD_RESIZE(order->index, order->count + 1));
    MD_TRY(MD_RESIZE(order->id, order->count + 1));
    if (!place_by_id(ids, order->count, order->index)) {
        for (int i = 0; i < order->count; i++)
            order->index[i] = i;
        MD_TRY(md_sort_by_keys((const uint64_t *)ids, order->index, order->count));
    }
    for (int k = 0; k < order->count; k++)
        order->id[k] = ids[order->index[k]];
    order->epoch = md_plan_epoch(&instance->sim);
    return MD_OK;
}

MdStatus md_library_get_field(Mdrun *instance, int field, int columns) {
    const MdAtomOrder *order = &instance->order;
    bool has_ints = md_field(&instance->sim.atoms.host, field)->bytes == sizeof(int);
    double *values = NULL;
    Fetched from = {0};
    MD_TRY(md_library_order_atoms(instance));
    MD_TRY(md_answer_rows(instance, order->count, columns, &values));
    if (field != MD_ID)
        MD_TRY(fetch(instance, field, columns, &from));
    for (int c = 0; c < columns; c++)
        for (int64_t k = 0; k < order->count; k++) {
            int64_t at = c * from.stride + order->index[k];
            values[k * columns + c] = field == MD_ID ? (double)order->id[k]
                                      : has_ints     ? ((const int *)from.block)[at]
                                                     : ((const double *)from.block)[at];
        }
    instance->answer.array.is_integer = is_integer(&instance->sim, field);
    return MD_OK;
}

// ---- Writing

static MdStatus check_rows(const MdSim *sim, const char *name, int field, const MdrunArray *given, int64_t rows) {
    int columns = md_field(&sim->atoms.host, field)->columns;
    bool whole = is_integer(sim, field), positive = field == sim->atoms.host.mass_field && field;
    double least = whole ? INT32_MIN : -INFINITY, most = whole ? INT32_MAX : INFINITY;
    if (field == MD_ID)
        return md_fail("The IDs of atoms cannot be written; see the command reset_atoms");
    if (given->rows != rows || given->columns != columns || (rows && !given->values))
        return md_fail("%s needs %" PRId64 " rows of %d numbers, not %" PRId64 " of %d", name, rows, columns,
                       given->rows, given->columns);
    if (field == MD_TYPE)
        least = 1, most = sim->types;
    if (field && field == sim->atoms.radius_field)
        least = 0;
    for (int64_t k = 0; k < rows * columns; k++) {
        double value = given->values[k];
        if (!isfinite(value) || value < least || value > most || (whole && value != floor(value)) ||
            (positive && value <= 0) || (field == MD_MASK && !((int)value & MD_GROUP_ALL)))
            return md_fail("%s cannot be %g, as in row %" PRId64 " of the array", name, value, k / columns);
    }
    return MD_OK;
}

// Into whichever copies are current.
static MdStatus store(Mdrun *instance, int field, const double *values) {
    MdSim *sim = &instance->sim;
    const MdAtomOrder *order = &instance->order;
    const MdField *entry = md_field(&sim->atoms.host, field);
    size_t bytes = (size_t)order->count * entry->bytes;
    MD_SCOPED double *column = NULL;
    MD_TRY(MD_RESIZE(column, order->count + 1));
    for (int c = 0; c < entry->columns && order->count; c++) {
        for (int64_t k = 0; k < order->count; k++)
            if (entry->bytes == sizeof(int))
                ((int *)column)[order->index[k]] = (int)values[k * entry->columns + c];
            else
                column[order->index[k]] = values[k * entry->columns + c];
        if (sim->atoms.host_current)
            memcpy(md_column(&sim->atoms.host, field, c), column, bytes);
        if (sim->atoms.device_current)
            MD_TRY(md_device_upload(sim, md_column(&sim->backend->view, field, c), column, bytes));
    }
    md_library_note_edit(instance, field);
    instance->order.epoch = md_plan_epoch(sim); // no atom has changed places
    return MD_OK;
}

MdStatus md_library_set_field(Mdrun *instance, const char *name, const MdrunArray *given) {
    int field = 0;
    MD_TRY(md_library_need_field(&instance->sim, name, &field));
    MD_TRY(md_library_order_atoms(instance));
    MD_TRY(check_rows(&instance->sim, name, field, given, instance->order.count));
    return store(instance, field, given->values);
}

// ---- All ranks together

// The row that this rank has for the ID, or -1.
static int64_t row_of(const MdAtomOrder *order, int64_t id) {
    if (id >= 1 && id <= order->count && order->id[id - 1] == id)
        return id - 1;
    const int64_t *found = bsearch(&id, order->id, (size_t)order->count, sizeof id, md_compare_ids);
    return found ? found - order->id : -1;
}

// Allocates *rows: the row_of each ID, or of 1 to `count` if there are none.
static MdStatus find_rows(Mdrun *instance, const int64_t *ids, int64_t count, int64_t **rows) {
    int64_t found = 0;
    MD_TRY(md_library_order_atoms(instance));
    MD_TRY(MD_RESIZE(*rows, count + 1));
    for (int64_t k = 0; k < count; k++)
        found += ((*rows)[k] = row_of(&instance->order, ids ? ids[k] : k + 1)) >= 0;
    MD_TRY(md_comm_reduce_long(&instance->comm, &found, 1, MD_COMM_SUM));
    if (found == count)
        return MD_OK;
    return ids ? md_fail("%" PRId64 " of the IDs belong to no atom", count - found)
               : md_fail("The IDs of the atoms have gaps. Name the IDs, or use 'reset_atoms id'");
}

static MdStatus place_by_rank(Mdrun *instance, int64_t count, int64_t **rows) {
    int64_t before = 0, total = 0;
    MD_TRY(md_comm_prefix(&instance->comm, instance->order.count, &before, &total));
    MD_TRY(MD_NEW(*rows, count));
    for (int64_t k = 0; k < count; k++)
        (*rows)[k] = k >= before && k < before + instance->order.count ? k - before : -1;
    return MD_OK;
}

MdStatus md_library_gather(Mdrun *instance, const char *name, const int64_t *ids, int64_t count) {
    MdAnswer *answer = &instance->answer;
    const MdAtomOrder *order = &instance->order;
    bool by_rank = !ids && count == MDRUN_BY_RANK;
    count = ids ? count : instance->sim.atom_count;
    MD_TRY(md_library_evaluate(instance, name, MDRUN_PER_ATOM));
    if (!ids && instance->comm.size == 1 && (by_rank || !count || order->id[count - 1] == count))
        return MD_OK;

    MD_SCOPED int64_t *rows = NULL;
    MD_SCOPED double *own = answer->values;
    MdrunArray local = answer->array;
    double *all = answer->values = NULL;
    answer->room = 0;
    if (count < 0 || count > INT32_MAX / local.columns)
        return md_fail("Cannot gather %" PRId64 " rows: the limit is %d numbers", count, INT32_MAX);
    MD_TRY(by_rank ? place_by_rank(instance, count, &rows) : find_rows(instance, ids, count, &rows));
    MD_TRY(md_answer_rows(instance, count, local.columns, &all));
    for (int64_t k = 0; k < count; k++)
        for (int c = 0; c < local.columns; c++)
            all[k * local.columns + c] = rows[k] < 0 ? 0 : own[rows[k] * local.columns + c];
    answer->array.is_integer = local.is_integer;
    return md_comm_reduce(&instance->comm, all, (int)count * local.columns, MD_COMM_SUM);
}

MdStatus md_library_scatter(Mdrun *instance, const char *name, const int64_t *ids, const MdrunArray *given) {
    MdSim *sim = &instance->sim;
    MD_SCOPED int64_t *rows = NULL;
    double *own = NULL;
    int field = 0, columns = given->columns;
    MD_TRY(md_library_need_field(sim, name, &field));
    MD_TRY(check_rows(sim, name, field, given, ids && given->rows >= 0 ? given->rows : sim->atom_count));
    MD_TRY(find_rows(instance, ids, given->rows, &rows));
    if (ids)
        MD_TRY(md_library_get_field(instance, field, columns));
    MD_TRY(md_answer_rows(instance, instance->order.count, columns, &own));
    for (int64_t k = 0; k < given->rows; k++)
        for (int c = 0; c < columns && rows[k] >= 0; c++)
            own[rows[k] * columns + c] = given->values[k * columns + c];
    sim->thermo->row_holds = false;
    return store(instance, field, own);
}

// ---- New atoms

enum { ID, TYPE, X, V = X + 3, IMAGE = V + 3, COLUMNS = IMAGE + 3 };

static MdStatus check_new_atom(const MdSim *sim, const double *row, int columns) {
    for (int c = 0; c < columns; c++)
        if (!isfinite(row[c]) || (c >= IMAGE && fabs(row[c]) > 1e9))
            return md_fail("create_atoms: a position, a velocity or an image flag is %g", row[c]);
    if (row[ID] < 0 || row[ID] > (double)MD_LARGEST_ID || row[ID] != floor(row[ID]))
        return md_fail("create_atoms: %g is not an atom ID", row[ID]);
    if (row[TYPE] < 1 || row[TYPE] > sim->types || row[TYPE] != floor(row[TYPE]))
        return md_fail("create_atoms: there is no atom type %g", row[TYPE]);
    return MD_OK;
}

// Gives the largest ID of the old atoms and the new.
static MdStatus check_new_atoms(Mdrun *instance, const MdrunArray *atoms, int64_t *largest) {
    MD_SCOPED int64_t *ids = NULL;
    int64_t taken = 0;
    if (atoms->rows < 0 || (atoms->columns != IMAGE && atoms->columns != COLUMNS))
        return md_fail("create_atoms: an atom needs %d or %d numbers", IMAGE, COLUMNS);
    MD_TRY(MD_NEW(ids, atoms->rows));
    for (int64_t k = 0; k < atoms->rows; k++) {
        MD_TRY(check_new_atom(&instance->sim, atoms->values + k * atoms->columns, atoms->columns));
        ids[k] = (int64_t)atoms->values[k * atoms->columns + ID];
    }
    qsort(ids, (size_t)atoms->rows, sizeof *ids, md_compare_ids);
    MD_TRY(md_library_order_atoms(instance));
    for (int64_t k = 0; k < atoms->rows; k++)
        if (ids[k] && ((k && ids[k] == ids[k - 1]) || row_of(&instance->order, ids[k]) >= 0))
            taken = ids[k];
    MD_TRY(md_comm_reduce_long(&instance->comm, &taken, 1, MD_COMM_MAX));
    if (taken)
        return md_fail("create_atoms: two atoms would have the ID %" PRId64, taken);
    MD_TRY(md_atoms_largest_id(&instance->sim, largest));
    if (atoms->rows && ids[atoms->rows - 1] > *largest)
        *largest = ids[atoms->rows - 1];
    return MD_OK;
}

static bool may_stay(const MdSim *sim, const double x[3], bool keeps_outside) {
    double s[3];
    md_box_fraction(&sim->box, x, s);
    for (int d = 0; d < 3; d++) {
        bool is_outside = !sim->box.periodic[d] && (s[d] < 0 || s[d] >= 1);
        if (is_outside && !(keeps_outside && md_face_shrinks(sim->boundary[d][s[d] >= 1])))
            return false;
    }
    return true;
}

MdStatus md_library_create_atoms(Mdrun *instance, const MdrunArray *atoms, bool keeps_outside) {
    MdSim *sim = &instance->sim;
    MdView *host = &sim->atoms.host;
    int64_t largest = 0;
    if (sim->run.active)
        return md_fail("create_atoms: not possible during a run");
    MD_TRY(md_sim_needs_box(sim, "create_atoms"));
    MD_TRY(md_host_atoms(sim));
    MD_TRY(check_new_atoms(instance, atoms, &largest));
    MD_TRY(md_edit_atoms(sim));
    sim->thermo->row_holds = false;
    for (const double *row = atoms->values; row < atoms->values + atoms->rows * atoms->columns; row += atoms->columns) {
        double x[3] = {row[X], row[X + 1], row[X + 2]};
        md_domain_remap(&sim->box, x, (int[]){0, 0, 0}); // as in LAMMPS, the image flags stay those that were given
        if (!may_stay(sim, x, keeps_outside))
            continue;
        int64_t id = row[ID] != 0 ? (int64_t)row[ID] : ++largest;
        if (md_domain_owner(sim, x) != md_comm_rank(sim->comm))
            continue;
        MD_TRY(md_atoms_append(sim, id, (int)row[TYPE], x));
        md_set3(host, MD_V, host->count - 1, row + V);
        for (int d = 0; d < 3 && atoms->columns == COLUMNS; d++)
            md_ints(host, MD_IMAGE, d)[host->count - 1] = (int)row[IMAGE + d];
    }
    return md_atoms_recount(sim);
}

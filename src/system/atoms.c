#include "system/atoms.h"

#include "base/memory.h"
#include "comm/comm.h"
#include "system/sim.h"

#include <inttypes.h>
#include <string.h>

#define FOR_FIELDS(f, set)                                                                                             \
    for (int f = 0; f < MD_MAX_FIELDS; f++) /* NOLINT(bugprone-macro-parentheses) */                                   \
        if ((set) >> (f)&1)

static size_t element_bytes(const MdView *view, int field) {
    return view->wide >> field & 1 ? 8 : 4;
}

static size_t field_bytes(const MdView *view, int field, int64_t stride) {
    return (size_t)stride * view->columns[field] * element_bytes(view, field);
}

static char *column_of(const MdView *view, int field, int column) {
    return (char *)view->field[field] + (size_t)(column * view->stride) * element_bytes(view, field);
}

// An odd multiple of 32: columns start on a memory transaction, and never a power of two apart.
static MdStatus stride_for(int64_t count, int64_t *stride) {
    if (count > MD_MAX_RANK_ATOMS)
        return md_fail("%" PRId64 " atoms on one rank are more than the limit of %d; use more ranks", count,
                       MD_MAX_RANK_ATOMS);
    *stride = (count + 31) / 64 * 64 + 32;
    return MD_OK;
}

static MdStatus allocate_on_device(MdSim *sim, int field, int64_t stride, void **block) {
    MdBackend *b = sim->backend;
    return b->ops->allocate(b, MD_DEVICE_MEMORY, field_bytes(&b->view, field, stride), block);
}

static void release_on_device(MdSim *sim, void **block) {
    sim->backend->ops->release(sim->backend, MD_DEVICE_MEMORY, *block);
    *block = NULL;
}

static MdStatus define_field(MdSim *sim, int field, const char *name, int bytes, int columns, unsigned flags) {
    MdAtoms *atoms = &sim->atoms;
    MdView *device = &sim->backend->view;
    MdFieldSet bit = MD_FIELD(field);
    if (columns > UINT16_MAX)
        return md_fail("%s has more than the limit of %d values for each atom", name, UINT16_MAX);
    atoms->used |= bit;
    atoms->kept |= flags & MD_FIELD_KEPT ? bit : 0;
    atoms->ghost |= flags & MD_FIELD_GHOST ? bit : 0;
    atoms->restart |= flags & MD_FIELD_RESTART ? bit : 0;
    atoms->hosted = atoms->kept | MD_FIELD(MD_F);
    device->columns[field] = atoms->host.columns[field] = (uint16_t)columns;
    device->wide = atoms->host.wide |= bytes == 8 ? bit : 0;
    MD_TRY(md_text_set(&atoms->name[field], "%s", name));
    if (atoms->hosted & bit)
        MD_TRY(MD_NEW(*(char **)&atoms->host.field[field], field_bytes(&atoms->host, field, atoms->host.stride)));
    if (atoms->kept & bit)
        MD_TRY(allocate_on_device(sim, field, device->stride, &sim->backend->spare[field]));
    return allocate_on_device(sim, field, device->stride, &device->field[field]);
}

MdStatus md_atoms_start(MdSim *sim) {
    const unsigned state = MD_FIELD_KEPT | MD_FIELD_RESTART;
    sim->atoms.host.box = &sim->box;
    sim->atoms.host_current = true;
    MD_TRY(define_field(sim, MD_X, "position", 8, 3, state | MD_FIELD_GHOST));
    MD_TRY(define_field(sim, MD_V, "velocity", 8, 3, state));
    MD_TRY(define_field(sim, MD_F, "force", 8, 3, MD_FIELD_SCRATCH));
    MD_TRY(define_field(sim, MD_ID, "id", 8, 1, state | MD_FIELD_GHOST));
    MD_TRY(define_field(sim, MD_TYPE, "type", 4, 1, state | MD_FIELD_GHOST));
    MD_TRY(define_field(sim, MD_MASK, "mask", 4, 1, state | MD_FIELD_GHOST));
    return define_field(sim, MD_IMAGE, "image", 4, 3, state);
}

void md_atoms_stop(MdSim *sim) {
    FOR_FIELDS (f, sim->atoms.used)
        md_field_remove(sim, f);
}

MdStatus md_field_add(MdSim *sim, const char *name, int bytes, int columns, unsigned flags, int *field) {
    for (int f = MD_CORE_FIELDS; f < MD_MAX_FIELDS; f++)
        if (!(sim->atoms.used >> f & 1)) {
            *field = f;
            return define_field(sim, f, name, bytes, columns, flags);
        }
    return md_fail("Fixes, computes and variables need more than the limit of %d per-atom arrays",
                   MD_MAX_FIELDS - MD_CORE_FIELDS);
}

void md_field_remove(MdSim *sim, int field) {
    MdAtoms *atoms = &sim->atoms;
    MdFieldSet others = ~MD_FIELD(field);
    release_on_device(sim, &sim->backend->view.field[field]);
    release_on_device(sim, &sim->backend->spare[field]);
    free(atoms->host.field[field]);
    free(atoms->name[field]);
    atoms->host.field[field] = atoms->name[field] = NULL;
    atoms->used &= others;
    atoms->kept &= others;
    atoms->ghost &= others;
    atoms->restart &= others;
    atoms->hosted &= others;
    sim->backend->view.wide = atoms->host.wide &= others;
}

int md_field_find(const MdSim *sim, const char *name) {
    FOR_FIELDS (f, sim->atoms.used)
        if (strcmp(sim->atoms.name[f], name) == 0)
            return f;
    return -1;
}

MdStatus md_atoms_hold(MdSim *sim, bool wanted) {
    if (!wanted)
        md_field_remove(sim, MD_HELD);
    else if (!(sim->atoms.used >> MD_HELD & 1))
        return define_field(sim, MD_HELD, "held", 8, 3, MD_FIELD_SCRATCH);
    return MD_OK;
}

MdStatus md_atoms_reserve(MdSim *sim, int64_t count) {
    MdView *host = &sim->atoms.host, grown = *host;
    if (count <= host->stride)
        return MD_OK;
    MD_TRY(stride_for(count, &grown.stride));
    FOR_FIELDS (f, sim->atoms.hosted) {
        MD_TRY(MD_NEW(*(char **)&grown.field[f], field_bytes(host, f, grown.stride)));
        for (int c = 0; c < host->columns[f]; c++)
            memcpy(column_of(&grown, f, c), column_of(host, f, c), (size_t)host->count * element_bytes(host, f));
        free(host->field[f]);
        host->field[f] = grown.field[f];
    }
    host->stride = grown.stride;
    return MD_OK;
}

MdStatus md_atoms_append(MdSim *sim, int64_t id, int type, const double x[3]) {
    MdView *host = &sim->atoms.host;
    if (host->count == host->stride)
        MD_TRY(md_atoms_reserve(sim, host->stride + host->stride / 2 + 1));
    int i = host->count++;
    md_set3(host, MD_X, i, x);
    md_ids(host)[i] = id;
    md_types(host)[i] = type;
    md_masks(host)[i] = MD_GROUP_ALL;
    return MD_OK;
}

// Host elements past the last atom are kept zero, so that appending need not write them.
static void clear_tail(MdSim *sim, int count) {
    MdView *host = &sim->atoms.host;
    FOR_FIELDS (f, sim->atoms.hosted)
        for (int c = 0; c < host->columns[f] && count < host->count; c++)
            memset(column_of(host, f, c) + (size_t)count * element_bytes(host, f), 0,
                   (size_t)(host->count - count) * element_bytes(host, f));
    host->count = count;
}

MdStatus md_atoms_select(MdSim *sim, const int *order, int count) {
    MdView *host = &sim->atoms.host;
    MD_SCOPED void *picked = md_allocate((size_t)count, sizeof(double));
    if (!picked)
        return MD_ERROR;
    FOR_FIELDS (f, sim->atoms.hosted)
        for (int c = 0; c < host->columns[f]; c++) {
            for (int k = 0; k < count; k++)
                if (host->wide >> f & 1)
                    ((double *)picked)[k] = md_reals(host, f, c)[order[k]];
                else
                    ((int *)picked)[k] = md_ints(host, f, c)[order[k]];
            memcpy(column_of(host, f, c), picked, (size_t)count * element_bytes(host, f));
        }
    clear_tail(sim, count);
    return MD_OK;
}

MdStatus md_atoms_remove(MdSim *sim, const bool *doomed) {
    MD_SCOPED int *kept = NULL;
    int count = 0;
    MD_TRY(MD_NEW(kept, sim->atoms.host.count));
    for (int i = 0; i < sim->atoms.host.count; i++)
        if (!doomed[i])
            kept[count++] = i;
    return md_atoms_select(sim, kept, count);
}

int md_compare_ids(const void *a, const void *b) {
    int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

static int by_id(const void *a, const void *b, void *ids) {
    return md_compare_ids((const int64_t *)ids + *(const int *)a, (const int64_t *)ids + *(const int *)b);
}

MdStatus md_atoms_sort_by_id(MdSim *sim) {
    MdView *host = &sim->atoms.host;
    bool sorted = true;
    for (int i = 1; i < host->count && sorted; i++)
        sorted = md_ids(host)[i - 1] < md_ids(host)[i];
    if (sorted)
        return MD_OK;
    MD_SCOPED int *order = NULL;
    MD_TRY(MD_NEW(order, host->count));
    for (int i = 0; i < host->count; i++)
        order[i] = i;
    qsort_r(order, (size_t)host->count, sizeof *order, by_id, md_ids(host));
    return md_atoms_select(sim, order, host->count);
}

MdStatus md_atoms_recount(MdSim *sim) {
    sim->atom_count = sim->atoms.host.count;
    return md_comm_reduce_long(&sim->atom_count, 1, MD_COMM_SUM);
}

MdStatus md_atoms_largest_id(const MdSim *sim, int64_t *id) {
    const MdView *host = &sim->atoms.host;
    *id = 0;
    for (int i = 0; i < host->count; i++)
        if (md_ids(host)[i] > *id)
            *id = md_ids(host)[i];
    return md_comm_reduce_long(id, 1, MD_COMM_MAX);
}

static MdStatus copy_field(MdSim *sim, const MdView *to, const MdView *from, int field, int count) {
    for (int c = 0; c < from->columns[field] && count; c++)
        MD_TRY(md_device_copy(sim, column_of(to, field, c), column_of(from, field, c),
                              (size_t)count * element_bytes(from, field)));
    return MD_OK;
}

MdStatus md_atoms_reserve_device(MdSim *sim, int64_t count) {
    MdBackend *b = sim->backend;
    if (count <= b->view.stride)
        return MD_OK;
    MdView grown = b->view;
    MD_TRY(stride_for(count + (md_comm_size() > 1 ? count / 16 : 0), &grown.stride));
    FOR_FIELDS (f, sim->atoms.used) {
        release_on_device(sim, &b->spare[f]);
        MD_TRY(allocate_on_device(sim, f, grown.stride, &b->spare[f]));
        grown.field[f] = b->spare[f];
        MD_TRY(copy_field(sim, &grown, &b->view, f, b->view.count));
        md_backend_swap(b, f);
        release_on_device(sim, &b->spare[f]);
        if (sim->atoms.kept >> f & 1)
            MD_TRY(allocate_on_device(sim, f, grown.stride, &b->spare[f]));
    }
    b->view.stride = grown.stride;
    return MD_OK;
}

MdStatus md_atoms_upload(MdSim *sim) {
    MdView *device = &sim->backend->view, *host = &sim->atoms.host;
    device->count = device->ghosts = 0;
    MD_TRY(md_atoms_reserve_device(sim, host->count));
    FOR_FIELDS (f, sim->atoms.hosted)
        MD_TRY(copy_field(sim, device, host, f, host->count));
    device->count = host->count;
    sim->atoms.device_current = true;
    return MD_OK;
}

MdStatus md_atoms_download(MdSim *sim) {
    MdView *device = &sim->backend->view, *host = &sim->atoms.host;
    MD_TRY(md_atoms_reserve(sim, device->count));
    clear_tail(sim, device->count);
    FOR_FIELDS (f, sim->atoms.hosted)
        MD_TRY(copy_field(sim, host, device, f, device->count));
    sim->atoms.host_current = true;
    return MD_OK;
}

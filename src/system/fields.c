#include "system/fields.h"

#include "base/assert.h"
#include "base/memory.h"
#include "comm/comm.h"
#include "system/loans.h"
#include "system/sim.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_FIELDS = INT16_MAX }; // that an MdOperand can name

static size_t field_bytes(const MdField *field, int64_t stride) {
    return (size_t)stride * (size_t)field->columns * field->bytes;
}

static void **block_of(MdView *view, int field) {
    return field < MD_CORE_FIELDS ? &view->field[field] : &view->table[field].block[view->turn];
}

static void **spare_of(MdBackend *b, int field) {
    return field < MD_CORE_FIELDS ? &b->spare[field] : &b->view.table[field].block[!b->view.turn];
}

// An odd multiple of 32: columns start on a memory transaction, and never a power of two apart.
static MdStatus stride_for(int64_t count, int64_t *stride) {
    if (count > MD_MAX_RANK_ATOMS)
        return md_fail("%" PRId64 " atoms on one rank are more than the limit of %d; use more ranks", count,
                       MD_MAX_RANK_ATOMS);
    *stride = (count + 31) / 64 * 64 + 32;
    return MD_OK;
}

static void release_spare(MdBackend *b, int field) {
    if (*spare_of(b, field) != *block_of(&b->view, field))
        md_loans_release(b, *spare_of(b, field));
    *spare_of(b, field) = NULL;
}

static MdStatus allocate_spare(MdBackend *b, int field, int64_t stride) {
    return b->ops->allocate(b, MD_DEVICE_MEMORY, field_bytes(md_field(&b->view, field), stride), spare_of(b, field));
}

// Gives the field a new block on the device, with the values of the owned atoms.
static MdStatus renew_on_device(MdSim *sim, int field, int64_t stride) {
    MdBackend *b = sim->backend;
    const MdField *entry = md_field(&b->view, field);
    void **block = block_of(&b->view, field), **spare = spare_of(b, field);
    MD_ASSERT(b->view.count <= stride);
    sim->atoms.table_sent = false;
    release_spare(b, field);
    MD_TRY(allocate_spare(b, field, stride));
    for (int c = 0; c < entry->columns && *block && b->view.count; c++)
        MD_TRY(md_device_copy(sim, (char *)*spare + (size_t)(c * stride) * entry->bytes, md_column(&b->view, field, c),
                              (size_t)b->view.count * entry->bytes));
    md_loans_release(b, *block);
    *block = *spare;
    return entry->flags & MD_FIELD_KEPT ? allocate_spare(b, field, stride) : MD_OK;
}

static MdStatus lengthen_table(MdSim *sim, int length) {
    MdAtoms *atoms = &sim->atoms;
    MdView *device = &sim->backend->view;
    if (length > atoms->capacity) {
        MD_TRY(MD_RESIZE(atoms->host.table, 2 * length));
        MD_TRY(MD_RESIZE(device->table, 2 * length));
        MD_TRY(MD_RESIZE(atoms->name, 2 * length));
        atoms->capacity = 2 * length;
    }
    for (; device->fields < length; atoms->host.fields = ++device->fields) {
        atoms->host.table[device->fields] = device->table[device->fields] = (MdField){0};
        atoms->name[device->fields] = NULL;
    }
    return MD_OK;
}

static MdStatus fill_entry(MdSim *sim, int field, const char *name, MdField entry) {
    MdAtoms *atoms = &sim->atoms;
    atoms->host.table[field] = sim->backend->view.table[field] = entry;
    MD_TRY(md_text_set(&atoms->name[field], "%s", name));
    if (entry.flags & MD_FIELD_HOSTED)
        MD_TRY(MD_NEW(*(char **)block_of(&atoms->host, field), field_bytes(&entry, atoms->host.stride)));
    return renew_on_device(sim, field, sim->backend->view.stride);
}

static MdStatus define_field(MdSim *sim, int field, const char *name, int bytes, int columns, unsigned flags) {
    if (columns > UINT16_MAX)
        return md_fail("%s has more than the limit of %d values for each atom", name, UINT16_MAX);
    flags |= MD_FIELD_USED | (flags & MD_FIELD_KEPT ? MD_FIELD_HOSTED : 0);
    MD_TRY(lengthen_table(sim, md_max(field + 1, MD_CORE_FIELDS)));
    MD_ASSERT((bytes == 4 || bytes == 8) && columns > 0 && !sim->atoms.host.table[field].flags);
    MdStatus status = fill_entry(sim, field, name, (MdField){{0}, columns, (uint16_t)bytes, (uint16_t)flags});
    if (status != MD_OK)
        md_field_remove(sim, field);
    return status;
}

MdStatus md_atoms_start(MdSim *sim) {
    const unsigned state = MD_FIELD_KEPT | MD_FIELD_RESTART;
    sim->atoms.host.box = &sim->box;
    sim->atoms.host_current = true;
    MD_TRY(define_field(sim, MD_X, "position", 8, 3, state));
    MD_TRY(define_field(sim, MD_V, "velocity", 8, 3, state));
    MD_TRY(define_field(sim, MD_F, "force", 8, 3, MD_FIELD_HOSTED));
    MD_TRY(define_field(sim, MD_ID, "id", 8, 1, state));
    MD_TRY(define_field(sim, MD_TYPE, "type", 4, 1, state));
    MD_TRY(define_field(sim, MD_MASK, "mask", 4, 1, state));
    return define_field(sim, MD_IMAGE, "image", 4, 3, state);
}

void md_atoms_stop(MdSim *sim) {
    MD_FOR_FIELDS (f, sim, MD_FIELD_USED)
        md_field_remove(sim, f);
    md_buffer_free(sim, &sim->atoms.device_table);
    free(sim->atoms.host.table);
    free(sim->backend->view.table);
    free(sim->atoms.name);
}

MdStatus md_field_add(MdSim *sim, const char *name, int bytes, int columns, unsigned flags, int *field) {
    MdAtoms *atoms = &sim->atoms;
    int vacant = md_max(atoms->first_vacant, MD_CORE_FIELDS);
    while (vacant < atoms->host.fields && atoms->host.table[vacant].flags)
        vacant++;
    if (vacant == MOST_FIELDS)
        return md_fail("Fixes, computes and variables need more than the limit of %d per-atom arrays",
                       MOST_FIELDS - MD_CORE_FIELDS);
    atoms->first_vacant = vacant;
    MD_TRY(define_field(sim, vacant, name, bytes, columns, flags));
    *field = vacant;
    return MD_OK;
}

void md_field_remove(MdSim *sim, int field) {
    MdAtoms *atoms = &sim->atoms;
    MdBackend *b = sim->backend;
    release_spare(b, field);
    md_loans_release(b, *block_of(&b->view, field));
    free(*block_of(&atoms->host, field));
    md_text_clear(&atoms->name[field]);
    *block_of(&b->view, field) = *block_of(&atoms->host, field) = NULL;
    atoms->host.table[field] = b->view.table[field] = (MdField){0};
    atoms->first_vacant = md_min(atoms->first_vacant, field);
    atoms->table_sent = false;
}

MdStatus md_field_resize_ints(MdSim *sim, const char *name, int kept, int columns, unsigned flags, int *field) {
    MdView *host = &sim->atoms.host;
    int old = md_field_find(sim, name);
    *field = old >= 0 && kept == columns && md_field(host, old)->columns == columns ? old : -1;
    if (*field >= 0)
        return MD_OK;
    if (columns)
        MD_TRY(md_field_add(sim, name, sizeof(int), columns, flags | MD_FIELD_KEPT, field));
    if (kept)
        memcpy(md_ints(host, *field, 0), md_ints(host, old, 0), (size_t)(kept * host->stride) * sizeof(int));
    if (old >= 0)
        md_field_remove(sim, old);
    return MD_OK;
}

MdStatus md_owned_field_add(MdSim *sim, MdOwnedFields *owned, const char *name, int columns, unsigned flags,
                            int *field) {
    MD_TRY(MD_RESIZE(owned->field, owned->count + 1));
    MD_TRY(md_field_add(sim, name, sizeof(double), columns, flags, field));
    owned->field[owned->count++] = *field;
    return MD_OK;
}

void md_owned_fields_remove(MdSim *sim, MdOwnedFields *owned) {
    for (int k = 0; k < owned->count; k++)
        md_field_remove(sim, owned->field[k]);
    free(owned->field);
    *owned = (MdOwnedFields){0};
}

int md_field_find(const MdSim *sim, const char *name) {
    MD_FOR_FIELDS (f, sim, MD_FIELD_USED)
        if (strcmp(sim->atoms.name[f], name) == 0)
            return f;
    return -1;
}

double md_fields_bytes(const MdSim *sim, unsigned flag) {
    size_t bytes = 0;
    MD_FOR_FIELDS (f, sim, flag)
        bytes += field_bytes(md_field(&sim->atoms.host, f), 1);
    return (double)bytes;
}

MdStatus md_fields_send_table(MdSim *sim) {
    MdView *view = &sim->backend->view;
    if (sim->atoms.table_sent)
        return MD_OK;
    MD_TRY(md_buffer_upload(sim, &sim->atoms.device_table, view->table, (size_t)view->fields * sizeof(MdField)));
    view->device_table = sim->atoms.device_table.data;
    sim->atoms.table_sent = true;
    return MD_OK;
}

MdStatus md_atoms_keep_built(MdSim *sim, bool wanted) {
    if (wanted == (sim->backend->view.field[MD_X_BUILT] != NULL))
        return MD_OK;
    if (wanted)
        return define_field(sim, MD_X_BUILT, "built", 8, 3, MD_FIELD_SCRATCH);
    md_field_remove(sim, MD_X_BUILT);
    return MD_OK;
}

MdStatus md_atoms_reserve(MdSim *sim, int64_t count) {
    MdView *host = &sim->atoms.host;
    int64_t stride = 0;
    if (count <= host->stride)
        return MD_OK;
    MD_TRY(stride_for(count, &stride));
    // All blocks grow before any column moves, so that a failure loses nothing.
    MD_FOR_FIELDS (f, sim, MD_FIELD_HOSTED)
        MD_TRY(md_reallocate(block_of(host, f), field_bytes(md_field(host, f), stride), 1));
    MD_FOR_FIELDS (f, sim, MD_FIELD_HOSTED) {
        size_t element = md_field(host, f)->bytes, used = (size_t)host->count * element;
        md_prefer_large_pages(*block_of(host, f), field_bytes(md_field(host, f), stride));
        for (int c = md_field(host, f)->columns - 1; c >= 0; c--) {
            char *column = (char *)*block_of(host, f) + (size_t)(c * stride) * element;
            memmove(column, md_column(host, f, c), used);
            memset(column + used, 0, (size_t)stride * element - used);
        }
    }
    host->stride = stride;
    return MD_OK;
}

void md_atoms_truncate(MdSim *sim, int count) {
    MdView *host = &sim->atoms.host;
    MD_FOR_FIELDS (f, sim, MD_FIELD_HOSTED) {
        size_t element = md_field(host, f)->bytes;
        for (int c = 0; c < md_field(host, f)->columns && count < host->count; c++)
            memset(md_column(host, f, c) + (size_t)count * element, 0, (size_t)(host->count - count) * element);
    }
    host->count = count;
}

MdStatus md_atoms_reserve_device(MdSim *sim, int64_t count) {
    MdView *view = &sim->backend->view;
    int64_t stride = 0;
    if (count <= view->stride)
        return MD_OK;
    MD_TRY(stride_for(count + (md_comm_size(sim->comm) > 1 ? count / 16 : 0), &stride));
    MD_FOR_FIELDS (f, sim, MD_FIELD_USED)
        MD_TRY(renew_on_device(sim, f, stride));
    view->stride = stride;
    return md_fields_send_table(sim);
}

static MdStatus copy_hosted(MdSim *sim, const MdView *to, const MdView *from) {
    MD_FOR_FIELDS (f, sim, MD_FIELD_HOSTED)
        for (int c = 0; c < md_field(from, f)->columns && from->count; c++)
            MD_TRY(md_device_copy(sim, md_column(to, f, c), md_column(from, f, c),
                                  (size_t)from->count * md_field(from, f)->bytes));
    return MD_OK;
}

MdStatus md_atoms_upload(MdSim *sim) {
    MdView *device = &sim->backend->view, *host = &sim->atoms.host;
    MD_ASSERT(sim->atoms.host_current && host->count <= host->stride);
    device->count = device->ghosts = 0;
    MD_TRY(md_atoms_reserve_device(sim, host->count));
    MD_TRY(copy_hosted(sim, device, host));
    device->count = host->count;
    sim->atoms.device_current = true;
    return MD_OK;
}

MdStatus md_atoms_download(MdSim *sim) {
    MdView *device = &sim->backend->view, *host = &sim->atoms.host;
    MD_ASSERT(sim->atoms.device_current && device->count <= device->stride);
    MD_TRY(md_atoms_reserve(sim, device->count));
    md_atoms_truncate(sim, device->count);
    MD_TRY(copy_hosted(sim, host, device));
    sim->atoms.host_current = true;
    return MD_OK;
}

// Per-atom arrays on the device, lent and taken as DLPack tensors. The structs follow that protocol's layout.
#include "base/memory.h"
#include "fix/external.h"
#include "io/thermo.h"
#include "kernel/op/library.h"
#include "library/data.h"
#include "system/loans.h"

#include <inttypes.h>
#include <string.h>

enum { ON_CPU = 1, ON_CUDA = 2, INTEGERS = 0, FLOATS = 2 };

typedef struct {
    void *data;
    int32_t device_type, device, dimensions;
    uint8_t kind, bits;
    uint16_t lanes;
    int64_t *shape, *strides; // in elements; no strides stand for rows without gaps
    uint64_t byte_offset;
} Tensor;

typedef struct Plain {
    Tensor tensor;
    void *owner;
    void (*deleter)(struct Plain *self);
} Plain;

typedef struct Versioned {
    uint32_t major, minor;
    void *owner;
    void (*deleter)(struct Versioned *self);
    uint64_t flags;
    Tensor tensor;
} Versioned;

typedef struct {
    Plain plain;
    Versioned versioned;
    int64_t shape[2], strides[2];
    MdLoan *loan;
} Lent;

static void give_back(Lent *lent) {
    md_loan_return(lent->loan);
    free(lent);
}

static void delete_plain(Plain *self) {
    give_back(self->owner);
}

static void delete_versioned(Versioned *self) {
    give_back(self->owner);
}

static Tensor on_device_of(const MdBackend *b) {
    return b->has_own_memory ? (Tensor){.device_type = ON_CUDA, b->info.index} : (Tensor){.device_type = ON_CPU};
}

MdStatus md_library_lend(Mdrun *instance, const char *name, int column, bool versioned, void **tensor) {
    MdSim *sim = &instance->sim;
    MdBackend *b = sim->backend;
    MD_SCOPED Lent *lent = NULL;
    int field = 0;
    MD_TRY(md_library_need_field(sim, name, &field));
    const MdField *entry = md_field(&sim->atoms.host, field);
    if (column < -1 || column >= entry->columns)
        return md_fail("%s has no column %d", name, column);
    if (!sim->atoms.device_current)
        MD_TRY(md_atoms_upload(sim));
    MD_TRY(md_device_wait(sim, -1));
    MD_TRY(MD_NEW(lent, 1));
    *lent = (Lent){.shape = {b->view.count, entry->columns}, .strides = {1, b->view.stride}};
    MD_TRY(md_loan_take(b, md_field_block(&b->view, field), &lent->loan));
    instance->has_lent = true;

    Tensor made = on_device_of(b);
    made.data = md_column(&b->view, field, md_max(column, 0));
    made.dimensions = column < 0 && entry->columns > 1 ? 2 : 1;
    made.kind = field == MD_ID || entry->bytes == sizeof(int) ? INTEGERS : FLOATS;
    made.bits = (uint8_t)(8 * entry->bytes);
    made.lanes = 1;
    made.shape = lent->shape;
    made.strides = lent->strides;
    lent->plain = (Plain){made, lent, delete_plain};
    lent->versioned = (Versioned){1, 0, lent, delete_versioned, .tensor = made};
    *tensor = versioned ? (void *)&lent->versioned : &lent->plain;
    lent = NULL;
    return MD_OK;
}

static MdStatus await_caller(MdBackend *b) {
    return b->ops->wait_for_others ? b->ops->wait_for_others(b) : MD_OK;
}

MdStatus md_library_await_borrowers(Mdrun *instance) {
    MdSim *sim = &instance->sim;
    if (!instance->has_lent)
        return MD_OK;
    instance->has_lent = md_loans_collect(sim->backend);
    sim->atoms.host_current &= !sim->atoms.device_current;
    sim->thermo->row_holds &= md_comm_size(sim->comm) > 1;
    md_plan_note_edit(sim, MD_EDITED_VELOCITIES);
    return await_caller(sim->backend);
}

// Gives the number of rows. A tensor with one dimension is a column if `columns` is 1, and else a row.
static MdStatus describe(const MdSim *sim, const char *name, const Tensor *tensor, MdGivenRows *job, int64_t *rows) {
    Tensor wanted = on_device_of(sim->backend);
    int last = tensor->dimensions - 1;
    if (tensor->device_type != wanted.device_type || tensor->device != wanted.device)
        return wanted.device_type == ON_CPU
                   ? md_fail("%s: the array must be on the CPU, as the atoms are", name)
                   : md_fail("%s: the array must be on GPU %d, as the atoms are", name, wanted.device);
    if (tensor->kind != FLOATS || tensor->lanes != 1 || (tensor->bits != 32 && tensor->bits != 64))
        return md_fail("%s: the array must hold floats of 32 or 64 bits", name);
    bool has_columns = last == 1 || job->columns > 1, has_rows = last == 1 || (last == 0 && !has_columns);
    if (last > 1 || (has_columns && (last < 0 || tensor->shape[last] != job->columns)))
        return md_fail("%s: the array must have %d columns", name, job->columns);
    *rows = has_rows ? tensor->shape[0] : 1;
    job->data = (const char *)tensor->data + tensor->byte_offset;
    job->strides[0] = has_rows && tensor->strides ? tensor->strides[0] : job->columns;
    job->strides[1] = has_columns && tensor->strides ? tensor->strides[last] : 1;
    job->is_float = tensor->bits == 32;
    return *rows <= INT32_MAX ? MD_OK : md_fail("%s: the array has too many rows", name);
}

// A field, or else the energy or the virial of a fix external.
static MdStatus find_target(const MdSim *sim, const char *name, MdGivenRows *job, MdReduction *sums) {
    MdExternal *external = NULL;
    const char *part = NULL;
    job->field = md_library_field(sim, name);
    if (job->field < 0 && strncmp(name, "f_", 2) == 0) {
        MD_TRY(md_library_find_part(sim, name, &external, &part));
        if (strcmp(part, ".energy") == 0)
            *sums = MD_SUM(external->fix.source.scalar, 1);
        if (strcmp(part, ".virial") == 0)
            *sums = MD_SUM(external->given_virial, 6);
        job->columns = sums->count;
    } else if (job->field >= 0 && job->field != MD_ID) {
        const MdField *entry = md_field(&sim->atoms.host, job->field);
        job->columns = entry->bytes == sizeof(double) && entry->columns <= MD_MOST_GIVEN_COLUMNS ? entry->columns : 0;
    }
    return job->columns ? MD_OK : md_fail("This system has no array of real numbers '%s' to fill", name);
}

MdStatus md_library_take(Mdrun *instance, const char *name, const void *tensor) {
    MdSim *sim = &instance->sim;
    MdGivenRows job = {.not_finite = "the array that the library was given has a number that is not finite"};
    MdReduction sums = MD_NO_SUM;
    int64_t rows = 0, owned = sim->atoms.device_current ? sim->backend->view.count : sim->atoms.host.count;
    MD_TRY(find_target(sim, name, &job, &sums));
    MD_TRY(describe(sim, name, tensor, &job, &rows));
    if (job.field >= 0 && rows != owned)
        return md_fail("%s: the array has %" PRId64 " rows for %" PRId64 " atoms", name, rows, owned);
    MD_TRY(await_caller(sim->backend));
    unsigned uses = job.field == MD_X   ? MD_WRITE_X
                    : job.field == MD_V ? MD_WRITE_V
                    : job.field == MD_F ? MD_WRITE_F
                                        : 0;
    MD_TRY(md_plan_map(sim, take_rows, (int)rows, uses, &job, sums));
    sim->thermo->row_holds = false;
    if (job.field >= 0)
        md_library_note_edit(instance, job.field);
    else
        md_plan_note_edit(sim, MD_EDITED_VALUES);
    return sim->run.active && md_comm_size(sim->comm) == 1 ? MD_OK : md_plan_sync(sim);
}

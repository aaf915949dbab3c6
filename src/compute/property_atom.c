// compute property/atom: attributes of atoms as per-atom values.
#include "base/memory.h"
#include "comm/comm.h"
#include "compute/compute.h"
#include "expr/value.h"
#include "kernel/op/per_atom.h"

typedef struct {
    MdCompute compute;
    MdValue *values;
    int count;
} Properties;

static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    const Properties *self = (Properties *)source;
    MdCopyAtomValues copy = {source->field, source->group};
    for (int first = 0; first < self->count; first += MD_BATCH) {
        MD_TRY(md_values_plan(sim, self->values, self->count, first, MD_PER_ATOM, &copy.batch, NULL));
        MD_TRY(md_plan_map(sim, copy_atom_values, MD_OWNED, 0, &copy, MD_NO_SUM));
    }
    return MD_OK;
}

static MdStatus take_values(MdSim *sim, Properties *self, MdArgs *args) {
    if (md_value_matches(md_args_peek(args), MD_VALUE_ATTRIBUTE))
        return md_values_arg(sim, args, MD_VALUE_ATTRIBUTE, MD_PER_ATOM, &self->values, &self->count);
    if (!md_args_take(args, "proc"))
        return md_args_unknown(args);
    MD_TRY(MD_RESIZE(self->values, self->count + 1));
    self->values[self->count++] = (MdValue){MD_VALUE_CONSTANT, .constant = md_comm_rank(sim->comm)};
    return MD_OK;
}

static void destroy(MD_UNUSED MdSim *sim, MdSource *source) {
    free(((Properties *)source)->values);
}

static MdStatus create(MdSim *sim, MdCompute *compute, MdArgs *args) {
    Properties *self = (Properties *)compute;
    compute->source.update = update;
    compute->source.destroy = destroy;
    do
        MD_TRY(take_values(sim, self, args));
    while (md_args_more(args));
    for (int k = 0; k < self->count; k++)
        MD_TRY(md_value_check(sim, &self->values[k], MD_PER_ATOM, NULL));
    return md_source_per_atom(sim, &compute->source, self->count);
}

MD_COMPUTE_STYLE(property_atom) = {"property/atom", sizeof(Properties), create};

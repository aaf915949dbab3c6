// fix store/state: keeps per-atom values as they were when it was defined, or on the last multiple of N steps.
#include "base/memory.h"
#include "compute/com.h"
#include "expr/value.h"
#include "fix/fix.h"
#include "kernel/op/per_atom.h"

typedef struct {
    MdFix fix; // its state is the number of values once all have been stored, and else 0
    int64_t every;
    MdValue *values;
    int count;
    double *centre; // with `com yes`
    bool has_all;
} Store;

// As in LAMMPS, the first kind is stored by the command, and the second when the next run begins.
enum { AT_ONCE = 1, AT_SETUP = 2 };

static int kind_of(const MdValue *value) {
    return value->kind == MD_VALUE_ATTRIBUTE && !md_is_property(value->text) ? AT_ONCE : AT_SETUP;
}

// A variable sees the columns before its own as they have just been stored, so only attributes go in batches.
static MdStatus store(MdSim *sim, const Store *self, int kinds) {
    MdCopyAtomValues copy = {self->fix.source.field, self->fix.source.group, .centre = self->centre};
    if (self->centre && kinds & AT_ONCE)
        MD_TRY(md_com_plan(sim, copy.group, self->centre));
    for (int first = 0, end = 0; first < self->count; first = end) {
        int kind = kind_of(&self->values[end++]);
        while (kind == AT_ONCE && end < md_min(self->count, first + MD_BATCH) && kind_of(&self->values[end]) == kind)
            end++;
        if (!(kind & kinds))
            continue;
        MD_TRY(md_values_plan(sim, self->values, end, first, MD_PER_ATOM, &copy.batch, NULL));
        MD_TRY(md_plan_map(sim, copy_atom_values, MD_OWNED, 0, &copy, MD_NO_SUM));
    }
    return MD_OK;
}

static MdStatus setup(MdSim *sim, MdFix *fix) {
    Store *self = (Store *)fix;
    for (int k = 0; k < self->count && self->every; k++)
        MD_TRY(md_value_check(sim, &self->values[k], MD_PER_ATOM, NULL));
    if (!self->has_all)
        MD_TRY(store(sim, self, AT_SETUP));
    self->has_all = true;
    return MD_OK;
}

static MdStatus end_of_step(MdSim *sim, MdFix *fix) {
    const Store *self = (Store *)fix;
    return self->every && sim->step % self->every == 0 ? store(sim, self, AT_ONCE | AT_SETUP) : MD_OK;
}

static MdStatus save(MdSim *sim, MdFix *fix) {
    const Store *self = (Store *)fix;
    return md_plan_write(sim, fix->state, &(double){self->has_all ? self->count : 0}, sizeof(double));
}

static void restore(MD_UNUSED const MdSim *sim, MdFix *fix, double *state) { // NOLINT(readability-non-const-parameter)
    ((Store *)fix)->has_all = *state == ((Store *)fix)->count;
}

static void destroy(MD_UNUSED MdSim *sim, MdSource *source) {
    free(((Store *)source)->values);
}

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    Store *self = (Store *)fix;
    MdSource *source = &fix->source;
    bool from_centre = false;
    source->destroy = destroy;
    source->adopt = md_source_adopt_zeros;
    MD_TRY(md_args_long(args, "the interval", 0, MD_LAST_STEP, &self->every));
    MD_TRY(md_atom_values_arg(sim, args, source->group, &self->values, &self->count));
    while (md_args_take(args, "com"))
        MD_TRY(md_args_bool(args, "com", &from_centre));
    MD_TRY(md_args_end(args));
    if (from_centre) {
        MD_TRY(md_sim_needs_masses(sim, args->command));
        MD_TRY(md_source_values(sim, source, MD_COM_VALUES, &self->centre));
    }
    fix->state_count = 1;
    MD_TRY(md_source_values(sim, source, 1, &fix->state));
    source->atom_columns = self->count > 1 ? self->count : 0;
    MD_TRY(md_source_field(sim, source, "values", self->count, MD_FIELD_KEPT | MD_FIELD_RESTART, &source->field));
    for (int k = 0; k < self->count; k++)
        MD_TRY(md_value_check(sim, &self->values[k], MD_PER_ATOM, NULL));
    return store(sim, self, AT_ONCE);
}

MD_FIX_STYLE(store_state) = {"store/state", sizeof(Store),
                             create,        .hook = {[MD_SETUP] = setup, [MD_END_OF_STEP] = end_of_step},
                             .save = save,  .restore = restore};

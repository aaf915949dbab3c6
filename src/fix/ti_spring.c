// fix ti/spring: switches from the forces so far to an Einstein crystal and back, with f = (1 - lambda) f - lambda K r.
// Each way takes `switching` steps, and follows `resting` steps at a constant lambda.
#include "fix/force.h"
#include "kernel/op/external.h"
#include "kernel/op/values.h"

typedef struct {
    MdFix fix;
    MdSelfSpring spring;
    int64_t switching, resting;
    int function;
    double start; // the step of its definition. The fix's state is a copy
    bool acts;
    double lambda, rate; // the second is per step
} Switch;

// A minimisation leaves lambda as it is.
static void follow_step(const MdSim *sim, Switch *self) {
    double span = (double)self->switching, since = (double)(sim->step - self->resting) - self->start;
    double back = since - span - (double)self->resting;
    if (sim->run.minimizes)
        return;
    self->acts = since >= 0;
    double s = back < 0 ? fmin(fmax(since / span, 0), 1) : fmax(1 - back / span, 0);
    bool smooth = self->function == 2;
    self->lambda = smooth ? pow(s, 5) * (126 + s * (-420 + s * (540 + s * (-315 + s * 70)))) : s;
    self->rate = (smooth ? 630 * pow(s * (1 - s), 4) : 1) / (back < 0 ? span : -span);
}

static MdStatus apply(MdSim *sim, MdFix *fix) {
    Switch *self = (Switch *)fix;
    follow_step(sim, self);
    if (!self->acts)
        return MD_OK;
    self->spring.own_weight = 1 - self->lambda;
    self->spring.weight = self->lambda;
    return md_plan_atoms(sim, self_spring, fix->source.group, &self->spring,
                         md_force_report(sim, fix, fix->source.scalar, 1));
}

static MdStatus update(MdSim *sim, MdSource *source, MdShape shape) {
    Switch *self = (Switch *)source;
    if (shape != MD_VECTOR)
        return MD_OK;
    follow_step(sim, self);
    MD_TRY(md_plan_scalar(sim, combine, (&(MdCombine){source->vector, .count = 1, .constant = self->lambda})));
    return md_plan_scalar(sim, combine, (&(MdCombine){source->vector + 1, .count = 1, .constant = self->rate}));
}

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    Switch *self = (Switch *)fix;
    MD_TRY(md_args_positive(args, "the stiffness", &self->spring.stiffness.constant));
    MD_TRY(md_args_long(args, "the steps of a switch", 1, MD_LAST_STEP, &self->switching));
    MD_TRY(md_args_long(args, "the steps of equilibration", 0, MD_LAST_STEP, &self->resting));
    while (md_args_take(args, "function"))
        MD_TRY(md_args_int(args, "the switching function", 1, 2, &self->function));
    self->spring.axes = 7;
    self->start = (double)sim->step;
    fix->source.update = update;
    fix->state_count = 1;
    MD_TRY(md_force_outputs(sim, fix, 2, 3));
    MD_TRY(md_source_values(sim, &fix->source, 1, &fix->state));
    MD_TRY(md_plan_write(sim, fix->state, &self->start, sizeof self->start));
    MD_TRY(md_source_field(sim, &fix->source, "anchor", 3, MD_FIELD_KEPT | MD_FIELD_RESTART, &self->spring.anchor));
    return md_plan_map(sim, anchor_atoms, MD_OWNED, 0, &self->spring, MD_NO_SUM);
}

// NOLINTNEXTLINE(readability-non-const-parameter): other styles change the state
static void restore(MD_UNUSED const MdSim *sim, MdFix *fix, double *state) {
    ((Switch *)fix)->start = *state;
}

MD_FIX_STYLE(ti_spring) = {
    "ti/spring", sizeof(Switch), create, MD_FORCE_HOOKS(apply), .restore = restore, .has_energy = true,
};

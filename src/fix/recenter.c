// fix recenter: shifts atoms so that a group's centre of mass stays in one place.
#include "compute/motion.h"
#include "fix/fix.h"
#include "kernel/op/constraint.h"

typedef struct {
    MdFix fix;
    uint32_t shifted; // a group
    MdMotion *now, *initial;
    MdRecenter job;
} Recenter;

static MdStatus read_arguments(MdSim *sim, Recenter *self, MdArgs *args) {
    enum { LATTICE, BOX, FRACTION };
    MdRecenter *job = &self->job;
    int units = LATTICE;
    for (int d = 0; d < 3; d++) {
        job->rule[d] = md_args_take(args, "NULL")   ? MD_CENTRE_FREE
                       : md_args_take(args, "INIT") ? MD_CENTRE_INITIAL
                                                    : MD_CENTRE_POINT;
        if (job->rule[d] == MD_CENTRE_POINT)
            MD_TRY(md_args_real(args, "a coordinate", &job->target[d]));
    }
    while (md_args_more(args)) {
        if (md_args_take(args, "shift"))
            MD_TRY(md_group_arg(&sim->groups, args, &self->shifted));
        else if (md_args_take(args, "units"))
            MD_TRY(md_args_choice(args, "units", "lattice box fraction", &units));
        else
            return md_args_unknown(args);
    }
    for (int d = 0; d < 3; d++) {
        job->target[d] *= units == LATTICE ? sim->lattice.spacing[d] : 1;
        if (job->rule[d] == MD_CENTRE_POINT && units == FRACTION)
            job->rule[d] = MD_CENTRE_FRACTION;
    }
    return MD_OK;
}

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    Recenter *self = (Recenter *)fix;
    MdSource *source = &fix->source;
    self->shifted = source->group;
    MD_TRY(read_arguments(sim, self, args));
    MD_TRY(md_motion_new(sim, source, &self->now));
    MD_TRY(md_motion_new(sim, source, &self->initial));
    MD_TRY(md_source_values(sim, source, 4, &source->vector));
    source->scalar = source->vector + 3;
    source->length = 3;
    source->scalar_extensive = true;
    source->vector_extensive = ~0ULL;
    self->job.now = self->now;
    self->job.initial = self->initial;
    self->job.shift = source->vector;
    return MD_OK;
}

static MdStatus init(MdSim *sim, MdFix *fix) {
    return md_motion_measure(sim, fix->source.group, ((Recenter *)fix)->initial);
}

static MdStatus initial_integrate(MdSim *sim, MdFix *fix) {
    Recenter *self = (Recenter *)fix;
    MD_TRY(md_motion_measure(sim, fix->source.group, self->now));
    MD_TRY(md_plan_scalar(sim, find_recentering, &self->job));
    return md_plan_atoms(sim, recenter, self->shifted, &self->job, MD_NO_SUM);
}

MD_FIX_STYLE(recenter) = {
    "recenter",
    sizeof(Recenter),
    create,
    .hook = {[MD_INIT] = init, [MD_INITIAL_INTEGRATE] = initial_integrate},
    .follows_integrators = true,
};

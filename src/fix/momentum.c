// fix momentum: removes a group's linear or angular momentum every so many steps.
#include "compute/motion.h"
#include "fix/fix.h"
#include "kernel/op/constraint.h"

typedef struct {
    MdFix fix;
    int every, axes;
    bool angular, rescales;
    MdMotion *before, *after;
} Momentum;

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    Momentum *self = (Momentum *)fix;
    bool linear = false;
    MD_TRY(md_args_int(args, "the interval", 1, INT32_MAX, &self->every));
    while (md_args_more(args)) {
        if (md_args_take(args, "linear")) {
            linear = true;
            for (int d = 0, flag = 0; d < 3; d++) {
                MD_TRY(md_args_int(args, "the flag of an axis", 0, 1, &flag));
                self->axes |= flag << d;
            }
        } else if (md_args_take(args, "angular")) {
            self->angular = true;
        } else if (md_args_take(args, "rescale")) {
            self->rescales = true;
        } else {
            return md_args_unknown(args);
        }
    }
    if (!linear && !self->angular)
        return md_fail("fix momentum needs the keyword linear or angular");
    MD_TRY(md_motion_new(sim, &fix->source, &self->before));
    return md_motion_new(sim, &fix->source, &self->after);
}

static MdStatus end_of_step(MdSim *sim, MdFix *fix) {
    Momentum *self = (Momentum *)fix;
    uint32_t group = fix->source.group;
    if (sim->step % self->every)
        return MD_OK;
    MD_TRY(md_motion_measure(sim, group, self->before));
    MD_TRY(md_motion_stop(sim, group, self->before, self->axes, self->angular));
    if (!self->rescales)
        return MD_OK;
    MD_TRY(md_motion_measure(sim, group, self->after));
    return md_plan_atoms(sim, restore_energy, group, (&(MdRestoreEnergy){self->before, self->after}), MD_NO_SUM);
}

MD_FIX_STYLE(momentum) = {"momentum", sizeof(Momentum), create, .hook[MD_END_OF_STEP] = end_of_step};

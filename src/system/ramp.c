#include "system/ramp.h"

MdStatus md_ramp_arg(const MdSim *sim, MdArgs *args, const char *components, MdRamp *ramp) {
    MD_TRY(md_args_choice(args, "component", components, &ramp->component));
    MD_TRY(md_args_reals(args, "a value of the ramp", 2, ramp->value));
    MD_TRY(md_args_choice(args, "axis", "x y z", &ramp->axis));
    MD_TRY(md_args_reals(args, "an end of the ramp", 2, ramp->at));
    if (ramp->component >= sim->box.dimension)
        return md_fail("%s: a 2d system has no z component", args->command);
    return ramp->at[0] != ramp->at[1] ? MD_OK : md_fail("%s: the two ends of the ramp are the same", args->command);
}

void md_ramp_scale(MdRamp *ramp, const double unit[3]) {
    for (int end = 0; end < 2; end++) {
        ramp->value[end] *= unit[ramp->component];
        ramp->at[end] *= unit[ramp->axis];
    }
}

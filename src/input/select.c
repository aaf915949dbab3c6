#include "input/select.h"

#include "base/memory.h"
#include "expr/region.h"

MdStatus md_select_atoms(MdSim *sim, uint32_t group, MdRegion *region, bool **chosen) {
    const MdView *host = &sim->atoms.host;
    MdRegionTest test;
    MD_TRY(md_region_on_host(sim, region, &test));
    MD_TRY(md_host_atoms(sim));
    MD_TRY(MD_NEW(*chosen, host->count));
    for (int i = 0; i < host->count; i++) {
        double x[3];
        md_get3(host, MD_X, i, x);
        (*chosen)[i] = md_masks(host)[i] & group && md_in_region(&test, x);
    }
    return MD_OK;
}

MdStatus md_variable_name_arg(MdArgs *args, MdValue *value) {
    MD_SCOPED char *reference = NULL;
    const char *name = NULL;
    MD_TRY(md_args_id(args, "the variable", &name));
    MD_TRY(md_text_set(&reference, "v_%s", name));
    return md_value_parse(reference, MD_VALUE_VARIABLE, args->command, value);
}

MdStatus md_select_values(MdSim *sim, const MdValue *value, double **numbers) {
    return value->kind == MD_VALUE_VARIABLE ? md_value_get_atoms(sim, value, numbers) : MD_OK;
}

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

double md_ramp_at(const MdRamp *ramp, double coordinate) {
    double fraction = fmin(fmax((coordinate - ramp->at[0]) / (ramp->at[1] - ramp->at[0]), 0), 1);
    return ramp->value[0] + fraction * (ramp->value[1] - ramp->value[0]);
}

// compute temp/ramp: the temperature relative to a flow that rises linearly between two planes.
#include "compute/thermometer.h"

typedef struct {
    MdThermometer thermometer;
    MdRampBias ramp;
} Ramp;

static MdStatus find_bias(MdSim *sim, MdThermometer *thermometer) {
    return md_plan_atoms(sim, ramp_bias, MD_GROUP_ALL, &((Ramp *)thermometer)->ramp, MD_NO_SUM);
}

static MdStatus create(MdSim *sim, MdCompute *compute, MdArgs *args) {
    MdThermometer *thermometer = (MdThermometer *)compute;
    MdRampBias *ramp = &((Ramp *)compute)->ramp;
    double unit[3] = {sim->lattice.spacing[0], sim->lattice.spacing[1], sim->lattice.spacing[2]};
    MD_TRY(md_args_choice(args, "the component", "vx vy vz", &ramp->component));
    MD_TRY(md_args_reals(args, "a velocity", 2, ramp->speed));
    MD_TRY(md_args_choice(args, "the axis", "x y z", &ramp->axis));
    MD_TRY(md_args_reals(args, "a coordinate", 2, ramp->at));
    while (md_args_take(args, "units"))
        MD_TRY(md_lattice_units_arg(&sim->lattice, args, unit));
    if (ramp->at[0] == ramp->at[1])
        return md_fail("%s: the two coordinates must differ", args->command);
    for (int end = 0; end < 2; end++) {
        ramp->speed[end] *= unit[ramp->component];
        ramp->at[end] *= unit[ramp->axis];
    }
    MD_TRY(md_thermometer_create(sim, thermometer, find_bias));
    ramp->bias = thermometer->bias;
    return MD_OK;
}

MD_COMPUTE_STYLE(temp_ramp) = {"temp/ramp", sizeof(Ramp), create, md_thermometer_init};

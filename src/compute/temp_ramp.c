// compute temp/ramp: the temperature relative to a flow that rises linearly between two planes.
#include "compute/thermometer.h"
#include "system/ramp.h"

typedef struct {
    MdThermometer thermometer;
    MdRamp flow;
} Ramp;

static MdStatus find_bias(MdSim *sim, MdThermometer *thermometer) {
    MdRampBias ramp = {thermometer->bias, ((Ramp *)thermometer)->flow};
    return md_plan_atoms(sim, ramp_bias, MD_GROUP_ALL, &ramp, MD_NO_SUM);
}

static MdStatus create(MdSim *sim, MdCompute *compute, MdArgs *args) {
    MdRamp *flow = &((Ramp *)compute)->flow;
    double unit[3] = {sim->lattice.spacing[0], sim->lattice.spacing[1], sim->lattice.spacing[2]};
    MD_TRY(md_ramp_arg(sim, args, "vx vy vz", flow));
    while (md_args_take(args, "units"))
        MD_TRY(md_lattice_units_arg(&sim->lattice, args, unit));
    md_ramp_scale(flow, unit);
    return md_thermometer_create(sim, (MdThermometer *)compute, find_bias);
}

MD_COMPUTE_STYLE(temp_ramp) = {"temp/ramp", sizeof(Ramp), create, md_thermometer_init};

// compute temp/deform: the temperature relative to the flow that fix deform imposes.
#include "compute/thermometer.h"

static MdStatus find_bias(MdSim *sim, MdThermometer *thermometer) {
    MdDeformBias flow = {thermometer->bias, sim->wrap.rate};
    return md_plan_atoms(sim, deform_bias, MD_GROUP_ALL, &flow, MD_NO_SUM);
}

static MdStatus create(MdSim *sim, MdCompute *compute, MD_UNUSED MdArgs *args) {
    return md_thermometer_create(sim, (MdThermometer *)compute, find_bias);
}

MD_COMPUTE_STYLE(temp_deform) = {"temp/deform", sizeof(MdThermometer), create, md_thermometer_init, .needs_flow = true};

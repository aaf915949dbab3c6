// compute temp/partial: the temperature of some components of the velocity.
#include "compute/thermometer.h"

typedef struct {
    MdThermometer thermometer;
    MdPartialBias partial;
} Partial;

static MdStatus find_bias(MdSim *sim, MdThermometer *thermometer) {
    return md_plan_atoms(sim, partial_bias, MD_GROUP_ALL, &((Partial *)thermometer)->partial, MD_NO_SUM);
}

static MdStatus create(MdSim *sim, MdCompute *compute, MdArgs *args) {
    MdThermometer *thermometer = (MdThermometer *)compute;
    MdPartialBias *partial = &((Partial *)compute)->partial;
    MD_TRY(md_thermometer_create(sim, thermometer, find_bias));
    partial->bias = thermometer->bias;
    MD_TRY(md_thermometer_flags_arg(sim, args, partial->thermal));
    for (int d = 0; d < sim->box.dimension; d++)
        thermometer->omitted_axes += !partial->thermal[d];
    return MD_OK;
}

MD_COMPUTE_STYLE(temp_partial) = {"temp/partial", sizeof(Partial), create, md_thermometer_init};

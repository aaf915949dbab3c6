// compute temp/partial: the temperature of some components of the velocity.
#include "compute/thermometer.h"

static MdStatus create(MdSim *sim, MdCompute *compute, MdArgs *args) {
    MdThermometer *thermometer = (MdThermometer *)compute;
    bool thermal[3];
    MD_TRY(md_thermometer_create(sim, thermometer, NULL));
    MD_TRY(md_thermometer_flags_arg(sim, args, thermal));
    thermometer->bias = MD_BIAS_OF_AXES(7 - thermal[0] - 2 * thermal[1] - 4 * thermal[2]);
    for (int d = 0; d < sim->box.dimension; d++)
        thermometer->omitted_axes += !thermal[d];
    return MD_OK;
}

MD_COMPUTE_STYLE(temp_partial) = {"temp/partial", sizeof(MdThermometer), create, md_thermometer_init};

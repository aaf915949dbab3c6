// compute temp: the temperature without a bias.
#include "compute/thermometer.h"

static MdStatus create(MdSim *sim, MdCompute *compute, MD_UNUSED MdArgs *args) {
    return md_thermometer_create(sim, (MdThermometer *)compute, NULL);
}

MD_COMPUTE_STYLE(temp) = {"temp", sizeof(MdThermometer), create, md_thermometer_init,
                          .gives = MD_GIVES_PLAIN_TEMPERATURE};

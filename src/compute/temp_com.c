// compute temp/com: the temperature relative to the group's centre of mass.
#include "compute/thermometer.h"

typedef struct {
    MdThermometer thermometer;
    double *sums;
} Drifting;

static MdStatus find_bias(MdSim *sim, MdThermometer *thermometer) {
    MdDriftBias drift = {thermometer->bias, ((Drifting *)thermometer)->sums};
    MD_TRY(md_plan_atoms(sim, drift_sums, thermometer->compute.source.group, &drift, MD_SUM(drift.sums, 4)));
    return md_plan_atoms(sim, drift_bias, MD_GROUP_ALL, &drift, MD_NO_SUM);
}

static MdStatus create(MdSim *sim, MdCompute *compute, MD_UNUSED MdArgs *args) {
    MD_TRY(md_source_values(sim, &compute->source, 4, &((Drifting *)compute)->sums));
    return md_thermometer_create(sim, (MdThermometer *)compute, find_bias);
}

MD_COMPUTE_STYLE(temp_com) = {"temp/com", sizeof(Drifting), create, md_thermometer_init};

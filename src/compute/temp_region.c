// compute temp/region: the temperature of the atoms that are in a region at the moment.
#include "base/memory.h"
#include "compute/thermometer.h"
#include "expr/region.h"

typedef struct {
    MdThermometer thermometer;
    char *region; // its ID
} InRegion;

static MdStatus find_bias(MdSim *sim, MdThermometer *thermometer) {
    MdRegionBias outside = {thermometer->bias};
    MD_TRY(md_region_plan(sim, ((InRegion *)thermometer)->region, "compute temp/region", &outside.region));
    return md_plan_atoms(sim, region_bias, MD_GROUP_ALL, &outside, MD_NO_SUM);
}

static void destroy(MD_UNUSED MdSim *sim, MdSource *source) {
    free(((InRegion *)source)->region);
}

static MdStatus create(MdSim *sim, MdCompute *compute, MdArgs *args) {
    InRegion *in_region = (InRegion *)compute;
    compute->source.destroy = destroy;
    in_region->thermometer.recounts = true;
    MD_TRY(md_region_id_arg(sim, args, &in_region->region));
    return md_thermometer_create(sim, &in_region->thermometer, find_bias);
}

MD_COMPUTE_STYLE(temp_region) = {"temp/region", sizeof(InRegion), create, md_thermometer_init};

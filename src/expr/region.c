#include "expr/region.h"

static MdStatus compile(MdSim *sim, MdRegion *region) {
    MD_TRY(md_region_compile(sim, region));
    return region->varies ? md_fail("Region %s: variables are not supported", region->id) : MD_OK;
}

MdStatus md_region_plan(MdSim *sim, MdRegion *region, MdRegionTest *test) {
    *test = (MdRegionTest){NULL};
    if (!region)
        return MD_OK;
    MD_TRY(compile(sim, region));
    test->nodes = region->device.data;
    return MD_OK;
}

MdStatus md_region_on_host(MdSim *sim, MdRegion *region, MdRegionTest *test) {
    *test = (MdRegionTest){NULL};
    if (!region)
        return MD_OK;
    MD_TRY(compile(sim, region));
    test->nodes = region->nodes;
    return MD_OK;
}

// A region as it is on this step, for md_in_region. A NULL region gives the test that holds every point.
// Both calls are collective, and cost nothing for a region without variables.
#ifndef MD_EXPR_REGION_H
#define MD_EXPR_REGION_H

#include "system/region.h"

// For an operation that is planned next.
MdStatus md_region_plan(MdSim *sim, MdRegion *region, MdRegionTest *test);
// For the host. It may evaluate variables, so call it before md_edit_atoms.
MdStatus md_region_on_host(MdSim *sim, MdRegion *region, MdRegionTest *test);

#endif

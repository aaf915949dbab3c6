// A region as it is on this step, for md_in_region. A NULL region or ID gives the test that holds every point.
// Getting a test is collective, and costs nothing for a region without variables.
#ifndef MD_EXPR_REGION_H
#define MD_EXPR_REGION_H

#include "system/region.h"

// Takes the ID of a region that exists, and replaces *id, which is NULL or from the heap, by a copy.
MdStatus md_region_id_arg(const MdSim *sim, MdArgs *args, char **id);
// For an operation that is planned next.
MdStatus md_region_plan(MdSim *sim, const char *id, const char *user, MdRegionTest *test);
// For the host. It may evaluate variables, so call it before md_edit_atoms.
MdStatus md_region_on_host(MdSim *sim, MdRegion *region, MdRegionTest *test);

#endif

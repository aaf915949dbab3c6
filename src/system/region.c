#include "system/region.h"

#include <stdlib.h>
#include <string.h>

MdRegion *md_region_find(const MdSim *sim, const char *id) {
    MdRegion *region = sim->regions;
    while (region && strcmp(region->id, id) != 0)
        region = region->next;
    return region;
}

void md_regions_free(MdSim *sim) {
    while (sim->regions) {
        MdRegion *region = sim->regions;
        sim->regions = region->next;
        free(region->id);
        free(region);
    }
}

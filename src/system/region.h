#ifndef MD_SYSTEM_REGION_H
#define MD_SYSTEM_REGION_H

#include "system/sim.h"

typedef struct MdRegion {
    struct MdRegion *next;
    char *id;
    double lo[3], hi[3];
} MdRegion;

// NULL if there is none.
MdRegion *md_region_find(const MdSim *sim, const char *id);
void md_regions_free(MdSim *sim);

#endif

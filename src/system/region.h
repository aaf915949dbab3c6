// Regions by name. To test points against one, see expr/region.h.
#ifndef MD_SYSTEM_REGION_H
#define MD_SYSTEM_REGION_H

#include "kernel/region.h"
#include "system/sim.h"

// A number of a region that follows a variable.
typedef struct {
    char *variable; // with its v_; NULL for a constant
    double scale;
} MdRegionLink;

// A solid or a motion, as the script gave it.
typedef struct {
    MdRegionNode node;
    MdRegionLink link[MD_REGION_VALUES];
} MdRegionPart;

typedef enum { MD_REGION_SOLID, MD_REGION_UNION, MD_REGION_INTERSECTION } MdRegionKind;

typedef struct MdRegion {
    struct MdRegion *next;
    char *id;
    MdRegionKind kind;
    MdRegionPart solid, motion;
    bool outside, moves;
    char **members; // IDs
    int member_count;

    // Made by md_region_compile: the nodes, the part that each comes from, and the nodes on the device.
    int count;
    MdRegionNode *nodes;
    const MdRegionPart **parts;
    MdBuffer device;
    bool varies; // with a variable
} MdRegion;

// NULL if there is none. Pointers to regions do not last from one command to the next: keep the ID.
MdRegion *md_region_find(const MdSim *sim, const char *id);
// The same, but fails with a message from `user`.
MdStatus md_region_need(const MdSim *sim, const char *id, const char *user, MdRegion **region);
// Takes the ID of a region that exists.
MdStatus md_region_arg(const MdSim *sim, MdArgs *args, MdRegion **region);

// Appends an empty region.
MdStatus md_region_new(MdSim *sim, const char *id, MdRegion **region);
void md_region_delete(MdSim *sim, MdRegion *region);
void md_regions_free(MdSim *sim);

// Does nothing if the nodes are there already.
MdStatus md_region_compile(MdSim *sim, MdRegion *region);
// The box around a compiled region, from the values that its nodes now have; infinite where there is none.
void md_region_bounds(const MdSim *sim, const MdRegion *region, double lo[3], double hi[3]);
// md_in_region for the commands that build a system, which meet lattice sites exactly on a region's surface.
bool md_region_holds(const MdRegionTest *region, const MdBox *box, const double x[3]);

#endif

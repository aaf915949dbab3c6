// Refusing a system that cannot fit, before anything is allocated for it.
#ifndef MD_SYSTEM_CAPACITY_H
#define MD_SYSTEM_CAPACITY_H

#include "system/sim.h"

// The atoms within this radius of a point, if they were spread evenly.
double md_mean_neighbours(const MdSim *sim, double radius);

// Collective. Fails if this many atoms, spread evenly, pass the limit of a rank, or if their fields alone, without
// neighbour lists, need more memory than a node or a GPU has. A dry pass cannot know the ranks, and passes.
MdStatus md_capacity_check(const MdSim *sim, double atoms, const char *user);
// Collective. Fails if neighbour lists that reach this far for every pair of atoms cannot fit.
MdStatus md_capacity_check_lists(const MdSim *sim, double radius);
// Collective. Fails if the positions alone of the periodic images within `comm_modify cutoff` cannot fit.
MdStatus md_capacity_check_ghosts(const MdSim *sim);

#endif

#ifndef MD_FIX_DYNAMIC_GROUP_H
#define MD_FIX_DYNAMIC_GROUP_H

#include "system/sim.h"

// After the forces and before any fix: plans the choice of members for the dynamic groups that are due, or for all.
MdStatus md_dynamic_groups_update(MdSim *sim, bool all);

#endif

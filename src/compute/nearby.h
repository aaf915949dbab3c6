// For computes that look at the neighbours of atoms.
#ifndef MD_COMPUTE_NEARBY_H
#define MD_COMPUTE_NEARBY_H

#include "compute/compute.h"
#include "kernel/nearby.h"

// Plans to bring the ghosts up to date. A cutoff of 0 stands for the pair style's largest. Fails unless the present
// cells reach that far.
MdStatus md_nearby_plan(MdSim *sim, const MdSource *source, double cutoff, MdNearby *nearby);

#endif

// Plans the operations of kernel/op/motion.h.
#ifndef MD_COMPUTE_MOTION_H
#define MD_COMPUTE_MOTION_H

#include "expr/source.h"
#include "kernel/op/motion.h"

enum { MD_ALL_AXES = 7 };

// In device memory, for as long as its owner lasts.
MdStatus md_motion_new(MdSim *sim, MdSource *owner, MdMotion **motion);
// The mass, centre, momentum and energy.
MdStatus md_motion_measure(MdSim *sim, uint32_t group, MdMotion *motion);
// After md_motion_measure: removes the momentum along some axes, and perhaps the angular momentum.
MdStatus md_motion_stop(MdSim *sim, uint32_t group, MdMotion *motion, int axes, bool angular);

#endif

// Plans the operations of kernel/op/motion.h. `motion` is MD_MOTION_VALUES doubles of device memory.
#ifndef MD_COMPUTE_MOTION_H
#define MD_COMPUTE_MOTION_H

#include "kernel/op/motion.h"
#include "plan/plan.h"

enum { MD_MOTION_VALUES = sizeof(MdMotion) / sizeof(double), MD_ALL_AXES = 7 };

// The mass, centre, momentum and energy.
MdStatus md_motion_measure(MdSim *sim, uint32_t group, MdMotion *motion);
// After md_motion_measure: removes the momentum along some axes, and perhaps the angular momentum.
MdStatus md_motion_stop(MdSim *sim, uint32_t group, MdMotion *motion, int axes, bool angular);

#endif

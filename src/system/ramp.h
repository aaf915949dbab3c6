#ifndef MD_SYSTEM_RAMP_H
#define MD_SYSTEM_RAMP_H

#include "kernel/ramp.h"
#include "system/sim.h"

// Takes one of `components`, two values, an axis and two coordinates.
MdStatus md_ramp_arg(const MdSim *sim, MdArgs *args, const char *components, MdRamp *ramp);
void md_ramp_scale(MdRamp *ramp, const double unit[3]);

#endif

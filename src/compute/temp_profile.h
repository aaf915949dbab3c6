// What compute temp/profile shares with temp/chunk: the mean velocity of each bin as a bias.
#ifndef MD_COMPUTE_TEMP_PROFILE_H
#define MD_COMPUTE_TEMP_PROFILE_H

#include "compute/thermometer.h"
#include "kernel/op/profile.h"

// Gives the profile the thermometer's bias, and new room for the sums of its bins.
MdStatus md_profile_allocate(MdSim *sim, MdThermometer *thermometer, MdProfile *profile);
MdStatus md_profile_plan_bias(MdSim *sim, uint32_t group, MdProfile *profile);

#endif

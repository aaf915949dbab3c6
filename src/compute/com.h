#ifndef MD_COMPUTE_COM_H
#define MD_COMPUTE_COM_H

#include "compute/compute.h"

enum { MD_COM_VALUES = 4 };

// Plans to leave the group's centre of mass, from unwrapped positions, and then its mass in device memory.
MdStatus md_com_plan(MdSim *sim, uint32_t group, double *values);

#endif

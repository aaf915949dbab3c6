#ifndef MD_RUN_RUN_H
#define MD_RUN_RUN_H

#include "system/sim.h"

// Readies the pair style, fixes and computes, and builds the lists. sim->run says which steps are to come.
MdStatus md_run_prepare(MdSim *sim);
// Molecular dynamics up to step `last`, with ramps from `start` to `stop`.
MdStatus md_run_dynamics(MdSim *sim, int64_t last, int64_t start, int64_t stop);

#endif

#ifndef MD_RUN_RUN_H
#define MD_RUN_RUN_H

#include "system/sim.h"

// Readies the pair style, fixes and computes, and builds the lists. sim->run says which steps are to come.
MdStatus md_run_prepare(MdSim *sim);
// The same, and then the first forces with the set-up of the fixes.
MdStatus md_run_set_up(MdSim *sim);
// Molecular dynamics from the current step. The request gives last, start, stop, continues and brief.
MdStatus md_run_dynamics(MdSim *sim, MdRunState request);

#endif

// Warnings about set-ups that are nearly always mistakes. Each text appears once in a simulation, however many runs
// there are. A dry pass gives those that hold whatever the other atoms are.
#ifndef MD_RUN_WARNINGS_H
#define MD_RUN_WARNINGS_H

#include "system/sim.h"

// About the pair style, the computes and the thermo line, once they and the fixes are ready for any kind of run.
MdStatus md_warn_about_settings(MdSim *sim);
// Collective. About the fixes of a run of dynamics, after md_run_prepare. It waits for the device only if several fixes
// integrate.
MdStatus md_warn_about_dynamics(MdSim *sim);

#endif

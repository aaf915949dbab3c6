// What is printed after a run.
#ifndef MD_RUN_SUMMARY_H
#define MD_RUN_SUMMARY_H

#include "system/sim.h"

// Collective. `seconds` is the loop time on this rank.
MdStatus md_summary_print(MdSim *sim, double seconds);

#endif

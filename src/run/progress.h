// The speed and the time left, in one line on standard error if that is a terminal.
#ifndef MD_RUN_PROGRESS_H
#define MD_RUN_PROGRESS_H

#include "system/sim.h"

// When the line is first due, on the scale of md_clock; never if there is no terminal.
double md_progress_start(const MdSim *sim);
// After each step.
void md_progress_show(const MdSim *sim, double *due);

#endif

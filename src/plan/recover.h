// The planner after a failure.
#ifndef MD_PLAN_RECOVER_H
#define MD_PLAN_RECOVER_H

#include "system/sim.h"

// Collective. Waits for the device, clears its fault and empties the queue. The atoms are then as the last work that
// has run left them, which may be in the middle of a step. With `in_run`, sim->step becomes the earliest step at which
// a rank has stopped. *dropped tells whether any rank has planned work that will not run.
MdStatus md_plan_recover(MdSim *sim, bool in_run, bool *dropped);

#endif

// Making a simulation usable again after a command has failed.
#ifndef MD_RUN_RECOVER_H
#define MD_RUN_RECOVER_H

#include "system/sim.h"

// Collective, once the ranks have agreed on the failure and resumed. It ends any run at the step that it has reached.
// If the system cannot be trusted it sets sim->incomplete; it fails only if not even `clear` would help.
MdStatus md_simulation_recover(MdSim *sim);

#endif

// Making and unmaking a simulation with the parts of all layers.
#ifndef MD_RUN_SIMULATION_H
#define MD_RUN_SIMULATION_H

#include "system/sim.h"

// LAMMPS's defaults. After a failure, md_simulation_stop is still due.
MdStatus md_simulation_start(MdSim *sim, MdBackend *backend);
void md_simulation_stop(MdSim *sim);

#endif

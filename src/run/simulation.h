// Making and unmaking a simulation with the parts of all layers.
#ifndef MD_RUN_SIMULATION_H
#define MD_RUN_SIMULATION_H

#include "system/sim.h"

// LAMMPS's defaults, for a zeroed or stopped simulation that has what its instance lends it, but for the back end.
// After a failure, md_simulation_stop is still due.
MdStatus md_simulation_start(MdSim *sim, MdBackend *backend);
// Before md_simulation_stop, which would close the files too but can report no lost write.
MdStatus md_simulation_close_files(MdSim *sim);
void md_simulation_stop(MdSim *sim);

#endif

// The thermo table.
#ifndef MD_IO_THERMO_H
#define MD_IO_THERMO_H

#include "base/args.h"
#include "system/sim.h"

MdStatus md_thermo_new(MdSim *sim);
MdStatus md_thermo_every(MdSim *sim, MdArgs *args);
MdStatus md_thermo_style(MdSim *sim, MdArgs *args);
MdStatus md_thermo_modify(MdSim *sim, MdArgs *args);

#endif

// What barostats and thermo need to know of a compute pressure.
#ifndef MD_COMPUTE_PRESSURE_H
#define MD_COMPUTE_PRESSURE_H

#include "compute/thermometer.h"

// As md_compute_need, but it must be a pressure.
MdStatus md_pressure_need(const MdSim *sim, const char *id, const char *user, MdCompute **pressure);
// Plans what the compute would give if its temperature had this reading.
MdStatus md_pressure_plan(MdSim *sim, const MdCompute *compute, const MdReading *reading, double *scalar,
                          double *tensor);
// The ID of the temperature that gives the kinetic part; NULL if it has none.
const char *md_pressure_temperature(const MdCompute *pressure);
// Does nothing to a pressure without a kinetic part.
MdStatus md_pressure_set_temperature(MdCompute *pressure, const char *id);

#endif

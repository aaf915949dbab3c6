// What is printed after a run, in LAMMPS's shape and then with the use of the device.
#ifndef MD_RUN_SUMMARY_H
#define MD_RUN_SUMMARY_H

#include "system/sim.h"

// All collective. `seconds` is the loop time on this rank. Each also enters the run in the report.
MdStatus md_summary_print(MdSim *sim, double seconds);
// For `post no`: the loop time alone.
MdStatus md_summary_print_brief(MdSim *sim, double seconds);
// With the minimiser's own lines in place of the performance line.
MdStatus md_summary_print_minimization(MdSim *sim, double seconds, const char *lines);

// The last line of the log.
void md_summary_wall_time(const MdSim *sim, double seconds);

#endif

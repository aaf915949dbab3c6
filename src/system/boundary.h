// The kinds of the box's faces, and what makes a box valid.
#ifndef MD_SYSTEM_BOUNDARY_H
#define MD_SYSTEM_BOUNDARY_H

#include "system/sim.h"

// Takes three words such as p, f or fs.
MdStatus md_boundary_arg(MdSim *sim, MdArgs *args);
// Fails if sim->box does not suit its dimension.
MdStatus md_box_check(const MdSim *sim, const char *user);
// One line of the log: `title`, then the shape and the corners.
void md_box_log(const MdBox *box, const char *title);

#endif

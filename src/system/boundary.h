// The kinds of the box's faces, and what makes a box valid.
#ifndef MD_SYSTEM_BOUNDARY_H
#define MD_SYSTEM_BOUNDARY_H

#include "system/sim.h"

// Takes three words such as p, f or fs.
MdStatus md_boundary_arg(MdSim *sim, MdArgs *args);
// Takes the bounds of sim->box as those that a script gave: m faces keep them as their least, and s faces get a margin.
MdStatus md_boundary_apply(MdSim *sim);
// Fails if sim->box does not suit its dimension.
MdStatus md_box_check(const MdSim *sim, const char *user);
// As md_box_fraction, but rounded as in LAMMPS's set-up commands.
void md_box_rounded_fraction(const MdBox *box, const double x[3], double s[3]);
// In a tilted box, LAMMPS takes positions to fractions and back whenever it wraps atoms or finds their owners. This
// does the same to the host copy, for `loop geom`, `type/fraction` and `displace_atoms random` hash the bits.
void md_box_round_atoms(const MdView *host, bool wraps);
// One line of the log: `title`, then the shape and the corners.
void md_box_log(MdLog *log, const MdBox *box, const char *title);

#endif

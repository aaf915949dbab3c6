// fix box/relax, as the minimisers see it: up to six more coordinates, with an energy and forces of their own.
// They are the lengths x, y, z and the tilts xy, xz, yz, each divided by a length of the reference box. An isotropic
// box has one, in the first place. Coordinates that are not free have no force.
#ifndef MD_FIX_BOX_RELAX_H
#define MD_FIX_BOX_RELAX_H

#include "fix/box_control.h"

typedef struct MdBoxRelax MdBoxRelax;

static inline double md_box_dot(const double a[MD_BOX_PARTS], const double b[MD_BOX_PARTS]) {
    return md_dot(a, b) + md_dot(a + 3, b + 3);
}

// Gives NULL if there is none.
MdStatus md_box_relax_find(const MdSim *sim, MdBoxRelax **relax);
int md_box_relax_freedoms(const MdBoxRelax *relax);

// Collective, after the forces have been planned. It waits for the device.
MdStatus md_box_relax_evaluate(MdSim *sim, MdBoxRelax *relax, double *energy, double force[MD_BOX_PARTS]);
// The largest multiple of a direction that vmax allows.
double md_box_relax_reach(const MdBoxRelax *relax, const double direction[MD_BOX_PARTS]);
// Makes *box what `start` becomes after alpha * direction, and says which group of atoms follows it.
MdStatus md_box_relax_move(const MdBoxRelax *relax, double alpha, const double direction[MD_BOX_PARTS], MdBox *start,
                           MdBox *box, uint32_t *dilate);
// After an iteration. Tells whether nreset has made the present box the reference, which changes energy and forces.
bool md_box_relax_renew(const MdSim *sim, MdBoxRelax *relax);

#endif

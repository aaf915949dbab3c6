// Motion that the script prescribes (fix move). An atom's place is its origin, turned about an axis and then displaced.
#ifndef MD_KERNEL_OP_MOVE_H
#define MD_KERNEL_OP_MOVE_H

#include "kernel/op/verlet.h"
#include "kernel/operand.h"

// The columns of the field of origins: an unwrapped position, and 1 if the atom has one.
enum { MD_HAS_ORIGIN = 3, MD_MOVE_COLUMNS };

typedef struct {
    double point[3], axis[3]; // the axis has length 1
    double cosine, sine;      // of the angle so far
    double rate;              // in radians; 0 for no rotation
} MdRotation;

// Turns x forwards or, with a `sense` of -1, backwards. Gives its velocity there.
MD_INLINE void md_turn(const MdRotation *turn, double sense, double x[3], double v[3]) {
    double arm[3], across[3];
    for (int d = 0; d < 3; d++)
        arm[d] = x[d] - turn->point[d];
    double along = md_dot(arm, turn->axis);
    md_cross(turn->axis, arm, across);
    for (int d = 0; d < 3; d++) {
        arm[d] = (arm[d] - along * turn->axis[d]) * turn->cosine + across[d] * sense * turn->sine;
        x[d] = turn->point[d] + along * turn->axis[d] + arm[d];
    }
    md_cross(turn->axis, arm, across);
    for (int d = 0; d < 3; d++)
        v[d] = turn->rate * across[d];
}

typedef struct {
    MdVerlet verlet;
    MdRotation turn;
    MdOperand displacement[3], velocity[3];
    int placed, driven; // a bit for each axis that has a displacement, or a velocity. The others obey the forces
    int origins;
} MdMove;

MD_ATOM_OP(move, MdMove, MD_READ_F | MD_WRITE_V | MD_WRITE_X, MD_READS_BOX, MD_READS_OPERANDS(p->displacement, 3),
           MD_READS_OPERANDS(p->velocity, 3)) {
    double place[3], spin[3] = {0, 0, 0}, shift[3] = {0, 0, 0}, step[3], nearest[3];
    md_get3(s, p->origins, a->i, place);
    if (p->turn.rate != 0)
        md_turn(&p->turn, 1, place, spin);
    // In a tilted box a period along one axis also shifts the others, which may not be prescribed.
    if (s->box->triclinic)
        md_unwrap(s, a->i, shift, shift);
    for (int d = 0; d < 3; d++) {
        if (p->driven >> d & 1)
            a->v[d] = spin[d] + md_operand(&p->velocity[d], s, a->i);
        else if (!(p->placed >> d & 1))
            a->v[d] += p->verlet.half_kick * md_inverse_mass(s, a->i, a->type) * a->f[d];
        place[d] = p->placed >> d & 1 ? place[d] + md_operand(&p->displacement[d], s, a->i) - shift[d]
                                      : a->x[d] + p->verlet.dt * a->v[d];
        nearest[d] = step[d] = place[d] - a->x[d];
    }
    md_box_nearest_image(s->box, nearest);
    for (int d = 0; d < 3; d++)
        a->x[d] = place[d] - (step[d] - nearest[d]);
}

typedef struct {
    MdVerlet verlet;
    int axes; // a bit for each
} MdKickAlong;

MD_ATOM_OP(kick_along, MdKickAlong, MD_READ_F | MD_WRITE_V) {
    for (int d = 0; d < 3; d++)
        if (p->axes >> d & 1)
            a->v[d] += p->verlet.half_kick * md_inverse_mass(s, a->i, a->type) * a->f[d];
}

typedef struct {
    MdRotation turn;
    double displacement[3];
    int origins;
    uint32_t group;
    const char *refusal; // if not NULL, the fault for an atom that has no origin
} MdFindOrigins;

// An atom of the group that has no origin gets the one from which this motion has brought it to where it is.
MD_MAP_OP(find_origins, MdFindOrigins) {
    double x[3], spin[3], *has_origin = md_reals(s, p->origins, MD_HAS_ORIGIN) + i;
    if (*has_origin != 0 || !(md_masks(s)[i] & p->group))
        return;
    if (p->refusal) {
        md_fault(s, p->refusal, md_ids(s)[i]);
        return;
    }
    md_get3(s, MD_X, i, x);
    md_unwrap(s, i, x, x);
    for (int d = 0; d < 3; d++)
        x[d] -= p->displacement[d];
    if (p->turn.sine != 0)
        md_turn(&p->turn, -1, x, spin);
    md_set3(s, p->origins, i, x);
    *has_origin = 1;
}

#endif

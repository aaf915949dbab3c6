// Changing the box during a run, and taking the atoms along.
#ifndef MD_KERNEL_OP_RESHAPE_H
#define MD_KERNEL_OP_RESHAPE_H

#include "kernel/affine.h"
#include "kernel/op.h"

// The six parts of a box's shape, in the order of a pressure tensor: lx, ly, lz, xy, xz, yz.
enum { MD_BOX_PARTS = 6, MD_BOX_LENGTHS = 7, MD_BOX_TILTS = 7 << 3 };

// The axis along which a part is measured.
MD_INLINE int md_part_axis(int part) {
    return part < 3 ? part : part == 3 + MD_YZ;
}

// The edge that a part belongs to.
MD_INLINE int md_part_edge(int part) {
    return part < 3 ? part : part == 3 + MD_XY ? 1 : 2;
}

typedef struct {
    const MdAffine *map;
} MdFollowBox;

MD_ATOM_OP(follow_box, MdFollowBox, MD_WRITE_X, MD_READS(p->map)) {
    md_affine_apply(p->map, a->x);
}

MD_INLINE void md_box_dilate(MdBox *box, int d, double about, double factor) {
    box->lo[d] = (box->lo[d] - about) * factor + about;
    box->hi[d] = (box->hi[d] - about) * factor + about;
}

// ---- Flips. Adding one edge to another gives the same periodic system in a box of another shape.

typedef struct {
    int added[3]; // for each tilt: how many periods it has gained
} MdFlip;

// Flips each tilt that is more than `beyond` of its period. False if there is none.
MD_INLINE bool md_box_flip(MdBox *box, double beyond, MdFlip *flip) {
    for (int t = MD_YZ; t >= MD_XY; t--) {
        int axis = md_part_axis(3 + t);
        double period = md_box_length(box, axis), lean = box->tilt[t] * (1 / period);
        flip->added[t] = box->periodic[axis] ? (lean < -beyond) - (lean > beyond) : 0;
        box->tilt[t] += flip->added[t] * period;
        if (t == MD_YZ)
            box->tilt[MD_XZ] += flip->added[t] * box->tilt[MD_XY];
    }
    return flip->added[MD_XY] || flip->added[MD_XZ] || flip->added[MD_YZ];
}

// Counts an atom's images in the flipped box, and brings it inside.
MD_MAP_OP(follow_flip, MdFlip) {
    double x[3], fraction[3];
    int image[3], periods[3];
    md_get3(s, MD_X, i, x);
    md_box_fraction(s->box, x, fraction);
    for (int d = 0; d < 3; d++) {
        image[d] = md_ints(s, MD_IMAGE, d)[i];
        periods[d] = s->box->periodic[d] && fabs(fraction[d]) < 4 ? -(int)floor(fraction[d]) : 0;
    }
    image[1] -= p->added[MD_YZ] * image[2];
    image[0] -= p->added[MD_XY] * image[1] + p->added[MD_XZ] * image[2];
    md_box_shift(s->box, periods, x, image);
    md_set3(s, MD_X, i, x);
    for (int d = 0; d < 3; d++)
        md_ints(s, MD_IMAGE, d)[i] = image[d];
}

// ---- fix deform

// Of all tilts that differ from `target` by whole periods, the one that leans most nearly as `lean`.
// It rounds as LAMMPS does, since scripts often reach a lean of exactly 1/2, where the last bit decides the flip.
MD_INLINE double md_nearest_tilt(double target, double period, double lean) {
    double above = target - ceil(target / period - lean) * period;
    if (above / period - lean < 0)
        above += period;
    return fabs(above / period - 1 - lean) < fabs(above / period - lean) ? above - period : above;
}

typedef struct {
    unsigned parts;
    double lo[3], hi[3], tilt[3];
} MdShapeTarget;

MD_INLINE MdBox md_box_deformed(const MdBox *box, const MdShapeTarget *target) {
    MdBox next = *box;
    for (int d = 0; d < 3; d++)
        if (target->parts >> d & 1) {
            next.lo[d] = target->lo[d];
            next.hi[d] = target->hi[d];
        }
    for (int t = 0; t < 3; t++) {
        int axis = md_part_axis(3 + t);
        double lean = box->tilt[t] / md_box_length(box, axis);
        if (target->parts >> (3 + t) & 1)
            next.tilt[t] = md_nearest_tilt(target->tilt[t], md_box_length(&next, axis), lean);
    }
    return next;
}

typedef struct {
    MdShapeTarget target;
    double rate[MD_BOX_RATES], *kept_rate; // as in MdWrapRule
    MdAffine *map;
} MdDeform;

MD_SCALAR_OP(deform, MdDeform, MD_WRITES_BOX, MD_WRITES(p->map), MD_WRITES_MANY(p->kept_rate, MD_BOX_RATES)) {
    MdBox old = s->box[0], now = md_box_deformed(&old, &p->target);
    *p->map = md_affine_between(&old, &now);
    s->box[0] = now;
    for (int k = 0; k < MD_BOX_RATES; k++)
        p->kept_rate[k] = p->rate[k];
}

#endif

// The method of planes. The pressure on a plane is the force that the atoms below it exert on those above, plus the
// momentum that atoms carry across it in a unit of time, divided by its area.
#ifndef MD_KERNEL_OP_PLANES_H
#define MD_KERNEL_OP_PLANES_H

#include "kernel/op/local_pairs.h"

enum { MD_ACROSS_KINETIC, MD_ACROSS_PAIRS, MD_ACROSS_BONDED, MD_ACROSS_PARTS = MD_ACROSS_BONDED + MD_BONDED_KINDS };
enum { MD_PLANE_SUMS = 3 * MD_ACROSS_PARTS, MD_PLANE_VECTORS = 16 };

typedef struct {
    uint32_t group;
    int axis, count;
    double first, spacing;
    double dt, ftm2v, nktv2p;
    double *sums;  // for each plane, a force for each part
    double *table; // for each plane, its position and the vectors
    int vectors;
    uint8_t parts[MD_PLANE_VECTORS]; // a bit for each that the vector adds up
} MdPlanes;

// Adds factor * f to the planes that lie between two positions, themselves or as a periodic image.
MD_INLINE void md_add_across(const MdPlanes *p, const MdBox *box, double a, double b, int part, double factor,
                             const double f[3]) {
    double low = fmin(a, b), high = fmax(a, b), length = md_box_length(box, p->axis);
    for (int image = -box->periodic[p->axis]; image <= box->periodic[p->axis]; image++) {
        double nearest = fmin(fmax((low - image * length - p->first) / p->spacing, 0.0), (double)p->count);
        for (int k = (int)nearest; k < p->count; k++) {
            double position = p->first + k * p->spacing + image * length;
            if (!(position < high))
                break;
            for (int d = 0; d < 3 && position > low; d++)
                md_table_add(p->sums + k * MD_PLANE_SUMS + 3 * part + d, factor * f[d]);
        }
    }
}

// Those that have crossed in the last step, which velocity Verlet undoes.
MD_MAP_OP(atoms_across, MdPlanes) {
    if (!(md_masks(s)[i] & p->group))
        return;
    double mass = md_mass(s, i, md_types(s)[i]), v[3], x = md_reals(s, MD_X, p->axis)[i];
    for (int d = 0; d < 3; d++)
        v[d] = md_reals(s, MD_V, d)[i] - 0.5 * p->dt * p->ftm2v / mass * md_reals(s, MD_F, d)[i];
    double moved = p->dt * md_component(v, p->axis);
    md_add_across(p, s->box, x, x - moved, MD_ACROSS_KINETIC, copysign(mass / (p->dt * p->ftm2v), moved), v);
}

typedef struct {
    MdPlanes planes;
    MdNearby nearby;
    MdWeightedSweep sweep;
} MdPairsAcross;

// The upper atom takes a pair, which counts if either is in the group.
MD_MAP_OP(pairs_across, MdPairsAcross) {
    int axis = p->planes.axis;
    double own = md_reals(s, MD_X, axis)[i];
    MD_FOR_NEARBY (w, &p->nearby, s, i, 0) {
        double periods = axis == 0 ? w.span.shift[0] : axis == 1 ? w.span.shift[1] : w.span.shift[2];
        double other = md_reals(s, MD_X, axis)[w.j] + periods * md_box_length(s->box, axis);
        if (own <= other || !((md_masks(s)[i] | md_masks(s)[w.j]) & p->planes.group))
            continue;
        double energy = 0, force = 0;
        md_local_pair_forces(&p->nearby.rule, &p->sweep, 1, s, &w, &energy, &force);
        md_add_across(&p->planes, s->box, own, other, MD_ACROSS_PAIRS, force, w.d);
    }
}

typedef struct {
    MdPlanes planes;
    MdLocalValues local;
} MdBondedAcross;

// The force on the far end of a bond, or of each arm of an angle, passes through the planes that this crosses.
MD_MAP_OP(bonded_across, MdBondedAcross) {
    int kind = p->local.kind, axis = p->planes.axis;
    double own = md_reals(s, MD_X, axis)[i];
    for (int slot = 0; slot < p->local.slots && md_masks(s)[i] & p->planes.group; slot++) {
        int end[2] = {0, 0}, code = md_local_code(&p->local, s, i, slot, end);
        if (!code || code & MD_CODE_OFF)
            continue;
        const MdBondedCoeffs *coeffs = p->local.coeffs + (code >> MD_CODE_TYPE_SHIFT);
        for (int k = 0; k <= kind; k++) {
            double a[3], b[3], f[3]; // the arms from this end and from the other to atom i
            md_local_arm(s, i, end[k], a);
            md_local_arm(s, i, end[kind - k], b);
            double a2 = md_dot(a, a), ab = sqrt(a2 * md_dot(b, b)), cosine = fmin(fmax(md_dot(a, b) / ab, -1.0), 1.0);
            double force = kind == MD_BONDS ? md_any_bond(coeffs, a2).force : md_any_angle(coeffs, cosine).force;
            for (int d = 0; d < 3; d++)
                f[d] = kind == MD_BONDS ? -force * a[d] : force * (cosine * a[d] / a2 - b[d] / ab);
            double rise = -md_component(a, axis);
            md_add_across(&p->planes, s->box, own, own + rise, MD_ACROSS_BONDED + kind, copysign(1.0, rise), f);
        }
    }
}

// For each plane.
MD_MAP_OP(plane_table, MdPlanes) {
    double *row = p->table + (int64_t)i * (1 + 3 * p->vectors);
    double per_area = p->nktv2p * md_box_length(s->box, p->axis) / md_box_volume(s->box);
    row[0] = p->first + i * p->spacing;
    for (int k = 0; k < 3 * p->vectors; k++) {
        double force = 0;
        for (int part = 0; part < MD_ACROSS_PARTS; part++)
            force += p->parts[k / 3] >> part & 1 ? p->sums[i * MD_PLANE_SUMS + 3 * part + k % 3] : 0;
        row[1 + k] = per_area * force;
    }
}

#endif

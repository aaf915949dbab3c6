// How atoms spread and move: centre of mass, gyration, displacements and the velocity autocorrelation.
#ifndef MD_KERNEL_OP_DIFFUSION_H
#define MD_KERNEL_OP_DIFFUSION_H

#include "kernel/op/temperature.h"

// Divides `count` sums by the weight that follows them; without any weight they become 0.
typedef struct {
    double *values;
    int count;
} MdWeightedSums;

MD_SCALAR_OP(divide_by_weight, MdWeightedSums, MD_WRITES_MANY(p->values, p->count + 1)) {
    double weight = p->values[p->count];
    for (int k = 0; k < p->count; k++)
        p->values[k] = weight > 0 ? p->values[k] / weight : 0;
}

typedef struct {
    const double *centre; // NULL for the origin
} MdCentre;

MD_INLINE void md_from_centre(const MdCentre *about, const MdView *s, const MdAtom *a, double r[3]) {
    md_unwrap(s, a->i, a->x, r);
    for (int d = 0; d < 3 && about->centre; d++)
        r[d] -= about->centre[d];
}

MD_ATOM_OP(first_moment, MdCentre, MD_READ_X | MD_SUMS, MD_READS_MANY(p->centre, 3), MD_READS_BOX) {
    double r[3];
    md_from_centre(p, s, a, r);
    for (int d = 0; d < 3; d++)
        sum[d] += md_mass(s, a->i, a->type) * r[d];
    sum[3] += md_mass(s, a->i, a->type);
}

MD_ATOM_OP(second_moment, MdCentre, MD_READ_X | MD_SUMS, MD_READS_MANY(p->centre, 3), MD_READS_BOX) {
    double r[3];
    md_from_centre(p, s, a, r);
    md_add_kinetic(md_mass(s, a->i, a->type), r, sum);
    sum[6] += md_mass(s, a->i, a->type);
}

typedef struct {
    double *radius;
    const double *tensor;
} MdGyration;

MD_SCALAR_OP(gyration_radius, MdGyration, MD_WRITES(p->radius), MD_READS_MANY(p->tensor, 3)) {
    *p->radius = sqrt(p->tensor[0] + p->tensor[1] + p->tensor[2]);
}

// An origin is a field with a vector for each atom and, in a fourth column, whether that has been stored.
enum { MD_ORIGIN_COLUMNS = 4 };

typedef struct {
    MdCentre about;
    int origin;
    uint32_t group;
    bool velocity; // or else the unwrapped position
} MdKeepOrigin;

// For the atoms that have none yet.
MD_MAP_OP(keep_origin, MdKeepOrigin) {
    if (md_reals(s, p->origin, 3)[i] != 0)
        return;
    MdAtom a;
    double r[3] = {0, 0, 0};
    a.i = i;
    md_get3(s, MD_X, i, a.x);
    if (md_masks(s)[i] & p->group && p->velocity)
        md_get3(s, MD_V, i, r);
    else if (md_masks(s)[i] & p->group)
        md_from_centre(&p->about, s, &a, r);
    md_set3(s, p->origin, i, r);
    md_reals(s, p->origin, 3)[i] = 1;
}

typedef struct {
    MdCentre about;
    int origin;
    double weight; // of the present position in a running mean that becomes the origin; usually 0
} MdSquaredDisplacement;

MD_ATOM_OP(squared_displacement, MdSquaredDisplacement, MD_READ_X | MD_SUMS | MD_ADDS_UP,
           MD_READS_MANY(p->about.centre, 3), MD_READS_BOX) {
    double r[3];
    md_from_centre(&p->about, s, a, r);
    for (int d = 0; d < 3; d++) {
        double *origin = md_reals(s, p->origin, d) + a->i;
        if (p->weight != 0)
            *origin += p->weight * (r[d] - *origin);
        sum[d] += (r[d] - *origin) * (r[d] - *origin);
        sum[3] += (r[d] - *origin) * (r[d] - *origin);
    }
    sum[4] += 1;
}

MD_ATOM_OP(displacement_moments, MdSquaredDisplacement, MD_READ_X | MD_SUMS, MD_READS_MANY(p->about.centre, 3),
           MD_READS_BOX) {
    double r[3];
    md_from_centre(&p->about, s, a, r);
    for (int d = 0; d < 3; d++)
        r[d] -= md_reals(s, p->origin, d)[a->i];
    sum[0] += md_dot(r, r);
    sum[1] += md_dot(r, r) * md_dot(r, r);
    sum[2] += 1;
}

// From the means of r^2 and r^4. It is 0 for Gaussian displacements, and for none.
MD_INLINE double md_non_gaussian(int dimension, double square, double fourth) {
    return square > 0 ? dimension * fourth / ((dimension + 2) * square * square) - 1 : 0;
}

// The parameter takes the place of the weight. LAMMPS has the formula of three dimensions also in two.
MD_SCALAR_OP(non_gaussian, MdWeightedSums, MD_WRITES_MANY(p->values, 3)) {
    p->values[2] = md_non_gaussian(3, p->values[0], p->values[1]);
}

typedef struct {
    int origin, out;
    uint32_t group;
} MdFromOrigin;

MD_ATOM_OP(velocity_correlation, MdFromOrigin, MD_READ_V | MD_SUMS) {
    for (int d = 0; d < 3; d++) {
        double product = a->v[d] * md_reals(s, p->origin, d)[a->i];
        sum[d] += product;
        sum[3] += product;
    }
    sum[4] += 1;
}

MD_MAP_OP(displacement, MdFromOrigin) {
    double x[3], r[3];
    md_get3(s, MD_X, i, x);
    md_unwrap(s, i, x, r);
    for (int d = 0; d < 3; d++)
        r[d] = md_masks(s)[i] & p->group ? r[d] - md_reals(s, p->origin, d)[i] : 0;
    md_set3(s, p->out, i, r);
    md_reals(s, p->out, 3)[i] = sqrt(md_dot(r, r));
}

#endif

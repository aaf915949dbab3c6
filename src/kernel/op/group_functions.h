// The group and region functions of formulas, such as xcm(group,x,region).
#ifndef MD_KERNEL_OP_GROUP_FUNCTIONS_H
#define MD_KERNEL_OP_GROUP_FUNCTIONS_H

#include "kernel/op.h"
#include "kernel/region.h"

// Each is also the place of its first sum. Those from MD_GROUP_INERTIA on are about the centre of mass.
typedef enum {
    MD_GROUP_COUNT = 0,
    MD_GROUP_MASS = 1,
    MD_GROUP_XCM = 2,
    MD_GROUP_VCM = 5,
    MD_GROUP_FCM = 8,
    MD_GROUP_KE = 11,
    MD_GROUP_INERTIA = 12, // xx yy zz xy yz xz
    MD_GROUP_ANGMOM = 18,
    MD_GROUP_TORQUE = 21,
    MD_GROUP_SUMS = 24,
    // These have no sums of their own.
    MD_GROUP_GYRATION,
    MD_GROUP_OMEGA,
    MD_GROUP_BOUND // xmin xmax ymin ymax zmin zmax
} MdGroupQuantity;

typedef struct {
    uint32_t group;
    MdRegionTest region;
    double *sums; // MD_GROUP_SUMS, then the result
    int quantity, component;
    int field;
    double mvv2e;
} MdGroupFunction;

// Whether atom i counts. Leaves its position in x.
MD_INLINE bool md_group_function_selects(const MdGroupFunction *p, const MdView *s, int i, double x[3]) {
    md_get3(s, MD_X, i, x);
    return md_masks(s)[i] & p->group && md_in_region(&p->region, x);
}

MD_MAP_OP(group_mask, MdGroupFunction) {
    double x[3];
    md_reals(s, p->field, 0)[i] = md_group_function_selects(p, s, i, x);
}

MD_MAP_OP(group_charge, MdGroupFunction) {
    double x[3];
    if (md_group_function_selects(p, s, i, x))
        sum[0] += md_reals(s, p->field, 0)[i];
}

MD_MAP_OP(group_totals, MdGroupFunction) {
    double x[3], unwrapped[3], mass = s->mass[md_types(s)[i]];
    if (!md_group_function_selects(p, s, i, x))
        return;
    md_unwrap(s, i, x, unwrapped);
    sum[MD_GROUP_COUNT] += 1;
    sum[MD_GROUP_MASS] += mass;
    for (int d = 0; d < 3; d++) {
        double v = md_reals(s, MD_V, d)[i];
        sum[MD_GROUP_XCM + d] += mass * unwrapped[d];
        sum[MD_GROUP_VCM + d] += mass * v;
        sum[MD_GROUP_FCM + d] += md_reals(s, MD_F, d)[i];
        sum[MD_GROUP_KE] += 0.5 * p->mvv2e * mass * v * v;
    }
}

MD_INLINE double md_per_group_mass(const double *sums, double amount) {
    return sums[MD_GROUP_MASS] > 0 ? amount / sums[MD_GROUP_MASS] : 0;
}

MD_MAP_OP(group_moments, MdGroupFunction) {
    double x[3], r[3], v[3], f[3], mass = s->mass[md_types(s)[i]];
    if (!md_group_function_selects(p, s, i, x))
        return;
    md_unwrap(s, i, x, r);
    md_get3(s, MD_V, i, v);
    md_get3(s, MD_F, i, f);
    for (int d = 0; d < 3; d++)
        r[d] -= md_per_group_mass(p->sums, p->sums[MD_GROUP_XCM + d]);
    for (int d = 0; d < 3; d++) {
        int a = (d + 1) % 3, b = (d + 2) % 3;
        sum[d] += mass * (r[a] * r[a] + r[b] * r[b]);
        sum[3 + d] -= mass * r[d] * r[a];
        sum[MD_GROUP_ANGMOM - MD_GROUP_INERTIA + d] += mass * (r[a] * v[b] - r[b] * v[a]);
        sum[MD_GROUP_TORQUE - MD_GROUP_INERTIA + d] += r[a] * f[b] - r[b] * f[a];
    }
}

// A maximum: of minus the coordinate for a lower bound.
MD_MAP_OP(group_bound, MdGroupFunction) {
    double x[3];
    if (md_group_function_selects(p, s, i, x))
        sum[0] = fmax(sum[0], (p->component % 2 ? 1 : -1) * md_reals(s, MD_X, p->component / 2)[i]);
}

// Component d of the solution of I w = L, by cofactors. Atoms on a line have two equal moments and turn only across it.
MD_INLINE double md_group_omega(const double *inertia, const double *angmom, int d) {
    int a = (d + 1) % 3, b = (d + 2) % 3;
    double da = inertia[3 + d], ab = inertia[3 + a], bd = inertia[3 + b], trace = inertia[0] + inertia[1] + inertia[2];
    double own = inertia[a] * inertia[b] - ab * ab, to_a = ab * bd - da * inertia[b], to_b = da * ab - inertia[a] * bd;
    double determinant = inertia[d] * own + da * to_a + bd * to_b;
    if (determinant > 1e-12 * trace * trace * trace)
        return (own * angmom[d] + to_a * angmom[a] + to_b * angmom[b]) / determinant;
    return trace > 0 ? 2 * angmom[d] / trace : 0;
}

MD_INLINE double md_group_quantity(const double *sums, int quantity, int component) {
    const double *inertia = sums + MD_GROUP_INERTIA;
    switch (quantity) {
    case MD_GROUP_XCM:
    case MD_GROUP_VCM:
        return md_per_group_mass(sums, sums[quantity + component]);
    case MD_GROUP_GYRATION:
        return sqrt(md_per_group_mass(sums, 0.5 * (inertia[0] + inertia[1] + inertia[2])));
    case MD_GROUP_OMEGA:
        return md_group_omega(inertia, sums + MD_GROUP_ANGMOM, component);
    case MD_GROUP_BOUND: // LAMMPS's bounds of no atoms are 1e20 and -1e20
        return (component % 2 ? 1 : -1) * fmax(sums[0], -1e20);
    default:
        return sums[quantity + component];
    }
}

MD_SCALAR_OP(group_result, MdGroupFunction) {
    p->sums[MD_GROUP_SUMS] = md_group_quantity(p->sums, p->quantity, p->component);
}

#endif

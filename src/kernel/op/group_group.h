// The pair energy between two groups, and the force on the first.
#ifndef MD_KERNEL_OP_GROUP_GROUP_H
#define MD_KERNEL_OP_GROUP_GROUP_H

#include "kernel/nearby.h"
#include "kernel/op.h"
#include "kernel/pair.h"

// Defines md_one_pair_NAME_P: force / r and the energy in reduced units, or zeros beyond the cutoff.
#define MD_ONE_PAIR(name, real, P)                                                                                     \
    MD_INLINE double md_one_pair_##name##_##P(const MdPairTable *pair, int entry, double r2, double *energy) {         \
        MdCoeffs_##name##_##P c = md_coeffs_##name##_##P(pair->uniform);                                               \
        if (pair->coeffs)                                                                                              \
            c = ((const MdCoeffs_##name##_##P *)pair->coeffs)[entry];                                                  \
        real e = 0, force = 0;                                                                                         \
        if ((real)r2 < c.cutsq)                                                                                        \
            force = md_pair_##name##_##P(&c, (const real *)pair->table, (real)r2, &e);                                 \
        *energy = e;                                                                                                   \
        return force;                                                                                                  \
    }
#define MD_ONE_PAIRS(name) MD_ONE_PAIR(name, float, f) MD_ONE_PAIR(name, double, d)
MD_EACH_PAIR(MD_ONE_PAIRS)

typedef struct {
    MdNearby nearby;
    MdPairTable pair;
    uint32_t other;
    int molecules;      // a field with ghosts, or -1 to count all pairs
    bool same_molecule; // which of them count otherwise
    bool mixed;         // the precision of the coefficients
} MdGroupGroup;

#define MD_ONE_PAIR_CASE(name)                                                                                         \
    case MD_PAIR_##name:                                                                                               \
        return p->mixed ? md_one_pair_##name##_f(&p->pair, entry, r2, energy)                                          \
                        : md_one_pair_##name##_d(&p->pair, entry, r2, energy);

MD_INLINE double md_one_pair(const MdGroupGroup *p, int entry, double r2, double *energy) {
    switch (p->pair.formula) { MD_EACH_PAIR(MD_ONE_PAIR_CASE) }
    return 0;
}

// Sums the energy, then the force. A pair whose atoms are each in both groups is met twice.
MD_MAP_OP(group_group, MdGroupGroup) {
    uint32_t mask = md_masks(s)[i];
    if (!(mask & p->nearby.group))
        return;
    double per_area = 1 / (p->pair.length * p->pair.length);
    MD_FOR_NEARBY (w, &p->nearby, s, i, 0) {
        uint32_t other = md_masks(s)[w.j];
        if (!(other & p->other))
            continue;
        if (p->molecules >= 0 &&
            (md_reals(s, p->molecules, 0)[i] == md_reals(s, p->molecules, 0)[w.j]) != p->same_molecule)
            continue;
        int entry = (md_types(s)[i] - 1) * p->pair.types + md_types(s)[w.j] - 1;
        double energy = 0, force = md_one_pair(p, entry, w.r2 * per_area, &energy);
        sum[0] += (other & p->nearby.group && mask & p->other ? 0.5 : 1) * p->pair.energy * energy;
        for (int d = 0; d < 3; d++)
            sum[1 + d] += p->pair.energy * per_area * force * w.d[d];
    }
}

#endif

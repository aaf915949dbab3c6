// Measures of the surroundings of each atom: coordination and centrosymmetry.
#ifndef MD_KERNEL_OP_STRUCTURE_H
#define MD_KERNEL_OP_STRUCTURE_H

#include "kernel/nearby.h"
#include "kernel/op.h"

enum { MD_MOST_TYPE_RANGES = 64 };

typedef struct {
    MdNearby nearby;
    uint32_t partners; // a group
    int ranges;
    int first[MD_MOST_TYPE_RANGES], last[MD_MOST_TYPE_RANGES];
} MdCoordination;

MD_MAP_OP(coordination, MdCoordination) {
    if (!md_nearby_begin(&p->nearby, s, i))
        return;
    int count[MD_MOST_TYPE_RANGES];
    for (int k = 0; k < p->ranges; k++)
        count[k] = 0;
    MD_FOR_NEARBY (w, &p->nearby, s, i, 0)
        for (int k = 0, type = md_types(s)[w.j]; k < p->ranges && md_masks(s)[w.j] & p->partners; k++)
            count[k] += type >= p->first[k] && type <= p->last[k];
    for (int k = 0; k < p->ranges; k++)
        md_reals(s, p->nearby.out, k)[i] = count[k];
}

typedef struct {
    MdNearby nearby;
    int neighbours;
    bool axes;
} MdCentrosymmetry;

typedef struct {
    double square; // |d[j] + d[k]|^2
    int j, k;
} MdOpposites;

MD_INLINE void md_store_unit_vector(const MdView *s, int field, int column, int i, const double v[3]) {
    double length = sqrt(md_dot(v, v));
    for (int c = 0; c < 3; c++)
        md_reals(s, field, column + c)[i] = length > 0 ? v[c] / length : 0;
}

// The sum of the N/2 least |d[j] + d[k]|^2 among the N nearest (Kelchner, Plimpton and Hamilton, 1998). The axes are
// the lines through the two most opposite pairs, and their normal.
MD_MAP_OP(centrosymmetry, MdCentrosymmetry) {
    double d[MD_MOST_NEAREST][3], axis[3][3];
    if (!md_nearby_begin(&p->nearby, s, i) || !md_nearest(&p->nearby, s, i, p->neighbours, d))
        return;
    MdOpposites least[MD_MOST_NEAREST / 2 + 1];
    int half = p->neighbours / 2, kept = md_max(half, 2);
    for (int n = 0; n < kept; n++) {
        least[n].square = INFINITY;
        least[n].j = least[n].k = 0;
    }
    for (int j = 0; j < p->neighbours; j++)
        for (int k = j + 1; k < p->neighbours; k++) {
            double both[3] = {d[j][0] + d[k][0], d[j][1] + d[k][1], d[j][2] + d[k][2]};
            MdOpposites pair = {md_dot(both, both), j, k};
            int n = kept;
            for (; n > 0 && least[n - 1].square > pair.square; n--)
                least[n] = least[n - 1];
            least[n] = pair;
        }
    for (int n = 0; n < half; n++)
        md_reals(s, p->nearby.out, 0)[i] += least[n].square;
    if (!p->axes)
        return;
    for (int n = 0; n < 2; n++)
        for (int c = 0; c < 3; c++)
            axis[n][c] = d[least[n].j][c] - d[least[n].k][c];
    md_cross(axis[0], axis[1], axis[2]);
    for (int n = 0; n < 3; n++)
        md_store_unit_vector(s, p->nearby.out, 1 + 3 * n, i, axis[n]);
}

#endif

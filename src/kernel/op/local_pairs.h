// compute pair/local, and property/local for pairs. The atom with the lower ID has a pair's row, and is its first atom.
#ifndef MD_KERNEL_OP_LOCAL_PAIRS_H
#define MD_KERNEL_OP_LOCAL_PAIRS_H

#include "kernel/nearby.h"
#include "kernel/op/local.h"
#include "kernel/op/weighted.h"

typedef struct {
    MdLocalValues out;
    MdNearby nearby;
    const double *reach; // laid out as MdListRule.radius2, but not squared; NULL if all are the cutoff of `nearby`
    int radii;           // a field, if only atoms that touch count; else 0
    bool is_list;        // the pairs of the neighbour list: distances are those of the last rebuild
    const MdWeightedSweep *sweeps;
    int sweep_count;
} MdLocalPairs;

// Makes the walk start from the cell that its atom had at the last rebuild.
MD_INLINE void md_walk_as_built(const MdView *s, MdWalk *w) {
    double built[3], fraction[3];
    md_get3(s, MD_X_BUILT, w->i, built);
    md_box_fraction(s->box + 1, built, fraction);
    md_grid_cell(&s->grid, fraction, false, w->home);
    for (int d = 0; d < 3; d++)
        w->at[d] = w->home[d] - s->grid.reach[d];
}

// Turns its vector into that of the last rebuild, to the same image.
MD_INLINE void md_walk_measure_built(const MdView *s, MdWalk *w) {
    double change[3];
    for (int d = 0; d < 3; d++)
        change[d] = md_reals(s, MD_X_BUILT, d)[w->i] - md_reals(s, MD_X_BUILT, d)[w->j] - w->d[d];
    md_box_nearest_image(s->box + 1, change);
    for (int d = 0; d < 3; d++)
        w->d[d] += change[d];
    w->r2 = md_dot(w->d, w->d);
}

// An atom meets each of its own images from both sides.
MD_INLINE bool md_local_owns_pair(const MdView *s, const MdWalk *w) {
    const double *d = w->d;
    int64_t gap = md_ids(s)[w->j] - md_ids(s)[w->i];
    double noise = 1e-9 * (fabs(d[0]) + fabs(d[1]) + fabs(d[2]));
    return gap ? gap > 0 : (fabs(d[2]) > noise ? d[2] : fabs(d[1]) > noise ? d[1] : d[0]) < 0;
}

MD_INLINE bool md_local_is_pair(const MdLocalPairs *p, const MdView *s, const MdWalk *w) {
    double reach = p->nearby.cutoff;
    if (p->radii)
        reach = md_reals(s, p->radii, 0)[w->i] + md_reals(s, p->radii, 0)[w->j];
    else if (p->reach)
        reach = p->reach[(md_types(s)[w->i] - 1) * s->types + md_types(s)[w->j] - 1];
    return w->r2 < reach * reach && md_masks(s)[w->j] & p->out.group && md_nearby_sees(&p->nearby, s, w);
}

// Adds the energy of these sweeps, and their force divided by r.
MD_INLINE void md_local_pair_forces(const MdListRule *rule, const MdWeightedSweep *sweeps, int count, const MdView *s,
                                    const MdWalk *w, double *energy, double *force) {
    int distance = 0;
    for (int k = 1; k <= 3 && md_is_special_image(s->box, w->d); k++)
        distance = md_is_special(rule, s, w->i, w->j, rule->unlisted & 1U << k) ? k : distance;
    for (const MdWeightedSweep *term = sweeps; term < sweeps + count; term++) {
        double per_area = 1 / (term->sweep.length * term->sweep.length), unit = term->sweep.energy;
        if (term->weight[distance] == 0 || unit == 0)
            continue;
        MdPairResult pair = md_weighted_pair(term, s, w->i, w->j, w->r2 * per_area, NULL, distance);
        *energy += unit * (pair.energy[0] + pair.energy[MD_COULOMB]);
        *force += unit * per_area * pair.force;
    }
}

MD_INLINE void md_local_store_pair(const MdLocalPairs *p, const MdView *s, const MdWalk *w, int row) {
    double value[MD_LOCAL_QUANTITIES] = {(double)md_ids(s)[w->i], (double)md_ids(s)[w->j]}, force = 0;
    md_local_pair_forces(&p->nearby.rule, p->sweeps, p->sweep_count, s, w, value + MD_LOCAL_ENERGY, &force);
    value[MD_LOCAL_TYPE] = md_types(s)[w->i];
    value[MD_LOCAL_SECOND_TYPE] = md_types(s)[w->j];
    value[MD_LOCAL_SIZE] = sqrt(w->r2);
    value[MD_LOCAL_FORCE] = force * value[MD_LOCAL_SIZE];
    for (int c = 0; c < 3; c++) {
        value[MD_LOCAL_VECTOR + c] = w->d[c];
        value[MD_LOCAL_FORCE_VECTOR + c] = force * w->d[c];
    }
    md_local_store(&p->out, s, w->i, row, value);
}

// Stores the rows that there is room for. Its maximum is the most that an atom has.
MD_MAP_OP(local_pairs, MdLocalPairs) {
    int rows = 0;
    MdWalk w = md_walk_begin(s, i);
    if (p->is_list)
        md_walk_as_built(s, &w);
    while (md_masks(s)[i] & p->out.group && md_walk_next(s, &w)) {
        if (!md_local_owns_pair(s, &w))
            continue;
        if (p->is_list)
            md_walk_measure_built(s, &w);
        if (md_local_is_pair(p, s, &w) && rows++ < p->out.rows)
            md_local_store_pair(p, s, &w, rows - 1);
    }
    md_reals(s, p->out.field, 0)[i] = rows;
    sum[0] = fmax(sum[0], (double)rows);
}

#endif

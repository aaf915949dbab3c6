// The first stage of a rebuild for one atom: back into the box, and which cell it is in.
#ifndef MD_KERNEL_WRAP_H
#define MD_KERNEL_WRAP_H

#include "kernel/view.h"

typedef struct {
    const char *not_finite, *lost; // fault messages; if `lost` is NULL, lost atoms are dropped instead
    bool remap_velocity;           // an atom that crosses the box loses the difference in streaming velocity
    uint32_t group;                // if it is in this group
    const double *rate;            // the MD_BOX_RATES; NULL without a fix deform
} MdWrapRule;

// Wraps owned atom i and gives its fractional coordinates. False if it is lost.
MD_INLINE bool md_wrap_atom(const MdWrapRule *rule, const MdView *s, int i, double fraction[3]) {
    double x[3];
    int crossed[3] = {0, 0, 0};
    md_get3(s, MD_X, i, x);
    if (md_box_wrap(s->box, x, crossed, fraction)) {
        md_set3(s, MD_X, i, x);
        for (int d = 0; d < 3; d++)
            md_ints(s, MD_IMAGE, d)[i] += crossed[d];
        if (rule->remap_velocity && md_masks(s)[i] & rule->group) {
            const double *rate = rule->rate;
            md_reals(s, MD_V, 0)[i] -= rate[0] * crossed[0] + rate[3] * crossed[1] + rate[4] * crossed[2];
            md_reals(s, MD_V, 1)[i] -= rate[1] * crossed[1] + rate[5] * crossed[2];
            md_reals(s, MD_V, 2)[i] -= rate[2] * crossed[2];
        }
    }
    if (!md_box_lost(s->box, x, fraction))
        return true;
    const char *message = isfinite(x[0] + x[1] + x[2]) ? rule->lost : rule->not_finite;
    if (message)
        md_fault(s, message, md_ids(s)[i]);
    return false;
}

typedef struct {
    bool ghosts; // orders the ghosts, which are neither wrapped nor moved
    int *slots;  // for ghosts: receives the index at which each belongs
    bool wrap;   // false if migration has wrapped the atoms, and marked with type 0 those to drop
    MdWrapRule rule;
} MdSortJob;

// The cell of the k-th atom of a sort. An atom to drop gets the first of a bucket past the last.
MD_INLINE int64_t md_sort_key(const MdSortJob *job, const MdView *s, int k) {
    double x[3], fraction[3];
    int cell[3];
    if (job->wrap) {
        md_wrap_atom(&job->rule, s, k, fraction);
    } else if (!job->ghosts && !md_types(s)[k]) {
        return (int64_t)md_grid_buckets(&s->grid, false) << s->grid.bucket_bits;
    } else {
        md_get3(s, MD_X, job->ghosts ? s->count + k : k, x);
        md_box_fraction(s->box, x, fraction);
    }
    md_grid_cell(&s->grid, fraction, job->ghosts, cell);
    return md_grid_index(&s->grid, cell, job->ghosts);
}

#endif

// Visits every atom, ghost and periodic image in the cells around an owned atom, itself excepted:
//
//     for (MdWalk w = md_walk_begin(s, i); md_walk_next(s, &w);)
//         if (w.r2 < cutoff * cutoff) ... w.j, w.d
//
// Between rebuilds it finds all that are within the grid's radius less the skin.
#ifndef MD_KERNEL_WALK_H
#define MD_KERNEL_WALK_H

#include "kernel/view.h"

typedef struct {
    int j;
    double d[3], r2; // from j to i
    MdSpan span;
    int i, home[3], at[3];
    double x[3], origin[3];
} MdWalk;

// Around a point in this rank's part of the box, where atom i is. If none is, i is -1.
MD_INLINE MdWalk md_walk_around(const MdView *s, const double x[3], int i) {
    MdWalk w;
    double fraction[3];
    for (int d = 0; d < 3; d++)
        w.x[d] = x[d];
    md_box_fraction(s->box, w.x, fraction);
    md_grid_cell(&s->grid, fraction, false, w.home);
    for (int d = 0; d < 3; d++) {
        w.at[d] = w.home[d] - s->grid.reach[d];
        w.d[d] = w.origin[d] = 0;
        w.span.shift[d] = 0;
    }
    w.i = i;
    w.j = w.span.first = w.span.count = 0;
    w.r2 = 0;
    return w;
}

MD_INLINE MdWalk md_walk_begin(const MdView *s, int i) {
    double x[3];
    md_get3(s, MD_X, i, x);
    return md_walk_around(s, x, i);
}

MD_INLINE bool md_walk_next_span(const MdView *s, MdWalk *w) {
    const int *reach = s->grid.reach;
    for (int d = 0; d < 2; d++)
        if (w->at[d] > w->home[d] + reach[d]) {
            w->at[d] = w->home[d] - reach[d];
            w->at[d + 1]++;
        }
    if (w->at[2] > w->home[2] + reach[2])
        return false;
    w->span = md_grid_span(&s->grid, &w->at[0], w->home[0] + reach[0] + 1, w->at[1], w->at[2]);
    w->j = w->span.first;
    md_box_vector(s->box, w->span.shift[0], w->span.shift[1], w->span.shift[2], w->origin);
    for (int d = 0; d < 3; d++)
        w->origin[d] = w->x[d] - w->origin[d];
    return true;
}

// For atom j of the present span. False if that is atom i itself.
MD_INLINE bool md_walk_measure(const MdView *s, MdWalk *w) {
    for (int d = 0; d < 3; d++)
        w->d[d] = w->origin[d] - md_reals(s, MD_X, d)[w->j];
    w->r2 = md_dot(w->d, w->d);
    return w->j != w->i || w->span.shift[0] || w->span.shift[1] || w->span.shift[2];
}

MD_INLINE bool md_walk_next(const MdView *s, MdWalk *w) {
    do {
        w->j++;
        while (w->j >= w->span.first + w->span.count)
            if (!md_walk_next_span(s, w))
                return false;
    } while (!md_walk_measure(s, w));
    return true;
}

#endif

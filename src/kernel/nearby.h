// The neighbours that an analysis sees: those within its cutoff that `neigh_modify exclude` does not hide.
#ifndef MD_KERNEL_NEARBY_H
#define MD_KERNEL_NEARBY_H

#include "kernel/force.h"
#include "kernel/walk.h"

typedef struct {
    MdListRule rule;
    double cutoff;
    uint32_t group; // of the compute
    int out;        // its field, if it has one
} MdNearby;

MD_INLINE bool md_nearby_sees(const MdNearby *nearby, const MdView *s, const MdWalk *w) {
    const MdListRule *rule = &nearby->rule;
    return w->r2 < nearby->cutoff * nearby->cutoff && !md_list_excludes(rule, s, w->i, w->j) &&
           !(rule->radius2 && md_list_radius2(rule, md_types(s)[w->i], md_types(s)[w->j]) == MD_TYPES_EXCLUDED);
}

// As md_walk_next.
MD_INLINE bool md_nearby_next(const MdNearby *nearby, const MdView *s, MdWalk *w) {
    while (md_walk_next(s, w))
        if (md_nearby_sees(nearby, s, w))
            return true;
    return false;
}

// Zeroes atom i's values, and tells whether it is in the group.
MD_INLINE bool md_nearby_begin(const MdNearby *nearby, const MdView *s, int i) {
    for (int c = 0; c < s->columns[nearby->out]; c++)
        md_reals(s, nearby->out, c)[i] = 0;
    return md_masks(s)[i] & nearby->group;
}

enum { MD_MOST_NEAREST = 32 };

// Leaves in d the vectors to atom i from its `wanted` nearest neighbours, nearest first. False if it has fewer.
MD_INLINE bool md_nearest(const MdNearby *nearby, const MdView *s, int i, int wanted, double d[][3]) {
    int found = 0;
    double farthest = INFINITY;
    for (MdWalk w = md_walk_begin(s, i); md_nearby_next(nearby, s, &w);) {
        if (w.r2 >= farthest)
            continue;
        int k = found < wanted ? found++ : wanted - 1;
        for (; k > 0 && md_dot(d[k - 1], d[k - 1]) > w.r2; k--)
            for (int c = 0; c < 3; c++)
                d[k][c] = d[k - 1][c];
        for (int c = 0; c < 3; c++)
            d[k][c] = w.d[c];
        if (found == wanted)
            farthest = md_dot(d[wanted - 1], d[wanted - 1]);
    }
    return found == wanted;
}

#endif

// Clusters, each named by its lowest atom ID. A rank's own atoms are joined in one pass by a union-find forest without
// locks: a parent is never above its child, and changes only by an atomic minimum.
#ifndef MD_KERNEL_OP_CLUSTER_H
#define MD_KERNEL_OP_CLUSTER_H

#include "kernel/nearby.h"
#include "kernel/op.h"

typedef struct {
    MdNearby nearby;
    int forest; // a field of two columns of integers: each atom's parent, and each root's name
} MdClusters;

MD_INLINE uint64_t *md_cluster_parents(const MdClusters *p, const MdView *s) {
    return (uint64_t *)md_field_block(s, p->forest);
}

MD_INLINE uint64_t md_cluster_root(uint64_t *parents, uint64_t atom) {
    const volatile uint64_t *latest = parents;
    for (uint64_t parent = latest[atom]; parent != atom; parent = latest[atom]) {
        uint64_t grandparent = latest[parent];
        if (grandparent != parent)
            md_atomic_min(&parents[atom], grandparent);
        atom = grandparent;
    }
    return atom;
}

MD_INLINE uint64_t *md_cluster_name(const MdClusters *p, const MdView *s, int i) {
    return md_cluster_parents(p, s) + s->stride + md_cluster_root(md_cluster_parents(p, s), (uint64_t)i);
}

// If another thread has given the higher root a parent meanwhile, that parent is joined in its turn.
MD_INLINE void md_cluster_join(uint64_t *parents, uint64_t a, uint64_t b) {
    for (;;) {
        a = md_cluster_root(parents, a);
        b = md_cluster_root(parents, b);
        uint64_t low = a < b ? a : b, high = a < b ? b : a;
        if (low == high || (a = md_atomic_min(&parents[high], low)) == high)
            return;
        b = low;
    }
}

MD_MAP_OP(cluster_plant, MdClusters) {
    md_cluster_parents(p, s)[i] = (uint64_t)i;
    md_cluster_parents(p, s)[s->stride + i] = (uint64_t)md_ids(s)[i];
}

MD_MAP_OP(cluster_join, MdClusters) {
    if (!md_nearby_begin(&p->nearby, s, i))
        return;
    MD_FOR_NEARBY (w, &p->nearby, s, i, 0)
        if (w.j < i && md_masks(s)[w.j] & p->nearby.group)
            md_cluster_join(md_cluster_parents(p, s), (uint64_t)i, (uint64_t)w.j);
}

MD_INLINE void md_cluster_offer(uint64_t *name, uint64_t id) {
    if (id < *(const volatile uint64_t *)name)
        md_atomic_min(name, id);
}

MD_MAP_OP(cluster_offer_ids, MdClusters) {
    md_cluster_offer(md_cluster_name(p, s, i), (uint64_t)md_ids(s)[i]);
}

// The names that ghosts have on their own ranks.
MD_MAP_OP(cluster_offer_ghosts, MdClusters) {
    if (!(md_masks(s)[i] & p->nearby.group))
        return;
    MD_FOR_NEARBY (w, &p->nearby, s, i, s->count)
        if (md_masks(s)[w.j] & p->nearby.group)
            md_cluster_offer(md_cluster_name(p, s, i), (uint64_t)md_reals(s, p->nearby.out, 0)[w.j]);
}

// Sums the atoms whose name has changed.
MD_MAP_OP(cluster_store, MdClusters) {
    double name = md_masks(s)[i] & p->nearby.group ? (double)*md_cluster_name(p, s, i) : 0;
    sum[0] += name != md_reals(s, p->nearby.out, 0)[i];
    md_reals(s, p->nearby.out, 0)[i] = name;
}

#endif

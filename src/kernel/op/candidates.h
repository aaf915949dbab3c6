// Before a batch of trials: the linked cells, and lists of the atoms that trials may choose, in the order of the atoms.
#ifndef MD_KERNEL_OP_CANDIDATES_H
#define MD_KERNEL_OP_CANDIDATES_H

#include "kernel/linked_cells.h"
#include "kernel/op/turnover.h"
#include "kernel/wrap.h"

enum { MD_SIDES = 2 }; // of a swap. Other trials have only the first

typedef struct {
    int type;
    double mu; // over kT
} MdSpecies;

// The candidates of one side are numbered through all ranks.
typedef struct {
    int64_t total, first, own;
} MdCandidates;

typedef struct {
    MdLinkedCells cells;
    MdWrapRule wrap;
    uint32_t group;
    MdRegionTest region;
    const MdSpecies *species;
    int species_count;
    bool has_sides;
    MdBondedFields bonded;
    const char *has_bonds; // NULL if candidates may have some
    int *side;             // of each atom, or -1
    int *found;            // for each side of each chunk of atoms; zeroed
    int chunk, chunks;
    int *list;
    double *by_rank; // likewise for each rank
    int rank, ranks;
    MdCandidates *candidates; // zeroed
} MdEnlist;

MD_INLINE int md_species_of(const MdSpecies *species, int count, int type) {
    while (count-- && species[count].type != type)
        ;
    return count;
}

// With a maximum: the largest ID.
MD_MAP_OP(enlist, MdEnlist) {
    double x[3], fraction[3];
    md_wrap_atom(&p->wrap, s, i, fraction);
    md_get3(s, MD_X, i, x);
    md_link(&p->cells, md_linked_head_at(&p->cells, x), i);
    sum[0] = fmax(sum[0], (double)md_ids(s)[i]);
    int species = p->species ? md_species_of(p->species, p->species_count, md_types(s)[i]) : 0;
    bool is_candidate = species >= 0 && md_atom_selected(p->group, &p->region, s, i);
    p->side[i] = !is_candidate ? -1 : p->has_sides ? species : 0;
    if (!is_candidate)
        return;
    md_atomic_add_int(&p->found[i / p->chunk * MD_SIDES + p->side[i]], 1);
    if (p->has_bonds &&
        md_bonded_slots_used(&p->bonded, MD_BONDS, s, i) + md_bonded_slots_used(&p->bonded, MD_ANGLES, s, i))
        md_fault(s, p->has_bonds, md_ids(s)[i]);
}

// For each side of each chunk.
MD_MAP_OP(list_candidates, MdEnlist) {
    int side = i % MD_SIDES, chunk = i / MD_SIDES, place = 0, first = chunk * p->chunk;
    for (int earlier = side; earlier < i; earlier += MD_SIDES)
        place += p->found[earlier];
    for (int j = first, end = first + md_min(p->chunk, s->count - first); j < end; j++)
        if (p->side[j] == side)
            p->list[side * s->stride + place++] = j;
    if (chunk == p->chunks - 1)
        p->by_rank[p->rank * MD_SIDES + side] = place;
}

// For each side.
MD_MAP_OP(number_candidates, MdEnlist) {
    MdCandidates *candidates = &p->candidates[i];
    for (int rank = 0; rank < p->ranks; rank++) {
        int64_t count = (int64_t)p->by_rank[rank * MD_SIDES + i];
        candidates->total += count;
        candidates->first += rank < p->rank ? count : 0;
        candidates->own += rank == p->rank ? count : 0;
    }
}

#endif

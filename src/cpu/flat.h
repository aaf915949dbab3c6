// The *flat list*, for atoms with so few neighbours that a vector for each would be mostly empty. It is one sequence of
// pairs, and the lanes of a vector are consecutive pairs.
//
// A pair names two slots. The owned atoms and the ghosts have the slots of their own indices, and periodic images
// follow. A pair of owned atoms is listed once and acts on both, which is safe with one thread. Any other pair acts
// only on its first atom, which is owned, so no force travels back.
#ifndef MD_CPU_FLAT_H
#define MD_CPU_FLAT_H

#include "cpu/array.h"

typedef struct {
    int atom, shift[3];
} MdImage;

typedef struct {
    size_t count, room;
    MdCpuArray first, second; // the slots of each pair, as ints. Zeros fill the last vector
    MdCpuArray kind;          // its place in a table by pairs of types
    int image_count;
    MdCpuArray images;
    MdCpuArray stage;   // four doubles for each slot: x, y, z and 0
    MdCpuArray sums;    // for each slot, in the job's precision
    MdCpuArray scratch; // of the search
} MdFlatList;

// The search, in float, of one row of owned atoms for candidates in one span of cells.
typedef struct {
    const float *x[3]; // of all atoms, in units of about the list radius
    const int *cell;   // along x, of each owned atom
    float shift[3], radius2;
    int atom, end;    // the owned atoms that are still to do
    const int *start; // start[c - lo] + offset is the first atom in cell c of the span
    int offset, lo, hi, reach;
    bool only_later; // atoms, because the span's own find the others
} MdFlatSearch;

typedef struct MdVectorUnit MdVectorUnit;

// Whether the present state is quicker with this list than with tiles.
bool md_flat_suits(const MdView *s, const MdListRule *rule);
MdStatus md_flat_list(MdBackend *b, MdFlatList *list, const MdVectorUnit *unit, const MdListRule *rule);
// As many as full lists would have.
double md_flat_neighbors(const MdFlatList *list, const MdView *s);
void md_flat_free(MdFlatList *list);

static inline size_t md_flat_slots(const MdFlatList *list, const MdView *s) {
    return (size_t)s->count + (size_t)s->ghosts + (size_t)list->image_count;
}

#endif

// Cells over the whole box, half a cutoff wide, each with a linked list of the atoms that this rank holds there. Unlike
// the sorted cells of kernel/grid.h they let single atoms come, go and move any distance.
#ifndef MD_KERNEL_LINKED_CELLS_H
#define MD_KERNEL_LINKED_CELLS_H

#include "kernel/view.h"

enum { MD_LINKED_REACH = 2, MD_LINKED_SPAN = 2 * MD_LINKED_REACH + 1 };

// A link is 1 + the index of an atom, or 0 at the end.
typedef struct {
    uint64_t *head;
    int *next;
    MdBox box;
    double per_length[3];
    int cells[3]; // at least MD_LINKED_REACH
    int lists[3]; // a power of two. In a box that is mostly empty, cells so far apart share a list
} MdLinkedCells;

// A point outside the box gets the nearest cell.
MD_INLINE void md_linked_cell(const MdLinkedCells *g, const double x[3], int c[3]) {
    const MdBox *box = &g->box;
    double s[3];
    s[2] = (x[2] - box->lo[2]) * g->per_length[2];
    s[1] = (x[1] - box->lo[1] - box->tilt[MD_YZ] * s[2]) * g->per_length[1];
    s[0] = (x[0] - box->lo[0] - box->tilt[MD_XY] * s[1] - box->tilt[MD_XZ] * s[2]) * g->per_length[0];
    for (int d = 0; d < 3; d++)
        c[d] = s[d] > 0 ? md_min((int)((s[d] < 1 ? s[d] : 1) * g->cells[d]), g->cells[d] - 1) : 0;
}

MD_INLINE uint64_t *md_linked_head(const MdLinkedCells *g, const int c[3]) {
    int64_t index = 0;
    for (int d = 2; d >= 0; d--)
        index = index * g->lists[d] + (c[d] & (g->lists[d] - 1));
    return g->head + index;
}

MD_INLINE void md_link(const MdLinkedCells *g, int i, const double x[3]) {
    int c[3];
    md_linked_cell(g, x, c);
    g->next[i] = (int)md_atomic_exchange(md_linked_head(g, c), (uint64_t)i + 1);
}

// x is where the atom was linked.
MD_INLINE void md_unlink(const MdLinkedCells *g, int i, const double x[3]) {
    int c[3];
    md_linked_cell(g, x, c);
    uint64_t *head = md_linked_head(g, c);
    int before = (int)*head - 1;
    if (before == i) {
        *head = (uint64_t)g->next[i];
        return;
    }
    while (g->next[before] != i + 1)
        before = g->next[before] - 1;
    g->next[before] = g->next[i];
}

// The first link of one of the MD_LINKED_SPAN^3 cells around `home`, where x is. It gives the periodic image of x from
// which to measure the atoms of that cell.
MD_INLINE int md_linked_visit(const MdLinkedCells *g, const int home[3], const double x[3], int which, double from[3]) {
    int c[3], shift[3];
    bool exists = true;
    for (int d = 0; d < 3; d++, which /= MD_LINKED_SPAN) {
        c[d] = home[d] + which % MD_LINKED_SPAN - MD_LINKED_REACH;
        shift[d] = (c[d] >= g->cells[d]) - (c[d] < 0);
        c[d] -= shift[d] * g->cells[d];
        exists &= !shift[d] || g->box.periodic[d];
    }
    md_box_vector(&g->box, shift[0], shift[1], shift[2], from);
    for (int d = 0; d < 3; d++)
        from[d] = x[d] - from[d];
    return exists ? (int)*md_linked_head(g, c) : 0;
}

#endif

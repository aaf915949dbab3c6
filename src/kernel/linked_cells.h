// Cells over the whole box, half a cutoff wide, each with a linked list of the atoms that this rank holds there. Unlike
// the sorted cells of kernel/grid.h they let single atoms come, go and move any distance.
#ifndef MD_KERNEL_LINKED_CELLS_H
#define MD_KERNEL_LINKED_CELLS_H

#include "kernel/team.h"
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

MD_INLINE uint64_t *md_linked_head_at(const MdLinkedCells *g, const double x[3]) {
    int c[3];
    md_linked_cell(g, x, c);
    return md_linked_head(g, c);
}

MD_INLINE void md_link(const MdLinkedCells *g, uint64_t *head, int i) {
    g->next[i] = (int)md_atomic_exchange(head, (uint64_t)i + 1);
}

MD_INLINE void md_unlink(const MdLinkedCells *g, uint64_t *head, int i) {
    int before = (int)*head - 1;
    if (before == i) {
        *head = (uint64_t)g->next[i];
        return;
    }
    while (g->next[before] != i + 1)
        before = g->next[before] - 1;
    g->next[before] = g->next[i];
}

// The cells around a point, shared among a team: one member takes all, or each of the first 125 takes one.
typedef struct {
    double x[3];
    int first[3], end[3];
} MdAround;

MD_INLINE MdAround md_linked_around(const MdLinkedCells *g, const double x[3], int member) {
    MdAround around;
    md_linked_cell(g, x, around.first);
    for (int d = 0; d < 3; d++, member /= MD_LINKED_SPAN) {
        around.x[d] = x[d];
        around.first[d] += member % MD_LINKED_SPAN - MD_LINKED_REACH;
        around.end[d] = around.first[d] + (MD_TEAM == 1 ? MD_LINKED_SPAN : 1);
    }
    around.end[2] -= member;
    return around;
}

// The first atom of a cell, which may be beyond a face of the box, or -1. If there is one, `from` is the periodic image
// of the point from which to measure.
MD_INLINE int md_linked_first(const MdLinkedCells *g, const MdAround *around, int a, int b, int c, double from[3]) {
    int cell[3] = {a, b, c}, shift[3];
    bool exists = true;
    for (int d = 0; d < 3; d++) {
        shift[d] = (cell[d] >= g->cells[d]) - (cell[d] < 0);
        cell[d] -= shift[d] * g->cells[d];
        exists &= !shift[d] || g->box.periodic[d];
        from[d] = 0;
    }
    if (shift[0] | shift[1] | shift[2])
        md_box_vector(&g->box, shift[0], shift[1], shift[2], from);
    for (int d = 0; d < 3; d++)
        from[d] = around->x[d] - from[d];
    return exists ? (int)*md_linked_head(g, cell) - 1 : -1;
}

// Runs the statement that follows for each atom j in those cells, with `from` set as above.
#define MD_FOR_LINKED(j, from, g, around)                                                                              \
    for (int layer = (around).first[2]; layer < (around).end[2]; layer++)                                              \
        for (int row = (around).first[1]; row < (around).end[1]; row++)                                                \
            for (int cell = (around).first[0]; cell < (around).end[0]; cell++)                                         \
                for (int j = md_linked_first(g, &(around), cell, row, layer, from); (j) >= 0; (j) = (g)->next[j] - 1)

#endif

// The cells into which a rank sorts its atoms, regular in fractional coordinates.
//
// Atoms are stored cell by cell with x fastest, so a row of cells is one span of memory. Cells are narrow along x and
// about one list radius wide along y and z. A cell index outside 0..cells-1 stands for a periodic image where the rank
// spans the box (`wraps`), for ghosts where other ranks lie beyond (`pad`), and else for nothing. So one rank needs no
// ghosts, however small its box.
#ifndef MD_KERNEL_GRID_H
#define MD_KERNEL_GRID_H

#include "kernel/portable.h"

typedef struct {
    int cells[3];
    int reach[3]; // neighbours are at most this many cells away
    int pad[3];   // layers of ghost cells on each side
    int wraps[3];
    double lo[3], scale[3]; // cell = (s - lo) * scale
    const int *start;       // first owned atom of each cell, then their count
    const int *ghost_start; // the same for ghosts on the padded grid, counted from the first ghost
    int first_ghost;
} MdGrid;

// Atoms first..first+count-1, seen `shift` periods from where they are stored.
typedef struct {
    int first, count, shift[3];
} MdSpan;

MD_INLINE int md_grid_size(const MdGrid *g, bool ghosts) {
    int size = 1;
    for (int d = 0; d < 3; d++)
        size *= g->cells[d] + (ghosts ? 2 * g->pad[d] : 0);
    return size;
}

MD_INLINE int md_grid_index(const MdGrid *g, const int c[3], bool ghosts) {
    int index = 0;
    for (int d = 2; d >= 0; d--) {
        int pad = ghosts ? g->pad[d] : 0;
        index = index * (g->cells[d] + 2 * pad) + c[d] + pad;
    }
    return index;
}

// The cell nearest to a point, which need not be finite. A ghost always gets a cell of the padding.
MD_INLINE void md_grid_cell(const MdGrid *g, const double s[3], bool ghost, int c[3]) {
    double at[3], depth[3], least_depth = INFINITY;
    for (int d = 0; d < 3; d++) {
        int pad = ghost ? g->pad[d] : 0, last = g->cells[d] + pad - 1;
        at[d] = (s[d] - g->lo[d]) * g->scale[d];
        c[d] = at[d] >= last ? last : at[d] >= -pad ? (int)floor(at[d]) : -pad;
    }
    if (!ghost)
        return;
    for (int d = 0; d < 3; d++) {
        depth[d] = g->pad[d] ? fmin(at[d], g->cells[d] - at[d]) : INFINITY;
        least_depth = fmin(least_depth, depth[d]);
    }
    // Only rounding puts a ghost inside: move it out through the face that it touches.
    for (int d = 0; d < 3 && least_depth >= 0; d++)
        if (depth[d] == least_depth)
            c[d] = 2 * at[d] < g->cells[d] ? -1 : g->cells[d];
}

// The longest span that starts at cell (*x, y, z) and ends before cell x_end; advances *x past it. It may be empty.
MD_INLINE MdSpan md_grid_span(const MdGrid *g, int *x, int x_end, int y, int z) {
    MdSpan span = {0, 0, {0, 0, 0}};
    int c[3] = {*x, y, z};
    bool ghosts = false, nothing = false;
    for (int d = 0; d < 3; d++) {
        if (c[d] >= 0 && c[d] < g->cells[d])
            continue;
        if (g->wraps[d]) {
            span.shift[d] = c[d] < 0 ? -1 - (-1 - c[d]) / g->cells[d] : c[d] / g->cells[d];
            c[d] -= span.shift[d] * g->cells[d];
        } else {
            ghosts = true;
            nothing |= !g->pad[d];
        }
    }
    int length = x_end - *x;
    if (c[0] < g->cells[0])
        length = md_min(length, (c[0] < 0 ? 0 : g->cells[0]) - c[0]);
    *x += length;
    if (!nothing) {
        const int *start = (ghosts ? g->ghost_start : g->start) + md_grid_index(g, c, ghosts);
        span.first = start[0] + (ghosts ? g->first_ghost : 0);
        span.count = start[length] - start[0];
    }
    return span;
}

#endif

// The cells into which a rank sorts its atoms, regular in fractional coordinates.
//
// Atoms are stored cell by cell with x fastest, so a row of cells is one span of memory. Cells are narrow along x and
// about one list radius wide along y and z. A cell index outside 0..cells-1 stands for a periodic image where the rank
// spans the box (`wraps`), for ghosts where other ranks lie beyond (`pad`), and else for nothing. So one rank needs no
// ghosts, however small its box.
//
// A table tells where each cell's atoms start. A *sparse* grid has far more cells than atoms. Its table has an entry
// only for each *bucket* of consecutive cells, and a search among the bucket's atoms does the rest.
#ifndef MD_KERNEL_GRID_H
#define MD_KERNEL_GRID_H

#include "kernel/portable.h"

// Of the owned atoms, or of the ghosts on the padded grid and counted from the first ghost. A sort sets it.
typedef struct {
    const int *start;    // the first atom of each bucket, then the number of atoms
    const int64_t *cell; // the index of each atom's cell; only in a sparse grid
} MdCellTable;

typedef struct {
    int cells[3];
    int reach[3]; // neighbours are at most this many cells away
    int pad[3];   // layers of ghost cells on each side
    int wraps[3];
    double lo[3], scale[3]; // cell = (s - lo) * scale
    MdCellTable owned, ghosts;
    int bucket_bits; // a bucket has 2^bucket_bits cells; 0 unless the grid is sparse
    int first_ghost;
} MdGrid;

// Atoms first..first+count-1, seen `shift` periods from where they are stored.
typedef struct {
    int first, count, shift[3];
} MdSpan;

MD_INLINE int64_t md_grid_size(const MdGrid *g, bool ghosts) {
    int64_t size = 1;
    for (int d = 0; d < 3; d++)
        size *= g->cells[d] + (ghosts ? 2 * g->pad[d] : 0);
    return size;
}

MD_INLINE int md_grid_buckets(const MdGrid *g, bool ghosts) {
    return (int)((md_grid_size(g, ghosts) - 1) >> g->bucket_bits) + 1;
}

MD_INLINE int64_t md_grid_index(const MdGrid *g, const int c[3], bool ghosts) {
    int64_t index = 0;
    for (int d = 2; d >= 0; d--) {
        int pad = ghosts ? g->pad[d] : 0;
        index = index * (g->cells[d] + 2 * pad) + c[d] + pad;
    }
    return index;
}

// The cell of owned atom i, in a sparse grid.
MD_INLINE void md_grid_cell_of(const MdGrid *g, int i, int c[3]) {
    int64_t index = g->owned.cell[i], row = index / g->cells[0];
    c[0] = (int)(index - row * g->cells[0]);
    c[2] = (int)(row / g->cells[1]);
    c[1] = (int)(row - (int64_t)c[2] * g->cells[1]);
}

// The first place from `first` on whose value is at least `least`, or `end`. The values rise.
MD_INLINE int md_first_at_least(const int64_t *values, int first, int end, int64_t least) {
    while (first < end) {
        int middle = first + (end - first) / 2;
        bool below = values[middle] < least;
        first = below ? middle + 1 : first;
        end = below ? end : middle;
    }
    return first;
}

// The number of atoms in the cells before this index, which may be one past the last.
MD_INLINE int md_grid_before(const MdGrid *g, int64_t index, bool ghosts) {
    MdCellTable table = ghosts ? g->ghosts : g->owned;
    if (__builtin_expect(!g->bucket_bits, 1))
        return table.start[index];
    int64_t bucket = index >> g->bucket_bits;
    const int *start = table.start + bucket;
    return index == bucket << g->bucket_bits ? start[0] : md_first_at_least(table.cell, start[0], start[1], index);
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
    if (nothing)
        return span;
    if (__builtin_expect(g->bucket_bits, 0)) {
        int64_t index = md_grid_index(g, c, ghosts);
        span.first = md_grid_before(g, index, ghosts);
        span.count = md_grid_before(g, index + length, ghosts) - span.first;
    } else {
        const int *start = (ghosts ? g->ghosts.start : g->owned.start) + (int)md_grid_index(g, c, ghosts);
        span.first = start[0];
        span.count = start[length] - start[0];
    }
    span.first += ghosts ? g->first_ghost : 0;
    return span;
}

#endif

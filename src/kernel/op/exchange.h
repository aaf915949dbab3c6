// Choosing and packing the atoms that move to other ranks. Their order in a message is arbitrary; the receiver's sort
// by cell and ID makes the result the same every time.
#ifndef MD_KERNEL_OP_EXCHANGE_H
#define MD_KERNEL_OP_EXCHANGE_H

#include "kernel/op.h"
#include "kernel/wrap.h"

// A row holds every column of a set of fields, one to a word, `pitch` words apart. MD_X comes first if it is in the
// set.
typedef union {
    double real;
    int64_t bits;
} MdWord;

MD_INLINE int md_row_words(const MdView *s, MdFieldSet fields) {
    int words = 0;
    for (int f = 0; f < MD_MAX_FIELDS && fields >> f; f++)
        words += fields >> f & 1 ? s->columns[f] : 0;
    return words;
}

MD_INLINE void md_row_pack(const MdView *s, MdFieldSet fields, int i, MdWord *row, int pitch) {
    for (int f = 0; f < MD_MAX_FIELDS && fields >> f; f++)
        for (int c = 0; fields >> f & 1 && c < s->columns[f]; c++, row += pitch)
            if (s->wide >> f & 1)
                row->real = md_reals(s, f, c)[i];
            else
                row->bits = md_ints(s, f, c)[i];
}

MD_INLINE void md_row_unpack(const MdView *s, MdFieldSet fields, int i, const MdWord *row, int pitch) {
    for (int f = 0; f < MD_MAX_FIELDS && fields >> f; f++)
        for (int c = 0; fields >> f & 1 && c < s->columns[f]; c++, row += pitch)
            if (s->wide >> f & 1)
                md_reals(s, f, c)[i] = row->real;
            else
                md_ints(s, f, c)[i] = (int)row->bits;
}

// The rank grid: along each axis in turn, ranks[d] + 1 fractional cuts from 0 to 1.
typedef struct {
    int ranks[3];
    const double *cuts;
} MdRankGrid;

MD_INLINE int md_rank_at(const MdRankGrid *grid, const double s[3]) {
    const double *cuts = grid->cuts;
    int rank = 0;
    for (int d = 0; d < 3; cuts += grid->ranks[d++] + 1) {
        int at = 0;
        while (at + 1 < grid->ranks[d] && s[d] >= cuts[at + 1])
            at++;
        rank = rank * grid->ranks[d] + at;
    }
    return rank;
}

typedef struct {
    MdWrapRule rule;
    MdRankGrid grid;
    int rank, ranks;
    int *counts; // leavers for each rank, then the atoms lost
} MdFindLeavers;

MD_MAP_OP(find_leavers, MdFindLeavers) {
    double fraction[3];
    int owner = p->ranks;
    if (md_wrap_atom(&p->rule, s, i, fraction))
        owner = md_rank_at(&p->grid, fraction);
    else
        md_types(s)[i] = 0;
    if (owner != p->rank)
        md_atomic_add_int(&p->counts[owner], 1);
}

typedef struct {
    MdRankGrid grid;
    int rank, words;
    MdFieldSet fields;
    int *next; // each rank's next free row
    MdWord *rows;
} MdPackLeavers;

MD_MAP_OP(pack_leavers, MdPackLeavers) {
    double x[3], fraction[3];
    md_get3(s, MD_X, i, x);
    md_box_fraction(s->box, x, fraction);
    int owner = md_rank_at(&p->grid, fraction);
    if (owner == p->rank || !md_types(s)[i])
        return;
    md_row_pack(s, p->fields, i, p->rows + (int64_t)md_atomic_add_int(&p->next[owner], 1) * p->words, 1);
    md_types(s)[i] = 0;
}

// Row i becomes atom first + i.
typedef struct {
    MdFieldSet fields;
    int words, first;
    const MdWord *rows;
} MdUnpackRows;

MD_MAP_OP(unpack_rows, MdUnpackRows) {
    md_row_unpack(s, p->fields, p->first + i, p->rows + (int64_t)i * p->words, 1);
}

typedef struct {
    bool fractional;
} MdExtent;

// -lowest and highest coordinate along each axis.
MD_INLINE void md_extent_add(double extent[6], const double point[3]) {
    for (int d = 0; d < 3; d++) {
        extent[d] = fmax(extent[d], -point[d]);
        extent[3 + d] = fmax(extent[3 + d], point[d]);
    }
}

// With a maximum.
MD_MAP_OP(extent, MdExtent) {
    double x[3], fraction[3];
    md_get3(s, MD_X, i, x);
    md_box_fraction(s->box, x, fraction);
    md_extent_add(sum, p->fractional ? fraction : x);
}

#endif

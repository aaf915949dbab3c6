// Choosing and packing the atoms that go to other ranks. Their order in a message is arbitrary; the receiver's sort
// by cell and ID makes the result the same every time.
#ifndef MD_KERNEL_OP_EXCHANGE_H
#define MD_KERNEL_OP_EXCHANGE_H

#include "kernel/op.h"
#include "kernel/wrap.h"

// A row holds every column of a set of fields, one to a word. MD_X comes first if it is in the set.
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

MD_INLINE void md_row_pack(const MdView *s, MdFieldSet fields, int i, MdWord *row) {
    for (int f = 0; f < MD_MAX_FIELDS && fields >> f; f++)
        for (int c = 0; fields >> f & 1 && c < s->columns[f]; c++, row++)
            if (s->wide >> f & 1)
                row->real = md_reals(s, f, c)[i];
            else
                row->bits = md_ints(s, f, c)[i];
}

MD_INLINE void md_row_unpack(const MdView *s, MdFieldSet fields, int i, const MdWord *row) {
    for (int f = 0; f < MD_MAX_FIELDS && fields >> f; f++)
        for (int c = 0; fields >> f & 1 && c < s->columns[f]; c++, row++)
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
    md_row_pack(s, p->fields, i, p->rows + (int64_t)md_atomic_add_int(&p->next[owner], 1) * p->words);
    md_types(s)[i] = 0;
}

// Row i goes to atom slots[i], or without slots to atom first + i.
typedef struct {
    MdFieldSet fields;
    int words, first;
    const int *slots;
    const MdWord *rows;
} MdUnpackRows;

MD_MAP_OP(unpack_rows, MdUnpackRows) {
    md_row_unpack(s, p->fields, p->slots ? p->slots[i] : p->first + i, p->rows + (int64_t)i * p->words);
}

// One image of a peer's sub-domain: the atoms in a fractional window are its ghosts, `shift` periods from here.
typedef struct {
    double lo[3], hi[3];
    int shift[3];
    int peer; // position in the list of peers
} MdHaloLink;

typedef struct {
    int atom, link;
} MdHaloEntry;

typedef struct {
    const MdHaloLink *links;
    int link_count;
    double inner_lo[3], inner_hi[3]; // no window reaches in here
    int *next;                       // each peer's next free entry
    MdHaloEntry *entries;            // NULL only counts
} MdFindBorder;

MD_MAP_OP(find_border, MdFindBorder) {
    double x[3], f[3];
    md_get3(s, MD_X, i, x);
    md_box_fraction(s->box, x, f);
    bool inner = true;
    for (int d = 0; d < 3; d++)
        inner &= f[d] > p->inner_lo[d] && f[d] < p->inner_hi[d];
    for (int k = 0; k < p->link_count && !inner; k++) {
        const MdHaloLink *link = &p->links[k];
        bool inside = true;
        for (int d = 0; d < 3; d++)
            inside &= f[d] >= link->lo[d] && f[d] <= link->hi[d];
        if (!inside)
            continue;
        int at = md_atomic_add_int(&p->next[link->peer], 1);
        if (p->entries) {
            p->entries[at].atom = i;
            p->entries[at].link = k;
        }
    }
}

typedef struct {
    const MdHaloLink *links;
    const MdHaloEntry *entries;
    MdFieldSet fields;
    int words;
    MdWord *rows;
} MdPackBorder;

MD_MAP_OP(pack_border, MdPackBorder) {
    MdHaloEntry entry = p->entries[i];
    MdWord *row = p->rows + (int64_t)i * p->words;
    MdFieldSet others = p->fields & ~MD_FIELD(MD_X);
    if (others != p->fields) {
        const int *periods = p->links[entry.link].shift;
        double shift[3];
        md_box_vector(s->box, periods[0], periods[1], periods[2], shift);
        for (int d = 0; d < 3; d++, row++)
            row->real = md_reals(s, MD_X, d)[entry.atom] + shift[d];
    }
    md_row_pack(s, others, entry.atom, row);
}

typedef struct {
    bool fractional;
} MdExtent;

// With a maximum: -lowest and highest coordinate along each axis.
MD_MAP_OP(extent, MdExtent) {
    double x[3], fraction[3];
    md_get3(s, MD_X, i, x);
    md_box_fraction(s->box, x, fraction);
    for (int d = 0; d < 3; d++) {
        double at = p->fractional ? fraction[d] : x[d];
        sum[d] = fmax(sum[d], -at);
        sum[3 + d] = fmax(sum[3 + d], at);
    }
}

#endif

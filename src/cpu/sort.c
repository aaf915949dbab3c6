// A counting sort by cell, then by ID within each cell. In a sparse grid, earlier rounds order the atoms by the low
// digits of their cell's index, and the last by bucket.
#include "cpu/cpu.h"

#include <stdlib.h>
#include <string.h>

static int by_id(const void *a, const void *b, void *ids) {
    int64_t first = ((const int64_t *)ids)[*(const int *)a], second = ((const int64_t *)ids)[*(const int *)b];
    return (first > second) - (first < second);
}

static void order_cell(int *members, int count, int64_t *ids) {
    enum { FEW = 32 };
    if (count > FEW) {
        qsort_r(members, (size_t)count, sizeof *members, by_id, ids);
        return;
    }
    for (int k = 1; k < count; k++) {
        int member = members[k], at = k;
        for (; at > 0 && ids[members[at - 1]] > ids[member]; at--)
            members[at] = members[at - 1];
        members[at] = member;
    }
}

static void move_fields(MdBackend *b, const int *order, int count) {
    MdView *s = &b->view;
    for (int f = 0; f < s->fields; f++) {
        const MdField *field = md_field(s, f);
        const void *from = md_field_block(s, f);
        void *to = f < MD_CORE_FIELDS ? b->spare[f] : field->block[!s->turn];
        for (int64_t c = 0; field->flags & MD_FIELD_KEPT && c < field->columns; c++)
            if (field->bytes == sizeof(double))
                for (int64_t k = 0, first = c * s->stride; k < count; k++)
                    ((double *)to)[first + k] = ((const double *)from)[first + order[k]];
            else
                for (int64_t k = 0, first = c * s->stride; k < count; k++)
                    ((int *)to)[first + k] = ((const int *)from)[first + order[k]];
    }
    md_backend_swap_kept(b);
    for (int d = 0; d < 3 && s->field[MD_X_BUILT]; d++)
        memcpy(md_reals(s, MD_X_BUILT, d), md_reals(s, MD_X, d), (size_t)count * sizeof(double));
    s->box[1] = s->box[0];
}

// md_sort_key, with a short way for the many atoms that are inside the box and so need no wrapping.
MD_INLINE int64_t sort_key(const MdSortJob *job, const MdView *s, int k) {
    if (!job->wrap)
        return md_sort_key(job, s, k);
    double x[3], fraction[3];
    int cell[3];
    md_get3(s, MD_X, k, x);
    md_box_fraction(s->box, x, fraction);
    for (int d = 0; d < 3; d++) {
        double at = (fraction[d] - s->grid.lo[d]) * s->grid.scale[d];
        if (!(fraction[d] > 0 && fraction[d] < 1 && at >= 0 && at < s->grid.cells[d]))
            return md_sort_key(job, s, k);
        cell[d] = (int)at;
    }
    return md_grid_index(&s->grid, cell, false);
}

// The part of a key that one round sorts by.
typedef struct {
    int low; // bit
    int64_t mask;
    int values;
} Digit;

// Copies the atoms in the order of a digit, and otherwise in their own. `start` has room for two more than its values,
// and receives the first place of each.
static void order_by_digit(const int64_t *keys, Digit digit, const int *from, int count, int *to, int *start) {
    memset(start, 0, ((size_t)digit.values + 2) * sizeof(int));
    // Counted two places up, so that filling leaves start[v] at the beginning of value v.
    for (int k = 0; k < count; k++)
        start[(keys[k] >> digit.low & digit.mask) + 2]++;
    for (int v = 0; v < digit.values; v++)
        start[v + 2] += start[v + 1];
    for (int k = 0; k < count; k++)
        to[start[(keys[from[k]] >> digit.low & digit.mask) + 1]++] = from[k];
}

MdStatus md_cpu_sort(MdBackend *b, const MdSortJob *job) {
    enum { DIGIT_BITS = 11, DIGIT_VALUES = 1 << DIGIT_BITS };
    MdView *s = &b->view;
    MdCpu *cpu = (MdCpu *)b;
    int count = job->ghosts ? s->ghosts : s->count, bits = s->grid.bucket_bits;
    int buckets = md_grid_buckets(&s->grid, job->ghosts);
    size_t room = (size_t)count + 1;
    MD_TRY(md_cpu_reserve(b, &cpu->keys, room * sizeof(int64_t)));
    MD_TRY(md_cpu_reserve(b, &cpu->order, 2 * room * sizeof(int)));
    MD_TRY(md_cpu_reserve(b, &cpu->cell_start[job->ghosts], ((size_t)md_max(buckets, DIGIT_VALUES) + 3) * sizeof(int)));
    MD_TRY(md_cpu_reserve(b, &cpu->atom_cells[job->ghosts], bits ? room * sizeof(int64_t) : 0));
    int64_t *keys = cpu->keys.data, *cells = cpu->atom_cells[job->ghosts].data;
    int *from = cpu->order.data, *order = from + room, *start = cpu->cell_start[job->ghosts].data;
    *(job->ghosts ? &s->grid.ghosts : &s->grid.owned) = (MdCellTable){start, cells};

    for (int k = 0; k < count; k++) {
        keys[k] = sort_key(job, s, k);
        from[k] = k;
    }
    for (int low = 0; low < bits; low += DIGIT_BITS) {
        order_by_digit(keys, (Digit){low, DIGIT_VALUES - 1, DIGIT_VALUES}, from, count, order, start);
        memcpy(from, order, (size_t)count * sizeof(int));
    }
    order_by_digit(keys, (Digit){bits, INT64_MAX, buckets + 1}, from, count, order, start);
    int kept = start[buckets];
    for (int first = 0, end = 0; first < kept; first = end) {
        while (end < kept && keys[order[end]] == keys[order[first]])
            end++;
        order_cell(order + first, end - first, md_ids(s) + (job->ghosts ? s->count : 0));
    }
    for (int k = 0; k < kept && bits; k++)
        cells[k] = keys[order[k]];

    if (job->ghosts)
        for (int k = 0; k < count; k++)
            job->slots[order[k]] = s->count + k;
    else
        move_fields(b, order, kept);
    return MD_OK;
}

// A counting sort by cell, then by ID within each cell.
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

MdStatus md_cpu_sort(MdBackend *b, const MdSortJob *job) {
    MdView *s = &b->view;
    MdCpu *cpu = (MdCpu *)b;
    int count = job->ghosts ? s->ghosts : s->count, cells = md_grid_size(&s->grid, job->ghosts);
    size_t table_bytes = (size_t)(cells + 3) * sizeof(int);
    MD_TRY(md_cpu_reserve(b, &cpu->keys, (size_t)(count + 1) * sizeof(int)));
    MD_TRY(md_cpu_reserve(b, &cpu->order, (size_t)(count + 1) * sizeof(int)));
    MD_TRY(md_cpu_reserve(b, &cpu->cell_start[job->ghosts], table_bytes));
    int *keys = cpu->keys.data, *order = cpu->order.data;
    int *start = memset(cpu->cell_start[job->ghosts].data, 0, table_bytes);
    *(job->ghosts ? &s->grid.ghost_start : &s->grid.start) = start;

    // Counted two places up, so that filling the cells leaves start[c] at the beginning of cell c.
    for (int k = 0; k < count; k++) {
        keys[k] = sort_key(job, s, k);
        start[keys[k] + 2]++;
    }
    for (int c = 0; c < cells; c++)
        start[c + 2] += start[c + 1];
    for (int k = 0; k < count; k++)
        order[start[keys[k] + 1]++] = k;
    for (int c = 0; c < cells; c++)
        order_cell(order + start[c], start[c + 1] - start[c], md_ids(s) + (job->ghosts ? s->count : 0));

    if (job->ghosts)
        for (int k = 0; k < count; k++)
            job->slots[order[k]] = s->count + k;
    else
        move_fields(b, order, start[cells]);
    return MD_OK;
}

// Neighbour lists and pair forces over the general list.
#include "cpu/cpu.h"

#include <stdio.h>

MdStatus md_cpu_list(MdBackend *b, const MdListRule *rule, MD_UNUSED const MdBox *box, MD_UNUSED bool settle,
                     MD_UNUSED bool afresh) {
    MdLinks *links = &((MdCpu *)b)->links;
    const MdView *s = &b->view;
    if (s->signal->fault != MD_RUNNING)
        return MD_OK;
    MD_TRY(md_cpu_renew(b, &links->count, (size_t)s->count * sizeof(int)));
    for (int needed = links->capacity;; needed += needed / 8) {
        links->atom_stride = links->capacity = needed;
        links->entry_stride = 1;
        MD_TRY(md_cpu_renew(b, &links->link, (size_t)s->count * (size_t)needed * sizeof(MdLink)));
        for (int i = 0; i < s->count; i++)
            needed = md_max(needed, md_links_fill(links, rule, s, i));
        if (needed == links->capacity)
            return MD_OK;
    }
}

MdStatus md_cpu_list_info(MdBackend *b, MdListInfo *info) {
    info->pairs = 0;
    for (int i = 0; i < b->view.count; i++)
        info->pairs += ((MdCpu *)b)->links.count[i];
    info->bytes = info->pairs * sizeof(MdLink) + (double)b->view.count * sizeof(int);
    snprintf(info->layout, sizeof info->layout, "general list");
    return MD_OK;
}

typedef void PairSum(const MdLinks *, const MdPairTable *, const MdView *, int, double *, double *);
#define LIST_SUMS(name) {[MD_MIXED] = md_links_sum_##name##_f, [MD_DOUBLE] = md_links_sum_##name##_d},
static PairSum *const pair_sums[][2] = {MD_EACH_PAIR(LIST_SUMS)};

MdStatus md_cpu_forces(MdBackend *b, const MdForceJob *job) {
    const MdView *s = &b->view;
    if (job->part == MD_INTERIOR)
        return MD_OK;
    for (int step = 0; step < md_max(job->steps, 1); step++) {
        if (!md_halted(s->signal, s->ticket + (uint64_t)step * MD_FUSED_TICKETS)) {
            double sum[MD_TALLIES] = {0};
            for (int i = 0; i < s->count; i++) {
                double f[3] = {0}, tally[MD_TALLIES] = {0};
                pair_sums[job->pair.formula][b->precision](&((MdCpu *)b)->links, &job->pair, s, i, f, tally);
                if (job->steps)
                    md_force_step(job, s, step, i, f, b->spare[MD_X]);
                else
                    md_force_store(job, s, i, f, tally, sum);
            }
            for (int k = 0; k < MD_TALLIES && job->totals; k++)
                job->totals[k] = sum[k] + (job->adds ? job->totals[k] : 0);
        }
        if (job->steps)
            md_backend_swap(b, MD_X);
    }
    return MD_OK;
}

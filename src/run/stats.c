#include "run/stats.h"

#include "base/memory.h"
#include "comm/comm.h"
#include "io/writer.h"
#include "run/cores.h"

static const struct {
    const char *name;
    MdStat section;
} kernels[MD_KERNELS] = {
    [MD_KERNEL_STEP] = {"step", MD_STAT_PAIR},   [MD_KERNEL_FORCES] = {"forces", MD_STAT_PAIR},
    [MD_KERNEL_PASS] = {"pass", MD_STAT_MODIFY}, [MD_KERNEL_MAP] = {"map", MD_STAT_MODIFY},
    [MD_KERNEL_SORT] = {"sort", MD_STAT_NEIGH},  [MD_KERNEL_LIST] = {"list", MD_STAT_NEIGH},
};

typedef struct {
    double of[MD_STATS];
    MdKernelUse kernel[MD_KERNELS];
} RankStats;

static RankStats measure_rank(const MdSim *sim, const MdPlanCounts *counts, double seconds) {
    const MdBackend *b = sim->backend;
    RankStats rank = {.of = {
                          [MD_STAT_LOOP] = seconds,
                          [MD_STAT_CPU] = counts->cpu_seconds,
                          [MD_STAT_COMM] = counts->traffic.exchange_seconds + counts->traffic.wait_seconds,
                          [MD_STAT_OUTPUT] = sim->writer->waited,
                          [MD_STAT_EXCHANGE] = counts->traffic.exchange_seconds,
                          [MD_STAT_WAITING] = counts->traffic.wait_seconds,
                          [MD_STAT_BYTES_SENT] = counts->traffic.bytes,
                          [MD_STAT_MESSAGES] = counts->traffic.messages,
                          [MD_STAT_OWNED] = b->view.count,
                          [MD_STAT_GHOSTS] = b->view.ghosts,
                          [MD_STAT_PAIRS] = counts->list.pairs,
                          [MD_STAT_DEVICE_BYTES] = (double)b->bytes_held,
                      }};
    for (int k = 0; k < MD_KERNELS; k++) {
        rank.kernel[k] = counts->kernel[k];
        rank.of[kernels[k].section] += counts->kernel[k].seconds;
        rank.of[MD_STAT_COMPUTE] += counts->kernel[k].seconds;
    }
    // A GPU computes while its host communicates, so the sections can add up to more than the loop.
    rank.of[MD_STAT_OTHER] =
        fmax(0, seconds - rank.of[MD_STAT_COMPUTE] - rank.of[MD_STAT_COMM] - rank.of[MD_STAT_OUTPUT]);
    return rank;
}

static MdSpread spread_of(const MdSim *sim, const RankStats *ranks, MdStat stat) {
    int size = md_comm_size(sim->comm);
    MdSpread spread = {.least = INFINITY, .most = -INFINITY};
    for (int r = 0; r < size; r++) {
        spread.least = fmin(spread.least, ranks[r].of[stat]);
        spread.most = fmax(spread.most, ranks[r].of[stat]);
        spread.mean += ranks[r].of[stat];
    }
    spread.mean /= size;
    double range = spread.most - spread.least, squares = 0;
    for (int r = 0; r < size; r++) {
        double value = ranks[r].of[stat];
        squares += (value - spread.mean) * (value - spread.mean);
        int bin = range > 0 ? (int)(MD_SPREAD_BINS * (value - spread.least) / range) : 0;
        spread.histogram[md_min(bin, MD_SPREAD_BINS - 1)]++;
    }
    spread.deviation = sqrt(squares / size);
    return spread;
}

static MdKernelStats mean_kernel(const MdSim *sim, const RankStats *ranks, MdKernel kernel, double peak_bandwidth) {
    int size = md_comm_size(sim->comm);
    MdKernelStats mean = {.name = kernels[kernel].name};
    for (int r = 0; r < size; r++) {
        const MdKernelUse *use = &ranks[r].kernel[kernel];
        mean.calls += (double)use->calls / size;
        mean.seconds += use->seconds / size;
        mean.bytes_read += use->bytes_read / size;
        mean.bytes_written += use->bytes_written / size;
    }
    double bytes = mean.bytes_read + mean.bytes_written;
    mean.bandwidth = bytes > 0 && mean.seconds > 0 ? bytes / mean.seconds : MD_UNKNOWN;
    mean.share_of_peak = mean.bandwidth > 0 && peak_bandwidth > 0 ? mean.bandwidth / peak_bandwidth : MD_UNKNOWN;
    return mean;
}

MdStatus md_stats_gather(MdSim *sim, double seconds, MdRunStats *stats) {
    MdPlanCounts counts;
    MD_TRY(md_plan_counts(sim, &counts));
    RankStats mine = measure_rank(sim, &counts, seconds);
    MD_SCOPED RankStats *ranks = NULL;
    MD_TRY(MD_NEW(ranks, md_comm_size(sim->comm)));
    MD_TRY(md_comm_gather_all(sim->comm, &mine, sizeof mine, ranks));
    double busiest = spread_of(sim, ranks, MD_STAT_COMPUTE).most;
    for (int r = 0; r < md_comm_size(sim->comm); r++)
        ranks[r].of[MD_STAT_IMBALANCE] = busiest - ranks[r].of[MD_STAT_COMPUTE];

    *stats = (MdRunStats){.steps = sim->step - sim->run.first,
                          .atoms = sim->atom_count,
                          .builds = counts.builds,
                          .dangerous = counts.dangerous,
                          .list = counts.list};
    for (int stat = 0; stat < MD_STATS; stat++)
        stats->of[stat] = spread_of(sim, ranks, stat);
    for (int k = 0; k < MD_KERNELS; k++)
        stats->kernel[k] = mean_kernel(sim, ranks, k, md_peak_of(&sim->backend->info).bandwidth);
    stats->seconds = stats->of[MD_STAT_LOOP].mean;
    stats->steps_per_second = stats->seconds > 0 ? (double)stats->steps / stats->seconds : 0;
    return MD_OK;
}

double md_stats_total(const MdSim *sim, const MdRunStats *stats, MdStat stat) {
    return stats->of[stat].mean * md_comm_size(sim->comm);
}

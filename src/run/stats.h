// What a run cost, over all ranks: the figures behind the summary and the report. docs/diagnostics.md defines them.
#ifndef MD_RUN_STATS_H
#define MD_RUN_STATS_H

#include "plan/plan.h"

typedef enum {
    MD_STAT_LOOP, // seconds, as are those up to MD_STAT_IMBALANCE
    MD_STAT_CPU,
    MD_STAT_PAIR,
    MD_STAT_NEIGH,
    MD_STAT_COMM,
    MD_STAT_OUTPUT,
    MD_STAT_MODIFY,
    MD_STAT_OTHER,
    MD_STAT_COMPUTE,
    MD_STAT_EXCHANGE,
    MD_STAT_WAITING,
    MD_STAT_IMBALANCE,
    MD_STAT_BYTES_SENT,
    MD_STAT_MESSAGES,
    MD_STAT_OWNED,
    MD_STAT_GHOSTS,
    MD_STAT_PAIRS,
    MD_STAT_DEVICE_BYTES,
    MD_STATS
} MdStat;

enum { MD_SPREAD_BINS = 10 };

// One figure over the ranks.
typedef struct {
    double least, mean, most, deviation;
    int histogram[MD_SPREAD_BINS]; // from least to most
} MdSpread;

// The mean over ranks.
typedef struct {
    const char *name;
    double calls, seconds, bytes_read, bytes_written;
    double bandwidth;     // bytes a second, or MD_UNKNOWN
    double share_of_peak; // from 0 to 1, or MD_UNKNOWN
} MdKernelStats;

typedef struct {
    int64_t steps, atoms, builds, dangerous;
    double seconds; // the mean loop time
    double steps_per_second;
    MdSpread of[MD_STATS];
    MdKernelStats kernel[MD_KERNELS];
    MdListInfo list; // of this rank
} MdRunStats;

// Collective. `seconds` is the loop time on this rank.
MdStatus md_stats_gather(MdSim *sim, double seconds, MdRunStats *stats);
// The sum over ranks.
double md_stats_total(const MdSim *sim, const MdRunStats *stats, MdStat stat);

#endif

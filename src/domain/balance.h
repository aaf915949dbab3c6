// Moving the cuts between ranks so that each slab holds as many atoms as the next.
#ifndef MD_DOMAIN_BALANCE_H
#define MD_DOMAIN_BALANCE_H

#include "base/args.h"
#include "system/sim.h"

typedef struct {
    double most;      // atoms on one rank
    double imbalance; // that over the mean
} MdLoad;

// What a fix balance asks of rebuilds, through MdDomain.balancer.
typedef struct MdBalancer {
    int64_t every;    // steps; 0 for every rebuild
    double threshold; // of the imbalance
    bool axes[3];
    double *results; // 4 device values: the imbalance after; the most atoms, the passes, the imbalance before
    bool due, moved; // in this rebuild
    MdLoad before;
} MdBalancer;

// Takes `shift DIMS NITER STOPTHRESH` or `rcb`.
MdStatus md_balance_parse_style(const MdSim *sim, MdArgs *args, bool axes[3]);
// Takes the keywords that may follow.
MdStatus md_balance_parse_keywords(const MdSim *sim, MdArgs *args);

// The rest are collective.
MdStatus md_balance_load(const MdSim *sim, int owned, MdLoad *load);
// By the host copy, which is then to be distributed.
MdStatus md_balance_shift(MdSim *sim, const bool axes[3]);

// Around the migration of a rebuild. They act on the device at once.
MdStatus md_balance_before(MdSim *sim, MdBalancer *balancer);
MdStatus md_balance_after(MdSim *sim, const MdBalancer *balancer);

#endif

// Evaluates forces, computes, fixes and outputs on the frames of stored trajectories.
#ifndef MD_RUN_RERUN_H
#define MD_RUN_RERUN_H

#include "io/dump/load.h"

typedef struct {
    char **paths;
    int path_count;
    int64_t first, last; // steps
    int64_t start, stop; // of ramps; -1 unless given
    int64_t every;       // only steps that are multiples of it, unless it is 0
    int skip;            // one frame in so many
    bool post;           // the full summary
    MdLoadRule rule;
} MdRerun;

MdStatus md_rerun(MdSim *sim, const MdRerun *rerun);

#endif

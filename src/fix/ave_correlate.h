// What fix ave/correlate shares with ave/correlate/long.
#ifndef MD_FIX_AVE_CORRELATE_H
#define MD_FIX_AVE_CORRELATE_H

#include "fix/averaging.h"
#include "kernel/op/average.h"

enum { MD_MOST_PENDING = 256 }; // samples whose products have not been added yet

#define MD_CORRELATE_TYPES "auto upper lower auto/upper auto/lower full first"

// Gives the job the pairs of values that one of those types stands for, and appends their names to a text.
MdStatus md_correlate_list_pairs(MdSim *sim, MdAveraging *averaging, int type, MdCorrelate *job, char **names);

#endif

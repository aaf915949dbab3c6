// How often something is written: every so many steps, or on the steps that an equal-style variable names.
#ifndef MD_IO_INTERVAL_H
#define MD_IO_INTERVAL_H

#include "expr/value.h"

typedef struct {
    int64_t every; // 0 for never
    MdValue next;  // counts instead if it is a variable
} MdInterval;

// Takes v_name, or an integer from `least` up.
MdStatus md_interval_arg(MdArgs *args, int64_t least, MdInterval *interval);
// Collective. The first such step after the current one, or INT64_MAX.
MdStatus md_interval_next(MdSim *sim, const MdInterval *interval, int64_t *step);

#endif

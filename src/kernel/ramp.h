#ifndef MD_KERNEL_RAMP_H
#define MD_KERNEL_RAMP_H

#include "kernel/portable.h"

// One component of a vector that changes linearly with one coordinate, and is level beyond the two ends.
typedef struct {
    int component, axis;
    double value[2], at[2];
} MdRamp;

MD_INLINE double md_ramp_at(const MdRamp *ramp, double coordinate) {
    double fraction = fmin(fmax((coordinate - ramp->at[0]) / (ramp->at[1] - ramp->at[0]), 0.0), 1.0);
    return ramp->value[0] + fraction * (ramp->value[1] - ramp->value[0]);
}

#endif

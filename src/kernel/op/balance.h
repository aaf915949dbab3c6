// Where the atoms are along each axis, for moving the cuts between ranks.
#ifndef MD_KERNEL_OP_BALANCE_H
#define MD_KERNEL_OP_BALANCE_H

#include "kernel/op.h"

enum { MD_PROFILE_BINS = 1 << 14 };

typedef struct {
    int *counts; // MD_PROFILE_BINS for each axis, over the fractional coordinate
} MdAxisProfile;

MD_MAP_OP(axis_profile, MdAxisProfile) {
    double x[3], fraction[3];
    md_get3(s, MD_X, i, x);
    md_box_fraction(s->box, x, fraction);
    for (int d = 0; d < 3; d++) {
        double at = s->box->periodic[d] ? fraction[d] - floor(fraction[d]) : fraction[d];
        int bin = (int)fmin(fmax(at * (int)MD_PROFILE_BINS, 0.0), MD_PROFILE_BINS - 1.0);
        md_atomic_add_int(&p->counts[d * MD_PROFILE_BINS + bin], 1);
    }
}

#endif

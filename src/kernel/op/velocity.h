// What `velocity create` keeps of the old velocities.
#ifndef MD_KERNEL_OP_VELOCITY_H
#define MD_KERNEL_OP_VELOCITY_H

#include "kernel/op/temperature.h"

typedef struct {
    int old, bias; // fields
    bool sums;     // keep all of the old velocity, not only its bias
    bool replaces; // a component that is not thermal gets nothing new
} MdOldVelocity;

MD_ATOM_OP(hold_velocity, MdOldVelocity, MD_READ_V) {
    md_set3(s, p->old, a->i, a->v);
}

MD_ATOM_OP(add_old_velocity, MdOldVelocity, MD_WRITE_V) {
    double biases[3];
    md_bias(s, p->bias, a->i, biases);
    for (int d = 0; d < 3; d++) {
        double bias = biases[d];
        double kept = p->sums || isnan(bias) ? md_reals(s, p->old, d)[a->i] : bias;
        a->v[d] = (p->replaces && isnan(bias) ? 0 : a->v[d]) + kept;
    }
}

#endif

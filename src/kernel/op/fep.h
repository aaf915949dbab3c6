// compute fep
#ifndef MD_KERNEL_OP_FEP_H
#define MD_KERNEL_OP_FEP_H

#include "kernel/op.h"

typedef struct {
    int charges, first_type, last_type;
    uint32_t group;
    double change;
} MdChargeChange;

MD_MAP_OP(change_charges, MdChargeChange) {
    if (md_masks(s)[i] & p->group && md_types(s)[i] >= p->first_type && md_types(s)[i] <= p->last_type)
        md_reals(s, p->charges, 0)[i] += p->change;
}

typedef struct {
    double *vector; // its first value comes as the change of the pair energy, without that of the tail
    double tail;    // that change, times the volume
    double kT;
    bool weighs_volume;
} MdPerturbation;

MD_SCALAR_OP(perturbation, MdPerturbation, MD_READS_BOX, MD_WRITES_MANY(p->vector, 3)) {
    double volume = md_box_length(s->box, 0) * md_box_length(s->box, 1) * md_box_length(s->box, 2);
    p->vector[0] += p->tail / volume;
    p->vector[1] = exp(-p->vector[0] / p->kT) * (p->weighs_volume ? volume : 1);
    p->vector[2] = volume;
}

#endif

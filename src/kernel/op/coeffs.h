// Changes the coefficients of a pair formula in the course of a run.
#ifndef MD_KERNEL_OP_COEFFS_H
#define MD_KERNEL_OP_COEFFS_H

#include "kernel/op.h"

typedef struct {
    void *coeffs; // `width` for each pair of types, of which the first is the squared cutoff
    int first, width;
    bool narrow, keeps_cutoffs;
    double value[120];
} MdSetCoeffs;

MD_MAP_OP(set_coeffs, MdSetCoeffs) {
    int at = p->first + i;
    if (p->keeps_cutoffs && at % p->width == 0)
        return;
    if (p->narrow)
        ((float *)p->coeffs)[at] = (float)p->value[i];
    else
        ((double *)p->coeffs)[at] = p->value[i];
}

#endif

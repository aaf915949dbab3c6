// Operations that look for mistakes.
#ifndef MD_KERNEL_OP_CHECKS_H
#define MD_KERNEL_OP_CHECKS_H

#include "kernel/op.h"

typedef struct {
    uint32_t group, others; // `others` may have the bits of several groups
} MdGroupOverlap;

// Counts the atoms of the group that are in one of the others too.
MD_MAP_OP(count_overlap, MdGroupOverlap) {
    sum[0] += md_masks(s)[i] & p->group && md_masks(s)[i] & p->others;
}

typedef struct {
    const char *message; // of the fault
} MdRefuseNan;

MD_ATOM_OP(refuse_nan_force, MdRefuseNan, MD_READ_F | MD_NO_GLOBALS) {
    if (isnan(a->f[0] + a->f[1] + a->f[2]))
        md_fault(s, p->message, md_ids(s)[a->i]);
}

#endif

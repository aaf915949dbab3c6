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
    const char *message;
} MdMassCheck;

MD_MAP_OP(check_masses, MdMassCheck) {
    if (!(md_mass(s, i, md_types(s)[i]) > 0))
        md_fault(s, p->message, md_ids(s)[i]);
}

#endif

// Whole per-atom fields of doubles.
#ifndef MD_KERNEL_OP_FIELDS_H
#define MD_KERNEL_OP_FIELDS_H

#include "kernel/op.h"

typedef struct {
    int to, from;
} MdFieldPair;

MD_MAP_OP(copy_field, MdFieldPair) {
    for (int c = 0; c < md_field(s, p->to)->columns; c++)
        md_reals(s, p->to, c)[i] = md_reals(s, p->from, c)[i];
}

MD_MAP_OP(swap_fields, MdFieldPair) {
    for (int c = 0; c < md_field(s, p->to)->columns; c++) {
        double value = md_reals(s, p->to, c)[i];
        md_reals(s, p->to, c)[i] = md_reals(s, p->from, c)[i];
        md_reals(s, p->from, c)[i] = value;
    }
}

#endif

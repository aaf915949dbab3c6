// compute count/type.
#ifndef MD_KERNEL_OP_COUNT_H
#define MD_KERNEL_OP_COUNT_H

#include "kernel/op/local.h"

typedef struct {
    MdLocalValues local; // for atoms, only its group is used
    bool of_atoms;
    int types;
    double *counts;
} MdCountByType;

// Bonds and angles that are switched off count too.
MD_MAP_OP(count_by_type, MdCountByType) {
    if (!(md_masks(s)[i] & p->local.group))
        return;
    for (int slot = 0; slot < (p->of_atoms ? 1 : p->local.slots); slot++) {
        int other[2];
        int type = p->of_atoms ? md_types(s)[i] : md_local_code(&p->local, s, i, slot, other) >> MD_CODE_TYPE_SHIFT;
        if (type >= 1 && type <= p->types)
            md_table_add(p->counts + type - 1, 1);
    }
}

#endif

// Ranges of atom types that do not overlap, for an analysis that treats each as one species.
#ifndef MD_KERNEL_TYPE_SETS_H
#define MD_KERNEL_TYPE_SETS_H

#include "kernel/portable.h"

enum { MD_MOST_TYPE_SETS = 8 };

typedef struct {
    int count, first[MD_MOST_TYPE_SETS], last[MD_MOST_TYPE_SETS];
} MdTypeSets;

// The first that has this type, or `count` if none has.
MD_INLINE int md_type_set(const MdTypeSets *sets, int type) {
    int k = 0;
    while (k < sets->count && (type < sets->first[k] || type > sets->last[k]))
        k++;
    return k;
}

#endif

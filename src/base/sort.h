// Sorting by integer keys, in linear time.
#ifndef MD_BASE_SORT_H
#define MD_BASE_SORT_H

#include "base/error.h"

#include <stdint.h>

// Rearranges `order`, which holds each number below `count` once, so that keys[order[k]] rises with k. Numbers with
// equal keys stay in the order that they had.
MdStatus md_sort_by_keys(const uint64_t *keys, int *order, int count);

#endif

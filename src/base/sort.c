// A radix sort. Keys that lie close together, as the IDs of atoms mostly do, take a single pass.
#include "base/sort.h"

#include "base/memory.h"

#include <string.h>

enum { DIGIT_BITS = 11, MOST_BINS_PER_KEY = 4 };

// Bits of the difference between a key and the least one.
typedef struct {
    uint64_t least, mask;
    int shift;
} Digit;

static uint64_t digit_of(Digit digit, uint64_t key) {
    return (key - digit.least) >> digit.shift & digit.mask;
}

static MdStatus sort_by_digit(const uint64_t *keys, int *order, int count, Digit digit, size_t bins) {
    MD_SCOPED int *start = NULL, *sorted = NULL;
    MD_TRY(MD_NEW(start, bins + 1));
    MD_TRY(MD_NEW(sorted, count));
    for (int k = 0; k < count; k++)
        start[digit_of(digit, keys[k]) + 1]++;
    for (size_t bin = 0; bin < bins; bin++)
        start[bin + 1] += start[bin];
    for (int k = 0; k < count; k++)
        sorted[start[digit_of(digit, keys[order[k]])]++] = order[k];
    memcpy(order, sorted, (size_t)count * sizeof *order);
    return MD_OK;
}

MdStatus md_sort_by_keys(const uint64_t *keys, int *order, int count) {
    if (count < 2)
        return MD_OK;
    uint64_t least = UINT64_MAX, most = 0, varying = 0;
    for (int k = 0; k < count; k++) {
        least = keys[k] < least ? keys[k] : least;
        most = keys[k] > most ? keys[k] : most;
        varying |= keys[k] ^ keys[0];
    }
    if (most - least < MOST_BINS_PER_KEY * (uint64_t)count)
        return sort_by_digit(keys, order, count, (Digit){least, UINT64_MAX}, most - least + 1);
    for (Digit digit = {0, (1 << DIGIT_BITS) - 1}; digit.shift < 64; digit.shift += DIGIT_BITS)
        if (digit_of(digit, varying))
            MD_TRY(sort_by_digit(keys, order, count, digit, digit.mask + 1));
    return MD_OK;
}

#include "io/dump/rows.h"

#include "base/memory.h"

#include <string.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

typedef struct {
    uint64_t key;
    int row;
} Entry;

// Integers that are ordered as the doubles are. Adding zero turns -0 into 0.
static uint64_t ordered_bits(double value) {
    uint64_t bits = 0;
    value += 0.0;
    memcpy(&bits, &value, sizeof bits);
    return bits >> 63 ? ~bits : bits | (uint64_t)1 << 63;
}

MdRowKey md_row_key(const MdRows *rows, int k) {
    const double *row = md_row(rows, k);
    double value = rows->sort < 0 ? -row[-rows->sort] : row[rows->sort];
    return (MdRowKey){rows->sort ? ordered_bits(value) : 0, (uint64_t)row[0]};
}

// A stable radix sort, which skips the digits that all keys share. Gives whichever array holds the result.
static const Entry *sort_entries(Entry *entries, Entry *spare, int count) {
    uint64_t varying = 0;
    for (int k = 0; k < count; k++)
        varying |= entries[k].key ^ entries[0].key;
    for (int shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((varying >> shift) % DIGITS == 0)
            continue;
        int start[DIGITS + 1] = {0};
        for (int k = 0; k < count; k++)
            start[(entries[k].key >> shift) % DIGITS + 1]++;
        for (int digit = 0; digit < DIGITS; digit++)
            start[digit + 1] += start[digit];
        for (int k = 0; k < count; k++)
            spare[start[(entries[k].key >> shift) % DIGITS]++] = entries[k];
        Entry *sorted = spare;
        spare = entries;
        entries = sorted;
    }
    return entries;
}

MdStatus md_rows_sort(MdRows *rows) {
    MD_SCOPED Entry *entries = NULL;
    MD_TRY(MD_NEW(entries, 2 * (size_t)rows->count));
    MD_TRY(MD_RESIZE(rows->order, rows->count));
    for (int k = 0; k < rows->count; k++)
        rows->order[k] = k;
    for (int by_column = 0; by_column <= (rows->sort != 0); by_column++) {
        for (int k = 0; k < rows->count; k++) {
            MdRowKey key = md_row_key(rows, k);
            entries[k] = (Entry){by_column ? key.column : key.id, rows->order[k]};
        }
        const Entry *sorted = sort_entries(entries, entries + rows->count, rows->count);
        for (int k = 0; k < rows->count; k++)
            rows->order[k] = sorted[k].row;
    }
    return MD_OK;
}

#include "io/dump/rows.h"

#include "base/memory.h"
#include "base/sort.h"

#include <string.h>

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

MdStatus md_rows_sort(MdRows *rows) {
    const MdRows stored = {rows->values, rows->count, rows->width, rows->sort};
    MD_SCOPED uint64_t *keys = NULL;
    MD_TRY(MD_NEW(keys, rows->count));
    MD_TRY(MD_RESIZE(rows->order, rows->count));
    for (int k = 0; k < rows->count; k++) {
        rows->order[k] = k;
        keys[k] = md_row_key(&stored, k).id;
    }
    MD_TRY(md_sort_by_keys(keys, rows->order, rows->count));
    if (!rows->sort)
        return MD_OK;
    for (int k = 0; k < rows->count; k++)
        keys[k] = md_row_key(&stored, k).column;
    return md_sort_by_keys(keys, rows->order, rows->count);
}

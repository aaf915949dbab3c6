// Rows of doubles, one for each atom: its ID, and then the columns of a dump.
#ifndef MD_IO_DUMP_ROWS_H
#define MD_IO_DUMP_ROWS_H

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    double *values;
    int count, width;
    int sort;   // by ID if 0, else first by that column, and downwards if negative
    int *order; // of the rows once sorted, from the heap; NULL if they are stored in order
} MdRows;

typedef struct {
    uint64_t column, id;
} MdRowKey;

static inline const double *md_row(const MdRows *rows, int k) {
    return rows->values + (int64_t)(rows->order ? rows->order[k] : k) * rows->width;
}

static inline bool md_row_key_before(MdRowKey a, MdRowKey b) {
    return a.column != b.column ? a.column < b.column : a.id < b.id;
}

MdRowKey md_row_key(const MdRows *rows, int k);
// Sets `order`.
MdStatus md_rows_sort(MdRows *rows);

#endif

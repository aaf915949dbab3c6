// Arrays that the library's caller has on the device.
#ifndef MD_KERNEL_OP_LIBRARY_H
#define MD_KERNEL_OP_LIBRARY_H

#include "kernel/op.h"

enum { MD_MOST_GIVEN_COLUMNS = 6 };

typedef struct {
    const void *data;
    int64_t strides[2]; // of rows and of columns, in elements
    int columns;
    bool is_float; // else double
    int field;     // that gets the rows, or -1
    const char *not_finite;
} MdGivenRows;

// The sums are those of the columns.
MD_MAP_OP(take_rows, MdGivenRows) {
    for (int c = 0; c < MD_MOST_GIVEN_COLUMNS; c++)
        if (c < p->columns) {
            int64_t at = i * p->strides[0] + c * p->strides[1];
            double value = p->is_float ? ((const float *)p->data)[at] : ((const double *)p->data)[at];
            if (!isfinite(value)) {
                md_fault(s, p->not_finite, p->field < 0 ? 0 : md_ids(s)[i]);
                continue;
            }
            sum[c] += value;
            if (p->field >= 0)
                md_reals(s, p->field, c)[i] = value;
        }
}

#endif

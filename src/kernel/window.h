// `ave one`, `ave running` and `ave window`: totals over the results of several periods.
#ifndef MD_KERNEL_WINDOW_H
#define MD_KERNEL_WINDOW_H

#include "kernel/portable.h"

typedef struct {
    double *total;  // NULL if each period stands alone
    double *oldest; // the results that now leave the window, at first zeros; NULL if none ever do
    double periods; // in the total, with this one
} MdWindow;

// Enters this period's result k, and gives the total.
MD_INLINE double md_window_add(const MdWindow *window, int64_t k, double result) {
    if (!window->total)
        return result;
    window->total[k] += result;
    if (window->oldest) {
        window->total[k] -= window->oldest[k];
        window->oldest[k] = result;
    }
    return window->total[k];
}

#endif

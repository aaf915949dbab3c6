#ifndef MD_BASE_CLOCK_H
#define MD_BASE_CLOCK_H

#include <time.h>

// Seconds since an arbitrary moment.
static inline double md_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif

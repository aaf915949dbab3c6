#ifndef MD_BASE_CLOCK_H
#define MD_BASE_CLOCK_H

#include <time.h>

static inline double md_clock_read(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

// Seconds since an arbitrary moment.
static inline double md_clock(void) {
    return md_clock_read(CLOCK_MONOTONIC);
}

// Seconds for which this process has used a processor.
static inline double md_cpu_clock(void) {
    return md_clock_read(CLOCK_PROCESS_CPUTIME_ID);
}

#endif

// A *team* shares out one piece of work within a map. Each takes MD_TEAM_INDICES consecutive indices, of which only
// the first MD_TEAM are *members* and do anything. On a GPU those are the threads of one block; on the CPU a team has
// one member. All members must reach each of the calls below.
#ifndef MD_KERNEL_TEAM_H
#define MD_KERNEL_TEAM_H

#include "kernel/portable.h"

enum { MD_TEAM_INDICES = 128 };

#ifdef __CUDA_ARCH__
#define MD_TEAM MD_TEAM_INDICES
#else
#define MD_TEAM 1
#endif

// Each member then sees what the others have written.
MD_INLINE void md_team_wait(void) {
#ifdef __CUDA_ARCH__
    __syncwarp();
    __syncthreads();
#endif
}

// Gives all members the sum of their values, or the least. It waits too.
MD_INLINE double md_team_reduce(double value, MD_UNUSED bool least) {
#ifdef __CUDA_ARCH__
    enum { LANES = 32 };
    __shared__ double by_warp[MD_TEAM / LANES];
    md_team_wait();
    for (int distance = LANES / 2; distance; distance /= 2) {
        double other = __shfl_xor_sync(~0U, value, distance);
        value = least ? fmin(value, other) : value + other;
    }
    if (threadIdx.x % LANES == 0)
        by_warp[threadIdx.x / LANES] = value;
    md_team_wait();
    value = by_warp[0];
    for (int warp = 1; warp < MD_TEAM / LANES; warp++)
        value = least ? fmin(value, by_warp[warp]) : value + by_warp[warp];
#endif
    return value;
}

MD_INLINE double md_team_sum(double value) {
    return md_team_reduce(value, false);
}

MD_INLINE int md_team_least(int value) {
    return (int)md_team_reduce(value, true);
}

#endif

// A *team* is for a map whose steps follow one another, but which can share out the work of each step. Plan it for
// MD_TEAM_INDICES, and return at once unless i < MD_TEAM. On a GPU those are the threads of one block; on the CPU the
// team has one member. All members must reach each of the calls below.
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

// All members get the same sum. It waits too.
MD_INLINE double md_team_sum(double value) {
#ifdef __CUDA_ARCH__
    enum { LANES = 32 };
    __shared__ double by_warp[MD_TEAM / LANES];
    md_team_wait();
    for (int distance = LANES / 2; distance; distance /= 2)
        value += __shfl_xor_sync(~0U, value, distance);
    if (threadIdx.x % LANES == 0)
        by_warp[threadIdx.x / LANES] = value;
    md_team_wait();
    value = 0;
    for (int warp = 0; warp < MD_TEAM / LANES; warp++)
        value += by_warp[warp];
#endif
    return value;
}

#endif

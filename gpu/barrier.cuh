// A barrier over the blocks of a cooperative launch. It needs compute capability 7.
#pragma once

#include "gpu.cuh"

// Code for older GPUs must compile, but is never launched.
#if __CUDA_ARCH__ >= 700
#define MD_SCOPED_ASM(...) asm volatile(__VA_ARGS__)
#else
#define MD_SCOPED_ASM(...) __trap()
#endif

// Sixteen bytes, as L2 has them at one instant.
__device__ __forceinline__ uint4 md_receive(const void *address) {
    uint4 p = {};
    MD_SCOPED_ASM("ld.relaxed.gpu.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                  : "=r"(p.x), "=r"(p.y), "=r"(p.z), "=r"(p.w)
                  : "l"(address));
    return p;
}

// One thread of each block arrives, and its whole warp waits. There are two halves so that work which needs no other
// block fits between. Each round flips the counter's top bit and leaves the others zero. Waiting does not empty L1, so
// what other blocks wrote must be read past it.
struct MdBarrier {
    static constexpr unsigned PHASE = 0x80000000;
    unsigned phase;

    // The phase cannot change before this block has arrived.
    __device__ __forceinline__ void start(const unsigned *counter) {
        phase = md_receive(counter).x;
    }

    // With RELEASES, the block's earlier writes reach L2 first. That takes as long again.
    template <bool RELEASES>
    __device__ __forceinline__ void arrive(unsigned *counter, int blocks) const {
        MD_UNUSED unsigned share = blockIdx.x ? 1 : PHASE - (blocks - 1);
        if (RELEASES)
            MD_SCOPED_ASM("red.add.release.gpu.global.u32 [%0], %1;" ::"l"(counter), "r"(share) : "memory");
        else
            MD_SCOPED_ASM("red.add.relaxed.gpu.global.u32 [%0], %1;" ::"l"(counter), "r"(share) : "memory");
    }

    // Gives the counter and the three words after it, as they were then.
    __device__ __forceinline__ uint4 wait(const unsigned *counter) {
        uint4 seen;
        do
            seen = md_receive(counter);
        while (!__all_sync(MD_ALL_LANES, (seen.x ^ phase) & PHASE));
        phase ^= PHASE;
        return seen;
    }
};

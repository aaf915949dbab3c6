// A barrier over all blocks of a cooperative launch, in two halves so that work which needs no other block fits
// between. Each round flips the counter's top bit and leaves the others zero.
//
// Waiting does not empty L1, which holds the lists. What other blocks wrote must be read past it, with __ldcg.
#pragma once

#include "gpu.cuh"

struct MdBarrier {
    static constexpr unsigned PHASE = 0x80000000;
    volatile unsigned *counter; // NULL in all threads but one
    unsigned phase;

    // The phase cannot change before this block has arrived.
    __device__ explicit MdBarrier(unsigned *shared_counter)
        : counter(threadIdx.x == blockDim.x - 1 ? shared_counter : nullptr), phase(counter ? read() : 0) {
    }

    __device__ __forceinline__ unsigned read() const {
#if __CUDA_ARCH__ >= 700
        unsigned value;
        asm volatile("ld.relaxed.gpu.u32 %0, [%1];" : "=r"(value) : "l"(counter) : "memory");
        return value;
#else
        return *counter;
#endif
    }

    __device__ __forceinline__ void arrive() const {
        unsigned share = blockIdx.x ? 1 : PHASE - (gridDim.x - 1);
        __syncthreads();
        if (!counter)
            return;
#if __CUDA_ARCH__ >= 700
        asm volatile("red.add.release.gpu.u32 [%0], %1;" ::"l"(counter), "r"(share) : "memory");
#else
        __threadfence();
        atomicAdd(const_cast<unsigned *>(counter), share);
#endif
    }

    __device__ __forceinline__ void wait() {
        while (counter && !((read() ^ phase) & PHASE))
            ;
        phase ^= PHASE;
        __syncthreads();
    }
};

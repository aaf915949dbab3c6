// The kernel of a stretch, which has every operation and every formula.
#include <stdint.h>

// For the message of a fault. The threads of a block may be in different stages.
static __shared__ uint16_t steps_into_launch[512];
#ifdef __CUDA_ARCH__
#define MD_STEPS_INTO_LAUNCH steps_into_launch[threadIdx.x]
#endif

#include "kernel/interpret.h"
#include "program.cuh"
#include "reduce.cuh"

static __device__ __forceinline__ void enter(const MdStage &stage) {
    steps_into_launch[threadIdx.x] = stage.step;
}

static __device__ __forceinline__ double merge(bool maximum, double a, double b) {
    return maximum ? fmax(a, b) : a + b;
}

// Over all lanes and their parts. One branch chooses, where `merge` would work out both at each stage.
template <int N>
static __device__ __forceinline__ double merge_warp(bool maximum, const double (&part)[N]) {
    return maximum ? MdReducer<true>::over_lanes(part) : MdReducer<false>::over_lanes(part);
}

#include "leader.cuh"
#include "worker.cuh"

template <typename Real>
static __global__ void __launch_bounds__(MD_PERSISTENT_THREADS)
    persist(MD_CONSTANT MdPairing<Real> pairing, MD_CONSTANT MdView s, MD_CONSTANT MdPersistentJob p) {
#if __CUDA_ARCH__ >= 700 // which spares compiling it for GPUs that never run it
    md_await_previous();
    if (blockIdx.x == gridDim.x - 1) {
        if (!__any_sync(MD_ALL_LANES, md_halted(&s, s.ticket)))
            lead(p, s);
        return;
    }
    Worker<Real> worker = {p, pairing, s, {p, pairing, s}};
    if (!worker.start())
        return;
#pragma unroll 1
    for (int number = 0; number < p.stages && worker.run(number); number++)
        ;
    worker.finish();
#endif
}

const void *md_persistent_kernel(MdPrecision precision) {
    return precision == MD_MIXED ? reinterpret_cast<const void *>(persist<float>)
                                 : reinterpret_cast<const void *>(persist<double>);
}

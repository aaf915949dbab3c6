// Sums and maxima over a grid, in a fixed order. Each block leaves its partial result in memory, and whichever block
// finishes last combines them.
#pragma once

#include "gpu.cuh"

struct MdPartials {
    double *values;     // MD_MAX_SUMS for each block
    unsigned *finished; // zero between reductions
};

inline MdStatus md_gpu_partials(MdGpu *gpu, int blocks, MdPartials *partials) {
    MD_TRY(md_gpu_reserve(gpu, &gpu->finished, 1, &partials->finished));
    return md_gpu_reserve(gpu, &gpu->partials, static_cast<size_t>(blocks) * MD_MAX_SUMS, &partials->values);
}

// True in the whole of the one block that arrives last, which then sees what the others wrote before they arrived.
__device__ __forceinline__ bool md_arrives_last(unsigned *finished) {
    __syncthreads();
    bool last = false;
    if (threadIdx.x == 0) {
        __threadfence();
        last = atomicInc(finished, gridDim.x - 1) == gridDim.x - 1;
        __threadfence();
    }
    return __syncthreads_or(last);
}

__device__ __forceinline__ double md_merge(double a, double b, bool maximum) {
    return maximum ? fmax(a, b) : a + b;
}

// Thread k gets the block's result for accumulator k.
template <int N>
__device__ __forceinline__ double md_reduce_block(double (&sum)[N], int count, bool maximum) {
    __shared__ double by_warp[N][MD_WARP];
#pragma unroll
    for (int k = 0; k < N; k++) {
        if (k >= count)
            break;
        for (int distance = MD_WARP / 2; distance; distance /= 2)
            sum[k] = md_merge(sum[k], __shfl_xor_sync(MD_ALL_LANES, sum[k], distance), maximum);
        if (threadIdx.x % MD_WARP == 0)
            by_warp[k][threadIdx.x / MD_WARP] = sum[k];
    }
    __syncthreads();
    double result = md_reduction_identity(maximum);
    for (unsigned warp = 0; threadIdx.x < count && warp < blockDim.x / MD_WARP; warp++)
        result = md_merge(result, by_warp[threadIdx.x][warp], maximum);
    return result;
}

// Called once for each block index, by all threads, though perhaps over several launches of one shape. True in the
// block that has stored the result, adding it to the old one if `adds`.
template <int N>
__device__ __forceinline__ bool md_reduce(double (&sum)[N], const MdReduction &reduction, const MdPartials &partials,
                                          bool adds = false) {
    double result = md_reduce_block(sum, reduction.count, reduction.maximum);
    if (gridDim.x > 1) {
        if (threadIdx.x < reduction.count)
            partials.values[threadIdx.x * gridDim.x + blockIdx.x] = result;
        if (!md_arrives_last(partials.finished))
            return false;
#pragma unroll
        for (int k = 0; k < N; k++)
            sum[k] = md_reduction_identity(reduction.maximum);
        for (unsigned block = threadIdx.x; block < gridDim.x; block += blockDim.x)
#pragma unroll
            for (int k = 0; k < N; k++)
                if (k < reduction.count)
                    sum[k] = md_merge(sum[k], __ldcg(&partials.values[k * gridDim.x + block]), reduction.maximum);
        result = md_reduce_block(sum, reduction.count, reduction.maximum);
    }
    if (threadIdx.x < reduction.count)
        reduction.into[threadIdx.x] = adds ? reduction.into[threadIdx.x] + result : result;
    __syncthreads();
    return true;
}

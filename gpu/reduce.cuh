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
    __syncwarp();
    __syncthreads();
    bool last = false;
    if (threadIdx.x == 0) {
        unsigned before;
#if __CUDA_ARCH__ >= 700
        asm volatile("atom.inc.acq_rel.gpu.u32 %0, [%1], %2;"
                     : "=r"(before)
                     : "l"(finished), "r"(gridDim.x - 1)
                     : "memory");
#else
        __threadfence();
        before = atomicInc(finished, gridDim.x - 1);
        __threadfence();
#endif
        last = before == gridDim.x - 1;
    }
    return __syncthreads_or(last);
}

template <bool MAXIMUM>
struct MdReducer {
    static __device__ __forceinline__ double merge(double a, double b) {
        return MAXIMUM ? fmax(a, b) : a + b;
    }

    template <int N>
    static __device__ __forceinline__ void over_warp(double (&sum)[N], int count, double (*by_warp)[MD_WARP]) {
        constexpr int TOGETHER = 4; // accumulators whose shuffles overlap
#pragma unroll
        for (int first = 0; first < N; first += TOGETHER) {
            if (first >= count)
                break;
#pragma unroll 1
            for (int distance = MD_WARP / 2; distance; distance /= 2)
#pragma unroll
                for (int k = first; k < first + TOGETHER && k < N; k++)
                    sum[k] = merge(sum[k], __shfl_xor_sync(MD_ALL_LANES, sum[k], distance));
#pragma unroll
            for (int k = first; k < first + TOGETHER && k < N; k++)
                if (threadIdx.x % MD_WARP == 0)
                    by_warp[k][threadIdx.x / MD_WARP] = sum[k];
        }
    }

    template <int N>
    static __device__ __forceinline__ double over_lanes(const double (&part)[N]) {
        double result = part[0];
        for (int n = 1; n < N; n++)
            result = merge(result, part[n]);
#pragma unroll
        for (int distance = MD_WARP / 2; distance; distance /= 2)
            result = merge(result, __shfl_xor_sync(MD_ALL_LANES, result, distance));
        return result;
    }

    static __device__ __forceinline__ double over_block(const double by_warp[MD_WARP]) {
        double result = md_reduction_identity(MAXIMUM);
#pragma unroll 4
        for (unsigned warp = 0; warp < blockDim.x / MD_WARP; warp++)
            result = merge(result, by_warp[warp]);
        return result;
    }

    // Half a warp takes each accumulator.
    static __device__ __forceinline__ void over_grid(const MdReduction &reduction, const double *partials, bool adds) {
        constexpr int TEAM = MD_WARP / 2, LOADS = 8; // in flight at once
#pragma unroll 1
        for (int first = 0; first < reduction.count; first += blockDim.x / TEAM) {
            int k = first + threadIdx.x / TEAM;
            double result = md_reduction_identity(MAXIMUM);
#pragma unroll 1
            for (unsigned base = 0; base < gridDim.x; base += LOADS * TEAM) {
                double value[LOADS];
                for (int n = 0; n < LOADS; n++) {
                    unsigned block = base + n * TEAM + threadIdx.x % TEAM;
                    value[n] = k < reduction.count && block < gridDim.x ? __ldcg(&partials[k * gridDim.x + block])
                                                                        : md_reduction_identity(MAXIMUM);
                }
                for (int n = 0; n < LOADS; n++)
                    result = merge(result, value[n]);
            }
            for (int distance = TEAM / 2; distance; distance /= 2)
                result = merge(result, __shfl_xor_sync(MD_ALL_LANES, result, distance));
            if (k < reduction.count && threadIdx.x % TEAM == 0)
                reduction.into[k] = adds ? reduction.into[k] + result : result;
        }
    }
};

// Called once for each block index, by all threads, though perhaps over several launches of one shape. True in the
// block that has stored the result, adding it to the old one if `adds`.
template <int N>
__device__ __forceinline__ bool md_reduce(double (&sum)[N], const MdReduction &reduction, const MdPartials &partials,
                                          bool adds = false) {
    __shared__ double by_warp[N][MD_WARP];
    // A long loop can leave a warp's lanes apart. If they enter a branch so, they part again where it ends, and a
    // barrier after that fails. So they are brought together first, and no branch below has a barrier inside it.
    __syncwarp();
    if (reduction.maximum)
        MdReducer<true>::over_warp(sum, reduction.count, by_warp);
    else
        MdReducer<false>::over_warp(sum, reduction.count, by_warp);
    __syncthreads();
    if (threadIdx.x < reduction.count)
        partials.values[threadIdx.x * gridDim.x + blockIdx.x] =
            reduction.maximum ? MdReducer<true>::over_block(by_warp[threadIdx.x])
                              : MdReducer<false>::over_block(by_warp[threadIdx.x]);
    if (!md_arrives_last(partials.finished))
        return false;
    if (reduction.maximum)
        MdReducer<true>::over_grid(reduction, partials.values, adds);
    else
        MdReducer<false>::over_grid(reduction, partials.values, adds);
    __syncthreads();
    return true;
}

// The distance filter of the list build: 16 atoms x against an octet of 8 atoms y, as the matrix product
// |y|^2 - 2 x.y on the tensor cores. Each number is the sum of two halves, which gives it 22 bits.
// Lane 4g + t gets atoms g and g + 8 against classes 2t and 2t + 1.
#pragma once

#include "gpu.cuh"

#include <cuda_fp16.h>

// Bounds the error of a squared distance, as a share of the largest squared length.
constexpr double MD_FILTER_ERROR = 0x1p-18;
// The same for a distance taken from two split positions, as a share of the largest length times that distance.
constexpr double MD_SPLIT_ERROR = 0x1p-18;
constexpr int MD_FILTER_BATCH = 8; // octets

// x, y, z and the squared length: the leading halves, then the remainders.
struct alignas(16) MdSplit {
    __half2 high[2], low[2];
};

__device__ __forceinline__ MdSplit md_split(float x, float y, float z, float length2) {
    float2 pairs[] = {{x, y}, {z, length2}};
    MdSplit split;
    for (int k = 0; k < 2; k++) {
        split.high[k] = __float22half2_rn(pairs[k]);
        split.low[k] =
            __floats2half2_rn(pairs[k].x - __low2float(split.high[k]), pairs[k].y - __high2float(split.high[k]));
    }
    return split;
}

// Further than any atom.
__device__ __forceinline__ MdSplit md_split_dummy() {
    return md_split(0, 0, 0, 60000);
}

__device__ __forceinline__ float4 md_unsplit(MdSplit p) {
    return make_float4(__low2float(p.high[0]) + __low2float(p.low[0]), __high2float(p.high[0]) + __high2float(p.low[0]),
                       __low2float(p.high[1]) + __low2float(p.low[1]),
                       __high2float(p.high[1]) + __high2float(p.low[1]));
}

struct MdFilter {
    float4 own[2];
    float bias[2];
    unsigned high[2], low[2]; // this lane's part of (-2x, 1, -2x, 1)

    static __device__ __forceinline__ unsigned factors(const __half2 part[2], float last) {
        bool second = threadIdx.x % 2;
        float2 pair = __half22float2(second ? part[1] : part[0]);
        __half2 factor = __floats2half2_rn(-2 * pair.x, second ? last : -2 * pair.y);
        return *reinterpret_cast<unsigned *>(&factor);
    }

    // For atom g + 8 * h. One that does not exist passes nothing.
    __device__ __forceinline__ void set(int h, MdSplit position, float limit, bool exists) {
        own[h] = md_unsplit(position);
        bias[h] = exists ? own[h].w - limit : 1e30f;
        high[h] = factors(position.high, 1);
        low[h] = factors(position.low, 0);
    }

    // The squared distances less the limit, for the octets whose byte offsets lanes first, first + 1, ... hold.
    __device__ __forceinline__ void test(const MdSplit *slots, int octet, int first,
                                         float d[MD_FILTER_BATCH][4]) const {
#if __CUDA_ARCH__ >= 750
        unsigned y[MD_FILTER_BATCH], lane = threadIdx.x % MD_WARP,
                                     base = __cvta_generic_to_shared(slots + lane % MD_CLASSES);
#pragma unroll
        for (int b = 0; b < MD_FILTER_BATCH; b += 4)
            asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                         : "=r"(y[b]), "=r"(y[b + 1]), "=r"(y[b + 2]), "=r"(y[b + 3])
                         : "r"(base + __shfl_sync(MD_ALL_LANES, octet, first + b + lane / MD_CLASSES)));
#pragma unroll
        for (int b = MD_FILTER_BATCH - 1; b >= 0; b--)
            asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%7, "
                         "%7, %8, %8};"
                         : "=f"(d[b][0]), "=f"(d[b][1]), "=f"(d[b][2]), "=f"(d[b][3])
                         : "r"(low[0]), "r"(low[1]), "r"(y[b]), "f"(bias[0]), "f"(bias[1]));
#pragma unroll
        for (int b = MD_FILTER_BATCH - 1; b >= 0; b--)
            asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, "
                         "%1, %2, %3};"
                         : "+f"(d[b][0]), "+f"(d[b][1]), "+f"(d[b][2]), "+f"(d[b][3])
                         : "r"(high[0]), "r"(high[1]), "r"(y[b]));
#else // no such instructions: the same numbers from the CUDA cores
#pragma unroll
        for (int b = 0; b < MD_FILTER_BATCH; b++) {
            const MdSplit *pair =
                slots + __shfl_sync(MD_ALL_LANES, octet, first + b) / MD_SLOT_BYTES + threadIdx.x % 4 * 2;
            for (int c = 0; c < 2; c++) {
                float4 y = md_unsplit(pair[c]);
                for (int h = 0; h < 2; h++)
                    d[b][2 * h + c] =
                        fma(-2 * own[h].x, y.x, fma(-2 * own[h].y, y.y, fma(-2 * own[h].z, y.z, y.w))) + bias[h];
            }
        }
#endif
    }
};

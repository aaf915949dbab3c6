// The distance filter of the list build: 16 atoms x against an octet of 8 atoms y, as the matrix product
// |y|^2 - 2 x.y on the tensor cores. Each number is the sum of two halves, which gives it 22 bits.
// Lane 4g + t gets atoms g and g + 8 against classes 2t and 2t + 1.
//
// If the radius varies with the types, those that agree modulo 8 are of one *kind*. A second product, with the unit
// vector of y's kind, then adds how far x's squared radius for that kind falls short of the limit.
#pragma once

#include "gpu.cuh"

#include <cuda_fp16.h>

// Bounds the error of a squared distance, as a share of the largest squared length.
constexpr double MD_FILTER_ERROR = 0x1p-18;
// The same for a distance taken from two split positions, as a share of the largest length times that distance.
constexpr double MD_SPLIT_ERROR = 0x1p-18;
// What the second product adds to the first error, as a share of the limit.
constexpr double MD_KINDS_ERROR = 0x1p-18;
constexpr int MD_FILTER_BATCH = 8; // octets
constexpr int MD_KINDS = 8;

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

// What the filter reads, all in shared memory.
struct MdFilterSlots {
    MdSplit *position;
    unsigned *tag; // type << 16 | chunk
    uint4 *unit;   // of each kind: eight halves

    __device__ __forceinline__ int kind(int slot) const {
        return (tag[slot] >> 16) % MD_KINDS;
    }

    // For the whole block. A barrier must follow.
    __device__ __forceinline__ void set_units() const {
        for (unsigned k = threadIdx.x; k < MD_KINDS * MD_KINDS; k += blockDim.x)
            reinterpret_cast<__half *>(unit)[k] = __float2half(k / MD_KINDS == k % MD_KINDS);
    }
};

struct MdFilter {
    float4 own[2];
    float bias[2];
    __half2 high[2], low[2];                     // this lane's part of (-2x, 1, -2x, 1)
    __half2 shortfall_high[2], shortfall_low[2]; // for kinds 2t and 2t + 1

    static __device__ __forceinline__ __half2 factors(const __half2 part[2], float last) {
        bool second = threadIdx.x % 2;
        float2 pair = __half22float2(second ? part[1] : part[0]);
        return __floats2half2_rn(-2 * pair.x, second ? last : -2 * pair.y);
    }

    // For atom g + 8 * h. One that does not exist passes nothing.
    __device__ __forceinline__ void set(int h, MdSplit position, float limit, bool exists) {
        own[h] = md_unsplit(position);
        bias[h] = exists ? own[h].w - limit : 1e30f;
        high[h] = factors(position.high, 1);
        low[h] = factors(position.low, 0);
    }

    // At [h][c], that of atom g + 8 * h for kind 2t + c.
    __device__ __forceinline__ void set_shortfalls(const float shortfall[2][2]) {
        MdSplit split = md_split(shortfall[0][0], shortfall[0][1], shortfall[1][0], shortfall[1][1]);
        for (int h = 0; h < 2; h++) {
            shortfall_high[h] = split.high[h];
            shortfall_low[h] = split.low[h];
        }
    }

#if __CUDA_ARCH__ >= 750
    // Four right-hand factors. Lane 8m + c names the 16 bytes that are column c of the m-th.
    static __device__ __forceinline__ void load(const void *column, unsigned y[4]) {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(y[0]), "=r"(y[1]), "=r"(y[2]), "=r"(y[3])
                     : "r"(static_cast<unsigned>(__cvta_generic_to_shared(column))));
    }

    // The first products add to the bias.
    template <bool FIRST>
    __device__ __forceinline__ void add_products(const __half2 x[2], const unsigned y[MD_FILTER_BATCH],
                                                 float d[MD_FILTER_BATCH][4]) const {
#pragma unroll
        for (int b = MD_FILTER_BATCH - 1; b >= 0; b--)
            asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%7, "
                         "%8, %9, %10};"
                         : "=f"(d[b][0]), "=f"(d[b][1]), "=f"(d[b][2]), "=f"(d[b][3])
                         : "r"(reinterpret_cast<const unsigned &>(x[0])), "r"(reinterpret_cast<const unsigned &>(x[1])),
                           "r"(y[b]), "f"(FIRST ? bias[0] : d[b][0]), "f"(FIRST ? bias[0] : d[b][1]),
                           "f"(FIRST ? bias[1] : d[b][2]), "f"(FIRST ? bias[1] : d[b][3]));
    }
#endif

    // The squared distances less their limits, for the octets whose byte offsets lanes first, first + 1, ... hold.
    template <bool VARIED>
    __device__ __forceinline__ void test(const MdFilterSlots &slots, int octet, int first,
                                         float d[MD_FILTER_BATCH][4]) const {
        unsigned lane = threadIdx.x % MD_WARP;
#if __CUDA_ARCH__ >= 750
        unsigned y[MD_FILTER_BATCH], kinds[MD_FILTER_BATCH];
#pragma unroll
        for (int b = 0; b < MD_FILTER_BATCH; b += 4) {
            unsigned offset = __shfl_sync(MD_ALL_LANES, octet, first + b + lane / MD_CLASSES);
            load(reinterpret_cast<const char *>(slots.position + lane % MD_CLASSES) + offset, y + b);
            if (VARIED)
                load(slots.unit + slots.kind(offset / MD_SLOT_BYTES + lane % MD_CLASSES), kinds + b);
        }
        add_products<true>(low, y, d);
        add_products<false>(high, y, d);
        if (VARIED) {
            add_products<false>(shortfall_low, kinds, d);
            add_products<false>(shortfall_high, kinds, d);
        }
#else // no such instructions: the same numbers from the CUDA cores
#pragma unroll
        for (int b = 0; b < MD_FILTER_BATCH; b++) {
            int pair = __shfl_sync(MD_ALL_LANES, octet, first + b) / MD_SLOT_BYTES + lane % 4 * 2;
            for (int c = 0; c < 2; c++) {
                float4 y = md_unsplit(slots.position[pair + c]);
                for (int h = 0; h < 2; h++)
                    d[b][2 * h + c] =
                        fma(-2 * own[h].x, y.x, fma(-2 * own[h].y, y.y, fma(-2 * own[h].z, y.z, y.w))) + bias[h];
                for (int h = 0; h < 2 && VARIED; h++) {
                    int kind = slots.kind(pair + c);
                    float2 leading = __half22float2(__shfl_sync(MD_ALL_LANES, shortfall_high[h], kind / 2, 4));
                    float2 rest = __half22float2(__shfl_sync(MD_ALL_LANES, shortfall_low[h], kind / 2, 4));
                    d[b][2 * h + c] += kind % 2 ? leading.y + rest.y : leading.x + rest.x;
                }
            }
        }
#endif
    }
};

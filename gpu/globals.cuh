#pragma once

#include "gpu.cuh"

// The small global values lie in one block of memory (backend.h). Scalar operations wait for each value in turn, so
// they work on a copy of that block in shared memory.
struct MdGlobalsCopy {
    double *original;
    int count; // 0 for no copy

    // These are for the whole block. Its threads take the same values each time.
    __device__ __forceinline__ void load(double *copy) const {
#pragma unroll 4
        for (int k = threadIdx.x; k < count; k += blockDim.x)
            copy[k] = __ldcg(original + k);
    }

    __device__ __forceinline__ void store(const double *copy) const {
#pragma unroll 1
        for (int k = threadIdx.x; k < count; k += blockDim.x)
            original[k] = copy[k];
    }

    // For store_changes, which leaves alone what other blocks may have added to. It takes as much room again.
    __device__ __forceinline__ void remember(double *copy) const {
#pragma unroll 1
        for (int k = threadIdx.x; k < count; k += blockDim.x)
            copy[count + k] = copy[k];
    }

    __device__ __forceinline__ void store_changes(const double *copy) const {
#pragma unroll 1
        for (int k = threadIdx.x; k < count; k += blockDim.x)
            if (__double_as_longlong(copy[k]) != __double_as_longlong(copy[count + k]))
                original[k] = copy[k];
    }

    // As md_copy_words, but addresses in the original then lead to the copy. No other word looks like one: as a double
    // it would be denormal, and as an integer exceed any count.
    __device__ __forceinline__ void copy_words(void *to, const void *from, int bytes, const double *copy) const {
        asm("" : "+l"(from));
#pragma unroll 1
        for (int k = threadIdx.x; k * static_cast<int>(sizeof(ulonglong2)) < bytes; k += blockDim.x) {
            ulonglong2 words = static_cast<const ulonglong2 *>(from)[k];
            static_cast<ulonglong2 *>(to)[k] = {redirect(words.x, copy), redirect(words.y, copy)};
        }
    }

    __device__ __forceinline__ uint64_t redirect(uint64_t word, const double *copy) const {
        uint64_t offset = word - reinterpret_cast<uint64_t>(original);
        return offset < count * sizeof(double) ? reinterpret_cast<uint64_t>(copy) + offset : word;
    }
};

// The staged atoms as the force kernel keeps them in shared memory.
#pragma once

#include "gpu.cuh"

template <typename Real>
struct MdPoint {
    Real x, y, z;
    int coeffs; // byte offset of its type within a row of the coefficient table
};

// base plus one half of a word, in one instruction.
__device__ __forceinline__ unsigned md_add_half(unsigned base, unsigned word, bool upper) {
#if __CUDA_ARCH__ >= 610
    return upper ? base + (word >> 16) : __dp2a_lo(word, 1u, base);
#else
    return base + (upper ? word >> 16 : word & 0xffff);
#endif
}

// Loads by 32-bit shared address, which spares the compiler's arithmetic on pointers.
__device__ __forceinline__ float4 md_shared_float4(unsigned address) {
    float4 v;
    asm volatile("ld.shared.v4.f32 {%0, %1, %2, %3}, [%4];"
                 : "=f"(v.x), "=f"(v.y), "=f"(v.z), "=f"(v.w)
                 : "r"(address));
    return v;
}

__device__ __forceinline__ double2 md_shared_double2(unsigned address) {
    double2 v;
    asm volatile("ld.shared.v2.f64 {%0, %1}, [%2];" : "=d"(v.x), "=d"(v.y) : "r"(address));
    return v;
}

__device__ __forceinline__ double md_shared_double(unsigned address) {
    double v;
    asm volatile("ld.shared.f64 %0, [%1];" : "=d"(v) : "r"(address));
    return v;
}

// Floats fill a slot. Doubles also take a second plane, which has the type too if there is more than one.
template <typename Real, bool TYPED>
struct MdSlots {
    static constexpr bool WIDE = sizeof(Real) == sizeof(double);
    static constexpr int BYTES = MD_SLOT_BYTES + (!WIDE ? 0 : TYPED ? 16 : 8);
    double2 *first, *second;
    unsigned base, plane; // the first plane's shared address and bytes

    __device__ MdSlots(void *memory, int slots)
        : first(static_cast<double2 *>(memory)), second(first + slots), base(__cvta_generic_to_shared(memory)),
          plane(slots * MD_SLOT_BYTES) {
    }

    __device__ __forceinline__ void put(int slot, const double x[3], int coeffs) const {
        if (!WIDE) {
            reinterpret_cast<float4 *>(first)[slot] = make_float4(x[0], x[1], x[2], __int_as_float(coeffs));
            return;
        }
        first[slot] = make_double2(x[0], x[1]);
        if (TYPED)
            second[slot] = make_double2(x[2], __hiloint2double(0, coeffs));
        else
            reinterpret_cast<double *>(second)[slot] = x[2];
    }

    // Leaves the type as it is.
    __device__ __forceinline__ void move(unsigned slot, const Real x[3]) const {
        unsigned address = base + slot * MD_SLOT_BYTES;
        if constexpr (!WIDE)
            asm volatile("st.shared.v2.f32 [%0], {%1, %2}; st.shared.f32 [%0 + 8], %3;" ::"r"(address), "f"(x[0]),
                         "f"(x[1]), "f"(x[2]));
        else
            asm volatile("st.shared.v2.f64 [%0], {%1, %2}; st.shared.f64 [%3], %4;" ::"r"(address), "d"(x[0]),
                         "d"(x[1]), "r"(base + plane + slot * (BYTES - MD_SLOT_BYTES)), "d"(x[2]));
    }

    // For the whole block.
    __device__ __forceinline__ void put_dummies() const {
        const double far[3] = {1e5, 1e5, 1e5};
        if (threadIdx.x < MD_CLASSES)
            put(threadIdx.x, far, 0);
    }

    // By its address in the first plane.
    __device__ __forceinline__ MdPoint<Real> get(unsigned address) const {
        if constexpr (!WIDE) {
            float4 p = md_shared_float4(address);
            return {p.x, p.y, p.z, __float_as_int(p.w)};
        } else if constexpr (TYPED) {
            double2 xy = md_shared_double2(address);
            double2 rest = md_shared_double2(address + plane);
            return {xy.x, xy.y, rest.x, __double2loint(rest.y)};
        } else {
            double2 xy = md_shared_double2(address);
            return {xy.x, xy.y, md_shared_double(address / 2 + (base / 2 + plane)), 0};
        }
    }
};

// What lets the headers of this folder compile both as C11 and as CUDA.
#ifndef MD_KERNEL_PORTABLE_H
#define MD_KERNEL_PORTABLE_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define MD_INLINE static __host__ __device__ __forceinline__
#else
#define MD_INLINE static inline __attribute__((always_inline))
#endif

#define MD_UNUSED __attribute__((unused))

MD_INLINE int md_min(int a, int b) {
    return a < b ? a : b;
}

MD_INLINE int md_max(int a, int b) {
    return a > b ? a : b;
}

// v[d], for a d that is not a constant: indexing would move v out of a GPU's registers.
MD_INLINE double md_component(const double v[3], int d) {
    return d == 0 ? v[0] : d == 1 ? v[1] : v[2];
}

MD_INLINE double md_dot(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

MD_INLINE void md_cross(const double a[3], const double b[3], double product[3]) {
    product[0] = a[1] * b[2] - a[2] * b[1];
    product[1] = a[2] * b[0] - a[0] * b[2];
    product[2] = a[0] * b[1] - a[1] * b[0];
}

// Atomic updates, which return the old value. The CPU back end has one thread.
// The order of floating-point additions varies between GPU runs: keep md_atomic_add out of what feeds the trajectory.
#ifdef __CUDA_ARCH__
#define MD_ATOMIC_ADD(Type, address, value) return atomicAdd((Type *)(address), (Type)(value))
#else
#define MD_ATOMIC_ADD(Type, address, value)                                                                            \
    __typeof__(value) old = *(address);                                                                                \
    *(address) += (value);                                                                                             \
    return old
#endif

MD_INLINE int md_atomic_add_int(int *address, int value) {
    MD_ATOMIC_ADD(int, address, value);
}

MD_INLINE int64_t md_atomic_add_long(int64_t *address, int64_t value) {
    MD_ATOMIC_ADD(unsigned long long, address, value);
}

MD_INLINE double md_atomic_add(double *address, double value) {
    MD_ATOMIC_ADD(double, address, value);
}

MD_INLINE uint64_t md_atomic_min(uint64_t *address, uint64_t value) {
#ifdef __CUDA_ARCH__
    return atomicMin((unsigned long long *)address, (unsigned long long)value);
#else
    uint64_t old = *address;
    *address = value < old ? value : old;
    return old;
#endif
}

#endif

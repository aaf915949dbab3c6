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

// For a mask that is not zero.
MD_INLINE int md_lowest_bit(uint32_t mask) {
#ifdef __CUDA_ARCH__
    return __ffs(mask) - 1;
#else
    return __builtin_ctz(mask);
#endif
}

// 1 / x for a normal x, to about an ulp. On a GPU it is shorter than a division, and has no branch.
MD_INLINE double md_reciprocal_d(double x) {
#ifdef __CUDA_ARCH__
    double guess;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
    double error = fma(-x, guess, 1.0);
    return fma(fma(error, error, error), guess, guess);
#else
    return 1 / x;
#endif
}

// exp(x) for the growth in one step: nearly always x is so small that a few terms give every digit.
MD_INLINE double md_exp_near_zero(double x) {
    if (!(fabs(x) < 1.0 / 64))
        return exp(x);
    double x2 = x * x, low = 1.0 / 2 + 1.0 / 6 * x, middle = 1.0 / 24 + 1.0 / 120 * x,
           high = 1.0 / 720 + 1.0 / 5040 * x;
    return 1 + (x + x2 * low + x2 * x2 * (middle + x2 * high));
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

// True if it held `old`, and so now holds `value`.
MD_INLINE bool md_atomic_replace(uint64_t *address, uint64_t old, uint64_t value) {
#ifdef __CUDA_ARCH__
    return atomicCAS((unsigned long long *)address, old, value) == old;
#else
    bool replaces = *address == old;
    *address = replaces ? value : *address;
    return replaces;
#endif
}

// The host sees what this thread has written so far before anything that it writes later.
MD_INLINE void md_order_for_host(void) {
#ifdef __CUDA_ARCH__
    __threadfence_system();
#endif
}

#endif

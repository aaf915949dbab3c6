// What lets the headers of this folder compile both as C11 and as CUDA.
#ifndef MD_KERNEL_PORTABLE_H
#define MD_KERNEL_PORTABLE_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// MD_OUTLINE is for long functions, of which the kernels should share one copy.
#ifdef __CUDACC__
#define MD_INLINE static __host__ __device__ __forceinline__
#define MD_OUTLINE static __host__ __device__ __noinline__ __attribute__((unused))
#elif defined __SANITIZE_ADDRESS__ || !defined __OPTIMIZE__ // such builds would only take longer
#define MD_INLINE static inline
#define MD_OUTLINE static inline
#else
#define MD_INLINE static inline __attribute__((always_inline))
#define MD_OUTLINE static inline
#endif

#define MD_UNUSED __attribute__((unused))
#define MD_SELDOM(condition) __builtin_expect(condition, 0)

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

MD_INLINE int md_bit_count(uint32_t mask) {
#ifdef __CUDA_ARCH__
    return __popc(mask);
#else
    return __builtin_popcount(mask);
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
    double x2 = x * x, low = 1.0 / 2 + 1.0 / 6 * x, middle = 1.0 / 24 + 1.0 / 120 * x,
           high = 1.0 / 720 + 1.0 / 5040 * x;
    double series = 1 + fma(x2 * x2, fma(x2, high, middle), fma(x2, low, x));
    return MD_SELDOM(!(fabs(x) < 1.0 / 64)) ? exp(x) : series;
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

// Atomic updates. The CPU back end has one thread.
// The order of floating-point additions varies between GPU runs: keep them out of what feeds the trajectory.

// Returns the old value.
MD_INLINE int md_atomic_add_int(int *address, int value) {
#ifdef __CUDA_ARCH__
    return atomicAdd(address, value);
#else
    return (*address += value) - value;
#endif
}

MD_INLINE void md_atomic_add(double *address, double value) {
#ifdef __CUDA_ARCH__
    atomicAdd(address, value);
#else
    *address += value;
#endif
}

// These two are for tables of sums, where neighbouring atoms often meet in one entry. The lanes of a warp that do so
// add up among themselves first.
#if __CUDA_ARCH__ >= 700
template <typename T>
static __device__ __forceinline__ void md_add_together(T *address, T value) {
    unsigned active = __activemask(), lane = threadIdx.x % 32;
    unsigned peers = __match_any_sync(active, reinterpret_cast<unsigned long long>(address));
    unsigned place = __popc(peers & ((1u << lane) - 1)), above = peers & (~1u << lane);
    for (unsigned rest = place; __any_sync(active, above); rest /= 2) { // as a tree
        T next = __shfl_sync(active, value, __ffs(above) - 1);
        value += above ? next : 0;
        above &= __ballot_sync(active, rest % 2 == 0);
    }
    if (place == 0)
        atomicAdd(address, value);
}
#define MD_ADD_TO_TABLE(Type, address, value) md_add_together((Type *)(address), (Type)(value))
#elif defined(__CUDA_ARCH__)
#define MD_ADD_TO_TABLE(Type, address, value) atomicAdd((Type *)(address), (Type)(value))
#else
#define MD_ADD_TO_TABLE(Type, address, value) (*(address) += (value))
#endif

MD_INLINE void md_table_add_long(int64_t *address, int64_t value) {
    MD_ADD_TO_TABLE(unsigned long long, address, value);
}

MD_INLINE void md_table_add(double *address, double value) {
    MD_ADD_TO_TABLE(double, address, value);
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

MD_INLINE uint64_t md_atomic_exchange(uint64_t *address, uint64_t value) {
#ifdef __CUDA_ARCH__
    return atomicExch((unsigned long long *)address, (unsigned long long)value);
#else
    uint64_t old = *address;
    *address = value;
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

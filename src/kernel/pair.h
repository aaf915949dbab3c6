// The formulas of kernel/pair/, each in two precisions: names end in _f for float and _d for double.
//
//     MD_PAIR(name, coefficient, ...) { *energy = ...; return force / r; }
//
// declares the struct MdCoeffs_name, whose first member is always cutsq,
// and md_pair_name, whose body sees the coefficients c, the squared distance r2 and the style's `table`, if it has one.
// Lengths and energies are in the reduced units of MdSweep. Write it in md_real, without branches where possible,
// for vector units run it. It is also called beyond the cutoff and with all coefficients zero: that result is
// discarded, but must not come from outside an array. Those headers have no include guard.
//
//     MD_PAIR_OF(name, inputs, coefficient, ...)
//
// also gives the body that many per-atom values, such as the charge, of the atom (`own`) and its neighbour (`other`).
// A formula with charges leaves its Coulomb energy apart from the rest, in energy[MD_COULOMB].
#ifndef MD_KERNEL_PAIR_H
#define MD_KERNEL_PAIR_H

#include "kernel/cubics.h"
#include "pair_list.h"

enum { MD_COULOMB = 1, MD_ENERGIES };

// MD_MATH(sin)(x) is sinf or sin.
#define MD_MATH(function) MD_MATH_IN(function, MD_MATH_SUFFIX)
#define MD_MATH_IN(function, suffix) MD_JOIN(function, suffix)
#define MD_JOIN(a, b) a##b

// a * b + c, fused where the hardware does so.
#if defined(__CUDA_ARCH__) || defined(__FP_FAST_FMA) || defined(__FMA__)
#define md_fma(a, b, c) MD_MATH(fma)(a, b, c)
#else
#define md_fma(a, b, c) ((a) * (b) + (c))
#endif

// 1 / x for a normal x, to about an ulp.
#define md_reciprocal(x) MD_REAL(md_reciprocal)(x)

MD_INLINE float md_reciprocal_f(float x) {
#ifdef __CUDA_ARCH__
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
#else
    return 1 / x;
#endif
}

// 1 / sqrt(x) for a normal x, to about two ulps; and exp(x), which in floats is as exact as a rounded x allows.
#define md_inverse_root(x) MD_REAL(md_inverse_root)(x)
#define md_exp(x) MD_REAL(md_exp)(x)

#ifdef __CUDA_ARCH__
MD_INLINE float md_inverse_root_f(float x) {
    asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

MD_INLINE float md_exp_f(float x) {
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(x) : "f"(x * (float)M_LOG2E));
    return x;
}

#define md_inverse_root_d rsqrt
#else
#define md_inverse_root_f(x) (1 / sqrtf(x))
#define md_inverse_root_d(x) (1 / sqrt(x))
#define md_exp_f expf
#endif
#define md_exp_d exp

// The Lennard-Jones energy and r times its force, from 1 / r^6 and the coefficients force12 and force6.
#define MD_LJ_ENERGY(c, inverse6)                                                                                      \
    (md_fma((c)->force12 * (md_real)(1.0 / 12), inverse6, (c)->force6 * (md_real)(-1.0 / 6)) * (inverse6))
#define MD_LJ_VIRIAL(c, inverse6) (md_fma((c)->force12, inverse6, -(c)->force6) * (inverse6))

// The alignment gives both precisions the same number of elements, and the GPU its 16-byte loads.
#define MD_PAIR(name, ...) MD_PAIR_OF(name, 0, __VA_ARGS__)
#define MD_PAIR_OF(name, inputs, ...)                                                                                  \
    enum { MD_REAL(MD_INPUTS_##name) = (inputs) };                                                                     \
    typedef struct __attribute__((aligned(4 * sizeof(md_real)))) {                                                     \
        md_real cutsq, __VA_ARGS__;                                                                                    \
    } MD_REAL(MdCoeffs_##name);                                                                                        \
    MD_INLINE md_real MD_REAL(md_pair_##name)(                                                                         \
        MD_UNUSED const MD_REAL(MdCoeffs_##name) * c, MD_UNUSED const md_real *table, MD_UNUSED md_real r2,            \
        MD_UNUSED const md_real *own, MD_UNUSED const md_real *other, md_real energy[MD_ENERGIES])

#define md_real float
#define MD_REAL(name) name##_f
#define MD_MATH_SUFFIX f
#include "pair_headers.h"
#undef md_real
#undef MD_REAL
#undef MD_MATH_SUFFIX

#define md_real double
#define MD_REAL(name) name##_d
#define MD_MATH_SUFFIX
#include "pair_headers.h" // NOLINT(readability-duplicate-include)
#undef md_real
#undef MD_REAL
#undef MD_MATH_SUFFIX

#define MD_PAIR_ID(name) MD_PAIR_##name,
typedef enum { MD_EACH_PAIR(MD_PAIR_ID) MD_PAIR_COUNT } MdPairId;
#undef MD_PAIR_ID

// Every variant of a loop takes its time to compile. These formulas get only the general ones.
#define MD_HAS_FEW_VARIANTS(id)                                                                                        \
    ((id) == MD_PAIR_colloid || (id) == MD_PAIR_cosine_squared || (id) == MD_PAIR_lj_smooth ||                         \
     (id) == MD_PAIR_lj_sphere || (id) == MD_PAIR_lj_cut_soft || (id) == MD_PAIR_ufm)

#endif

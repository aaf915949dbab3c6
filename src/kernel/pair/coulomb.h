// What the formulas with charges share. Their one input is the charge, scaled so that the plain Coulomb energy is
// own[0] * other[0] / r. Each of their two parts has a cutoff of its own, and `cutsq` is the square of the longer.
#ifndef MD_KERNEL_PAIR_COULOMB_H
#define MD_KERNEL_PAIR_COULOMB_H

#include "kernel/portable.h"

// 2^x, which in float is one instruction of a GPU.
#define md_exp2(x) MD_REAL(md_exp2)(x)

MD_INLINE float md_exp2_f(float x) {
#ifdef __CUDA_ARCH__
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
#else
    return expf(x * (float)M_LN2);
#endif
}

MD_INLINE double md_exp2_d(double x) {
#ifdef __CUDA_ARCH__
    return exp2(x);
#else
    return exp(x * M_LN2);
#endif
}

// Stores the Lennard-Jones energy and gives r times its force. Both are exactly 0 from `lj_cutsq` on, so a pair whose
// lj_cutsq is 0 has no such part however close it comes.
#define MD_LJ_PART(c, r2, inverse2, energy)                                                                            \
    ({                                                                                                                 \
        md_real all6 = (inverse2) * (inverse2) * (inverse2), inverse6 = (r2) < (c)->lj_cutsq ? all6 : 0;               \
        md_real offset = (c)->offset;                                                                                  \
        *(energy) = MD_LJ_ENERGY(c, inverse6) - ((r2) < (c)->lj_cutsq ? offset : 0);                                   \
        MD_LJ_VIRIAL(c, inverse6);                                                                                     \
    })

#endif

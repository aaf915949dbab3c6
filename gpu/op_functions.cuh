// What atom_ops.cu and scalar_ops.cu start with. It must come first.
#pragma once

#ifdef __CUDA_ARCH__
static __device__ __forceinline__ int md_steps_behind();
#define MD_STEPS_INTO_LAUNCH md_steps_behind()
#endif

#include "kernel/interpret.h"
#include "ops.cuh"

static __device__ __forceinline__ int md_steps_behind() {
    return md_steps_into_launch[threadIdx.x / MD_WARP];
}

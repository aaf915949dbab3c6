// Operations as device functions, which kernels call through pointers. So each is compiled once, no kernel has to know
// them, and a large one takes no registers from the others. Their arguments are addresses in shared memory.
#pragma once

#include "gpu.cuh"

// An atom on its way through a pass has its x, v and f in nine doubles, MD_WARP apart.
enum { MD_OWN_X = 0, MD_OWN_V = 3, MD_OWN_F = 6, MD_OWN_VALUES = 9 };

// Both kinds are called by whole warps: a lane that made such a call alone has been seen not to rejoin the others.
//
// `own` is the address of those nine, and lanes outside the group have the mask 0. One that keeps its sums leaves so
// many in `results`, as md_reduce_warp does; over tiles it adds them to what is there.
using MdAtomFunction = void (*)(unsigned params, unsigned view, unsigned own, int i, int type, uint32_t mask,
                                unsigned results, int sums, bool maximum);
using MdScalarFunction = void (*)(unsigned params, unsigned view);

// By the number of the operation, without and with sums.
using MdFunctions = const void *(*)[2];

// A kernel that calls through a pointer must have the registers for any function that it is linked with. So the atom
// operations are linked twice: with the kernels over tiles, and with those that have more registers.
MdStatus md_list_functions_lean(MdGpu *gpu, MdFunctions *functions);
MdStatus md_list_functions_roomy(MdGpu *gpu, MdFunctions *functions);
MdStatus md_list_scalar_functions(MdGpu *gpu, MdFunctions functions);

#ifdef __CUDACC_RDC__
// Of each warp, for the message of a fault.
extern __shared__ uint16_t md_steps_into_launch[MD_WARP];
#endif

template <typename T>
__device__ __forceinline__ T *md_shared_pointer(unsigned address) {
    return static_cast<T *>(__cvta_shared_to_generic(address));
}

// Operations as device functions, which kernels call through pointers. So each is compiled once, no kernel has to know
// them, and a large one takes no registers from the others. Their arguments are addresses in shared memory.
#pragma once

#include "gpu.cuh"

// A warp's atoms on their way through a pass.
struct MdHeldAtoms {
    double x[3][MD_WARP], v[3][MD_WARP], f[3][MD_WARP], built[3][MD_WARP];
    int i[MD_WARP], type[MD_WARP];
    uint32_t mask[MD_WARP]; // 0 in a lane that has no atom

    static __device__ __forceinline__ void get(const double (&vector)[3][MD_WARP], double value[3]) {
        for (int d = 0; d < 3; d++)
            value[d] = vector[d][md_lane()];
    }

    static __device__ __forceinline__ void put(double (&vector)[3][MD_WARP], const double value[3]) {
        for (int d = 0; d < 3; d++)
            vector[d][md_lane()] = value[d];
    }

    // All loads are in flight at once. `atom` is negative for none.
    __device__ __forceinline__ void load(const MdView &s, int atom, unsigned uses, bool checks) {
        constexpr int FIELDS[] = {MD_X, MD_V, MD_F, MD_X_BUILT};
        const bool wanted[] = {(uses & MD_READ_X) != 0, (uses & MD_READ_V) != 0, (uses & MD_READ_F) != 0, checks};
        double value[4][3];
        mask[md_lane()] = 0;
        if (atom < 0)
            return;
        int own_type = md_types(&s)[atom];
        uint32_t own_mask = md_masks(&s)[atom];
#pragma unroll
        for (int k = 0; k < 4; k++)
            for (int d = 0; d < 3; d++)
                value[k][d] = wanted[k] ? md_reals(&s, FIELDS[k], d)[atom] : 0;
#pragma unroll
        for (int k = 0; k < 4; k++)
            if (wanted[k])
                put(k == 0 ? x : k == 1 ? v : k == 2 ? f : built, value[k]);
        i[md_lane()] = atom;
        type[md_lane()] = own_type;
        mask[md_lane()] = own_mask;
    }

    __device__ __forceinline__ bool has_atom() const {
        return mask[md_lane()];
    }

    __device__ __forceinline__ void store(const MdView &s, unsigned uses, double *next_x) const {
        for (int d = 0; d < 3; d++) {
            if (uses & MD_STORE_X)
                next_x[d * s.stride + i[md_lane()]] = x[d][md_lane()];
            if (uses & MD_STORE_V)
                md_reals(&s, MD_V, d)[i[md_lane()]] = v[d][md_lane()];
            if (uses & MD_STORE_F)
                md_reals(&s, MD_F, d)[i[md_lane()]] = f[d][md_lane()];
        }
    }

    __device__ __forceinline__ bool has_moved(const MdMoveTest &test) const {
        double now[3], then[3];
        get(x, now);
        get(built, then);
        return md_fails_move_test(&test, now, then);
    }
};

// `own` is the address of the lane's x[0] in an MdHeldAtoms. One that keeps its sums is for a whole warp, whose lanes
// outside the group have the mask 0; it leaves so many in `results`, as md_reduce_warp does.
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

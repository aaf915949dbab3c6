// One atom on its way through a pass.
#pragma once

#include "gpu.cuh"
#include "kernel/interpret.h"

struct MdPassing {
    MdAtom a;
    double built[3];

    __device__ __forceinline__ void read(const MdView &s, int i, unsigned uses, bool checks) {
        for (int d = 0; d < 3; d++) {
            a.x[d] = uses & MD_READ_X ? md_reals(&s, MD_X, d)[i] : NAN;
            a.v[d] = uses & MD_READ_V ? md_reals(&s, MD_V, d)[i] : NAN;
            a.f[d] = uses & MD_READ_F ? md_reals(&s, MD_F, d)[i] : NAN;
            built[d] = checks ? md_reals(&s, MD_X_BUILT, d)[i] : NAN;
        }
        a.i = i;
        a.type = md_types(&s)[i];
        a.mask = md_masks(&s)[i];
    }

    // Gives the atom's share of the sums, which is what the last operation adds.
    __device__ __forceinline__ void apply(const MdPass &pass, const void *all_params, const MdView &s,
                                          double (&own)[MD_MAX_SUMS]) {
#pragma unroll 1
        for (int k = 0, count = pass.atom_ops; k < count; k++) {
            MdPassOp op = pass.op[k];
            if (k == count - 1 && pass.reduction.count)
                for (int m = 0; m < MD_MAX_SUMS; m++)
                    own[m] = md_reduction_identity(pass.reduction.maximum);
            if (!(a.mask & op.group))
                continue;
            const void *params = static_cast<const char *>(all_params) + op.offset;
            switch (op.id) {
#define MD_RUN_OP(name)                                                                                                \
    case MD_OP_##name:                                                                                                 \
        md_op_##name(static_cast<const MdParams_##name *>(params), &s, &a, own);                                       \
        break;
                MD_EACH_ATOM_OP(MD_RUN_OP)
            default:
                break;
            }
        }
    }

    __device__ __forceinline__ void write(const MdView &s, unsigned uses) const {
        if (uses & MD_STORE_X)
            md_set3(&s, MD_X, a.i, a.x);
        if (uses & MD_STORE_V)
            md_set3(&s, MD_V, a.i, a.v);
        if (uses & MD_STORE_F)
            md_set3(&s, MD_F, a.i, a.f);
    }
};

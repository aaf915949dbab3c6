// Running operations: one atom on its way through a pass, and a block on the scalar operations that follow.
#pragma once

#include "kernel/interpret.h"
#include "pass.cuh"

// Stores the atom, and tests how far it has moved.
__device__ __forceinline__ void md_write_atom(const MdAtomPass &job, double limit, const MdAtom &a) {
    const MdView &s = job.view;
    double built[3] = {};
    if (job.checks)
        md_get3(&s, MD_X_BUILT, a.i, built);
    if (job.uses & MD_STORE_X)
        for (int d = 0; d < 3; d++)
            job.next_x[d * s.stride + a.i] = a.x[d];
    if (job.uses & MD_STORE_V)
        md_set3(&s, MD_V, a.i, a.v);
    if (job.uses & MD_STORE_F)
        md_set3(&s, MD_F, a.i, a.f);
    if (job.checks && md_moved(a.x, built, limit))
        md_halt(&s, s.ticket + job.check_ticket, MD_HALT_MOVED, job.check.box_changes);
}

// Each operation that has sums is compiled twice. Without them it is shorter, and leaves their registers free.
template <bool SUMS>
__device__ __forceinline__ void md_apply_op(MdPackedOp op, const void *all_params, const MdView &s, MdAtom *a, double *sum) {
    const void *params = static_cast<const char *>(all_params) + op.offset;
    if (!(a->mask & op.group))
        return;
    switch (op.id) {
#define MD_RUN_OP(name) \
    case MD_OP_##name: \
        if constexpr (!SUMS || (MD_USES_##name & MD_SUMS) != 0) \
            md_op_##name(static_cast<const MdParams_##name *>(params), &s, a, sum); \
        break;
        MD_EACH_ATOM_OP(MD_RUN_OP)
    default:
        __builtin_unreachable();
    }
}

__device__ __forceinline__ void md_apply_ops(const MdPackedOp *op, int count, const void *params, const MdView &s, MdAtom *a) {
    MdPackedOp next = op[0];
#pragma unroll 1
    for (int k = 0; k < count; k++) {
        double unused[MD_MAX_SUMS] = {};
        MdPackedOp now = next;
        next = op[k + 1]; // perhaps past the last, and then unused
        md_apply_op<false>(now, params, s, a, unused);
    }
}

// The last operation of a pass that has a reduction. For a whole warp, which leaves its results as md_reduce_warp does.
__device__ __forceinline__ void md_apply_summing_op(MdPackedOp op, const void *params, const MdView &s, MdAtom *a, int count, bool maximum, double *results) {
    double sum[MD_MAX_SUMS];
    for (int k = 0; k < MD_MAX_SUMS; k++)
        sum[k] = md_reduction_identity(maximum);
    md_apply_op<true>(op, params, s, a, sum);
    md_reduce_warp(sum, count, maximum, results);
}

// For the whole block, after a barrier; one follows too. The operations of a wave each get a warp.
__device__ __forceinline__ void md_run_waves(const MdPackedOp *op, int count, const void *params, const MdView &s) {
    unsigned warps = blockDim.x / MD_WARP;
#pragma unroll 1
    for (int k = 0; k < count; k++) {
        MdPackedOp now = op[k];
        if (threadIdx.x == min(now.place, warps - 1) * MD_WARP)
            md_run_scalar_op(now.id, static_cast<const char *>(params) + now.offset, &s);
        if (now.ends_wave)
            md_sync_block();
    }
}

// Running a pass: a warp or a tile through its atom operations, and a block through the scalar ones that follow.
#pragma once

#include "pass.cuh"

// For the whole block, from its parameters to shared memory. A barrier must follow.
__device__ __forceinline__ void md_copy_words(void *to, const void *from, int bytes) {
    asm("" : "+l"(from)); // or each lane would ask the constant cache for its word in turn
#pragma unroll 1
    for (int k = threadIdx.x; k * static_cast<int>(sizeof(uint4)) < bytes; k += blockDim.x)
        static_cast<uint4 *>(to)[k] = static_cast<const uint4 *>(from)[k];
}

// Likewise.
__device__ __forceinline__ void md_load_ops(MdPackedOps *ops, const MdPackedOps &given) {
    md_copy_words(ops, &given, offsetof(MdPackedOps, params) + given.bytes);
    md_steps_into_launch[md_lane()] = 0;
}

// A lane's atom, as an MdAtomFunction takes it. The mask is 0 for none.
struct MdOwnAtom {
    unsigned address;
    int i, type;
    uint32_t mask;
};

// For a whole warp. The rest is in shared memory, and op[count] may be read. The last operation has so many sums.
__device__ __forceinline__ void md_apply_ops(const MdPackedOp *op, int count, const void *params, const MdView &s,
                                             MdOwnAtom atom, int sums, bool maximum, double *results) {
    uint32_t mask = atom.mask;
    MdPackedOp next = *op;
#pragma unroll 1
    for (; count > 0; count--) {
        MdPackedOp now = next;
        next = *++op;
        if (mask & now.group || (count == 1 && sums))
            reinterpret_cast<MdAtomFunction>(now.function)(
                md_shared_address(params) + now.offset, md_shared_address(&s), atom.address, atom.i, atom.type,
                mask & now.group ? mask : 0, md_shared_address(results), sums, maximum);
    }
}

// Likewise for the whole block, after a barrier; one follows too. The operations of a wave each get a warp.
__device__ __forceinline__ void md_run_waves(const MdPackedOp *op, int count, const void *params, const MdView &s) {
    unsigned warps = blockDim.x / MD_WARP;
    MdPackedOp next = *op;
#pragma unroll 1
    for (; count > 0; count--) {
        MdPackedOp now = next;
        next = *++op;
        if (threadIdx.x == min(now.place, warps - 1) * MD_WARP)
            reinterpret_cast<MdScalarFunction>(now.function)(md_shared_address(params) + now.offset,
                                                             md_shared_address(&s));
        if (now.ends_wave)
            md_sync_block();
    }
}

// What a block keeps in shared memory for the pass over its tile. Each warp takes the atoms whose forces it has just
// summed, and adds up its own sums. A pass that follows no forces shares them out alike, and so gives the same bits.
struct MdTilePass {
    MdPackedOps ops;
    MdMoveTest test;
    double by_warp[MD_WARP][MD_MAX_SUMS];

    // A barrier must follow.
    __device__ __forceinline__ void prepare(const MdAtomPass &job) {
        md_load_ops(&ops, job.ops);
        if (md_lane() < MD_MAX_SUMS)
            by_warp[threadIdx.x / MD_WARP][md_lane()] = md_reduction_identity(job.sums.reduction.maximum);
        if (threadIdx.x == md_max(blockDim.x - 2 * MD_WARP, 0) && job.checks)
            md_move_test_set(&test, &job.check, job.ops.view.box);
    }

    // For a whole warp; i is negative for no atom. With FORCES they are in f, and else in memory.
    template <bool FORCES>
    __device__ __forceinline__ void run(const MdAtomPass &job, int i, const double f[3]) {
        const MdView &s = job.ops.view;
        enum { BUILT = MD_OWN_VALUES, VALUES = BUILT + 3 };
        alignas(16) double own[VALUES];
        MdOwnAtom atom = {static_cast<unsigned>(__cvta_generic_to_local(own)), i, 0, 0};
        if (i >= 0) {
            double value[VALUES];
            atom.type = __ldg(md_types(&s) + i);
            atom.mask = __ldg(md_masks(&s) + i);
            for (int d = 0; d < 3; d++) {
                value[MD_OWN_X + d] = job.uses & MD_READ_X ? __ldcg(job.x.column[d] + i) : 0;
                value[MD_OWN_V + d] = job.uses & MD_READ_V ? __ldcg(job.v.column[d] + i) : 0;
                value[MD_OWN_F + d] = FORCES ? f[d] : job.uses & MD_READ_F ? __ldcg(job.f.column[d] + i) : 0;
                value[BUILT + d] = job.checks ? __ldcs(job.built.column[d] + i) : 0;
            }
            for (int k = 0; k < VALUES; k++)
                own[k] = value[k];
        }
        asm volatile("" ::"l"(own) : "memory"); // the compiler cannot see that the calls have its address
        md_apply_ops(ops.op, job.ops.count, ops.params, ops.view, atom, job.sums.reduction.count,
                     job.sums.reduction.maximum, by_warp[threadIdx.x / MD_WARP]);
        if (i < 0)
            return;
        for (int d = 0; d < 3; d++) {
            if (job.uses & MD_STORE_X)
                job.next_x.column[d][i] = own[MD_OWN_X + d];
            if (job.uses & MD_STORE_V)
                job.v.column[d][i] = own[MD_OWN_V + d];
            if (job.uses & MD_STORE_F)
                job.f.column[d][i] = own[MD_OWN_F + d];
        }
        if (job.checks && md_fails_move_test(&test, own + MD_OWN_X, own + BUILT))
            md_halt(&s, s.ticket + job.check_ticket, MD_HALT_MOVED, job.check.box_changes);
    }

    // For the whole block.
    __device__ __forceinline__ void finish(const MdAtomPass &job) const {
        if (job.sums.reduction.count)
            md_write_record(by_warp, blockDim.x / MD_WARP, job.sums);
    }
};

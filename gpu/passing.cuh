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

// For a whole warp. All is in shared memory, and op[count] may be read. The last operation leaves so many sums in
// `results`.
__device__ __forceinline__ void md_apply_ops(const MdPackedOp *op, int count, const void *params, const MdView &s,
                                             MdHeldAtoms &held, int sums, bool maximum, double *results) {
    int lane = md_lane(), i = held.i[lane], type = held.type[lane];
    uint32_t mask = held.mask[lane];
    MdPackedOp next = *op;
#pragma unroll 1
    for (; count > 0; count--) {
        MdPackedOp now = next;
        next = *++op;
        if (mask & now.group || (count == 1 && sums))
            reinterpret_cast<MdAtomFunction>(now.function)(
                md_shared_address(params) + now.offset, md_shared_address(&s), md_shared_address(&held.x[0][lane]), i,
                type, mask & now.group ? mask : 0, md_shared_address(results), sums, maximum);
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

// What a block keeps in shared memory for the pass over its tile.
//
// A warp takes 32 consecutive atoms of the tile at a time. Their sums are kept apart and then added in order, so no bit
// depends on the size of the block, or on whether forces came first.
struct MdTilePass {
    MdPackedOps ops;
    MdMoveTest test;

    // A barrier must follow.
    __device__ __forceinline__ void prepare(const MdAtomPass &job) {
        md_load_ops(&ops, job.ops);
        if (threadIdx.x == blockDim.x - 1 && job.checks)
            md_move_test_set(&test, &job.check, job.ops.view.box);
    }

    // `memory` is the dynamic shared memory.
    __device__ __forceinline__ void run(const MdAtomPass &job, const MdTileHead &head, void *memory) const {
        const MdView &s = job.ops.view;
        const MdReduction &reduction = job.sums.reduction;
        int warp = threadIdx.x / MD_WARP;
        auto by_sheet = static_cast<double(*)[MD_MAX_SUMS]>(memory);
        MdHeldAtoms &held = reinterpret_cast<MdHeldAtoms *>(static_cast<char *>(memory) + job.sum_bytes)[warp];
#pragma unroll 1
        for (int sheet = warp; warp < job.warps && sheet * MD_WARP < head.atoms; sheet += job.warps) {
            int place = sheet * MD_WARP + md_lane();
            held.load(s, place < head.atoms ? head.segment_of(place).atom(place) : -1, job.uses, job.checks);
            md_apply_ops(ops.op, job.ops.count, ops.params, ops.view, held, reduction.count, reduction.maximum,
                         by_sheet[sheet]);
            if (!held.has_atom())
                continue;
            held.store(s, job.uses, job.next_x);
            if (job.checks && held.has_moved(test))
                md_halt(&s, s.ticket + job.check_ticket, MD_HALT_MOVED, job.check.box_changes);
        }
        if (reduction.count)
            md_write_record(by_sheet, (head.atoms + MD_WARP - 1) / MD_WARP, job.sums);
    }
};

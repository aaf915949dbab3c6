// The atom operations for one tile, as a function that every force kernel ends in. It is compiled for 64 registers, so
// that any of them may call it.
//
// A warp takes 32 consecutive atoms of the tile at a time. Their sums are kept apart and then added in order, so no bit
// depends on the size of the block, or on whether forces came first.
#include "passing.cuh"

static __shared__ MdAtomPass job;
static __shared__ double limit;

static __device__ __forceinline__ void load_job(const MdAtomPass *given) {
    int words = (offsetof(MdAtomPass, ops.params) + given->ops.bytes + sizeof(uint4) - 1) / sizeof(uint4);
#pragma unroll 1
    for (int k = threadIdx.x; k < words; k += blockDim.x)
        reinterpret_cast<uint4 *>(&job)[k] = reinterpret_cast<const uint4 *>(given)[k];
    if (threadIdx.x == blockDim.x - 1 && given->checks)
        limit = md_check_limit(&given->check, given->view.box);
    md_sync_block();
}

__device__ void md_run_tile_pass(const MdAtomPass *given, const MdTileHead *head, void *scratch) {
    __builtin_assume(__isShared(head) && __isShared(scratch));
    auto by_sheet = static_cast<double(*)[MD_MAX_SUMS]>(scratch);
    load_job(given);
    const MdReduction &reduction = job.sums.reduction;
#pragma unroll 1
    for (int first = threadIdx.x / MD_WARP * MD_WARP; first < head->atoms; first += blockDim.x) {
        int place = first + threadIdx.x % MD_WARP, plain = job.ops.count - (reduction.count > 0);
        MdAtom a = {};
        if (place < head->atoms)
            md_read_atom(job.view, head->segment_of(place).atom(place), job.uses, &a);
        md_apply_ops(job.ops.op, plain, job.ops.params, job.view, &a);
        if (reduction.count)
            md_apply_summing_op(job.ops.op[plain], job.ops.params, job.view, &a, reduction.count, reduction.maximum, by_sheet[first / MD_WARP]);
        if (a.mask)
            md_write_atom(job, limit, a);
    }
    if (reduction.count)
        md_write_record(by_sheet, (head->atoms + MD_WARP - 1) / MD_WARP, job.sums);
    asm volatile("exit;");
    __builtin_unreachable();
}

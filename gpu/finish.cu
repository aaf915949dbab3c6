// The one block that completes reductions, and then runs scalar operations.
#include "globals.cuh"
#include "passing.cuh"

// So few that it finds room while the kernel ahead of it is ending.
constexpr int THREADS = 160, WARPS = THREADS / MD_WARP;
constexpr int MOST_COPIED = 1024; // global values

// Not inlined, so that the rehearsal and both reductions share its code.
static __device__ __noinline__ void complete(const MdPartials *given, bool stores) {
    constexpr int BLOCKS = 3; // whose loads are in flight at once
    __shared__ double by_warp[WARPS][MD_MAX_SUMS];
    const MdPartials partials = *given;
    const MdReduction &reduction = partials.reduction;
    double identity = md_reduction_identity(reduction.maximum), sum[MD_MAX_SUMS];
    for (double &value : sum)
        value = identity;
#pragma unroll 1
    for (int first = threadIdx.x; first < (stores ? partials.blocks : THREADS); first += BLOCKS * THREADS) {
        double value[BLOCKS][MD_MAX_SUMS];
        for (int n = 0, block = first; n < BLOCKS; n++, block += THREADS)
            for (int k = 0; k < MD_MAX_SUMS; k++)
                value[n][k] =
                    block < partials.blocks && k < reduction.count ? __ldcg(partials.record(k, block)) : identity;
        for (int k = 0; k < MD_MAX_SUMS; k++)
            sum[k] = reduction.maximum ? fmax(fmax(sum[k], value[0][k]), fmax(value[1][k], value[2][k]))
                                       : sum[k] + value[0][k] + (value[1][k] + value[2][k]);
    }
    md_reduce_warp(sum, reduction.count, reduction.maximum, by_warp[threadIdx.x / MD_WARP]);
    md_sync_block();
    double result = md_reduce_rows(by_warp, WARPS, threadIdx.x % MD_MAX_SUMS, reduction.maximum);
    if (threadIdx.x < reduction.count && stores)
        reduction.into[threadIdx.x] = partials.adds ? reduction.into[threadIdx.x] + result : result;
    md_sync_block();
}

struct alignas(16) Finish {
    MdPartials partials[2];
    MdPackedOps scalars;
};

// The kernel ahead has usually driven this one's code out of the caches, and fetching it takes longer than running it.
// So with `rehearses` it first runs once on the old values, while it has to wait anyway, and throws the results away.
static __global__ void __launch_bounds__(THREADS)
    finish(MD_CONSTANT Finish job, MdGlobalsCopy globals, bool rehearses) {
    __shared__ Finish own;
    __shared__ double copy[MOST_COPIED];
    __shared__ MdSignal deaf;
    const MdView &s = job.scalars.view;
    globals.copy_words(&own, &job, offsetof(Finish, scalars.params) + job.scalars.bytes, copy);
    if (threadIdx.x < WARPS)
        md_steps_into_launch[threadIdx.x] = 0;
    if (threadIdx.x == 0)
        deaf.fault = 0;
    md_sync_block();
#pragma unroll 1
    for (bool in_earnest = !rehearses;; in_earnest = true) {
        if (in_earnest)
            md_await_previous();
        bool halted = in_earnest && md_halted(&s, s.ticket);
        if (threadIdx.x == 0)
            own.scalars.view.signal = in_earnest ? s.signal : &deaf;
        globals.load(copy);
        if (md_any_in_block(halted))
            return;
#pragma unroll 1
        for (const MdPartials &partials : own.partials)
            if (partials.reduction.count)
                complete(&partials, in_earnest);
        md_run_waves(own.scalars.op, job.scalars.count, own.scalars.params, own.scalars.view);
        if (in_earnest)
            return globals.store(copy);
    }
}

// Whether the scalar operations touch nothing but the copy.
static bool stays_within(const MdGlobalsCopy &globals, const MdPass &pass) {
    const char *first = reinterpret_cast<const char *>(globals.original), *end = first + globals.count * sizeof(double);
    for (const MdPassOp *op = pass.op + pass.atom_ops; op < pass.op + pass.ops; op++)
        for (const MdRange *range = op->range; range < op->range + op->ranges; range++)
            if (range->first < first || range->first >= end)
                return false;
    return true;
}

MdStatus md_gpu_finish(MdGpu *gpu, const MdPartials &totals, const MdPartials &sums, const MdPass *pass) {
    static constexpr MdPass NONE = {};
    const MdBackend &b = gpu->base;
    Finish job;
    pass = pass ? pass : &NONE;
    bool has_scalars = pass->ops > pass->atom_ops;
    if (!totals.reduction.count && !sums.reduction.count && !has_scalars)
        return MD_OK;
    job.partials[0] = totals;
    job.partials[1] = sums;
    md_pass_pack(gpu, *pass, pass->atom_ops, pass->ops, &job.scalars);
    MdGlobalsCopy globals = {b.globals, has_scalars && b.globals_used <= MOST_COPIED ? b.globals_used : 0};
    bool rehearses = gpu->overlaps_launches && b.view.count > 50000 && stays_within(globals, *pass);
    return md_gpu_launch(gpu, {"updating global values", 1, THREADS}, finish, job, globals, rehearses);
}

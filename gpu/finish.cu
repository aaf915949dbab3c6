// The one block that completes reductions, and then runs scalar operations.
#include "passing.cuh"

constexpr int THREADS = 512, TEAMS = THREADS / MD_RECORD;

// Each team of threads takes every few records.
static __device__ __forceinline__ void complete(const MdPartials &partials, bool halted) {
    constexpr int LOADS = 16; // in flight at once
    __shared__ double by_team[TEAMS][MD_RECORD];
    const MdReduction &reduction = partials.reduction;
    int k = threadIdx.x % MD_RECORD, team = threadIdx.x / MD_RECORD;
    double identity = md_reduction_identity(reduction.maximum), result = identity;
#pragma unroll 1
    for (int first = team; first < partials.blocks && k < reduction.count; first += LOADS * TEAMS) {
        double value[LOADS];
        for (int n = 0; n < LOADS; n++) {
            int block = first + n * TEAMS;
            value[n] = block < partials.blocks ? __ldcg(partials.records + block * MD_RECORD + k) : identity;
        }
        for (int n = 0; n < LOADS; n++)
            result = md_merge(reduction.maximum, result, value[n]);
    }
    by_team[team][k] = result;
    md_sync_block();
    if (threadIdx.x < reduction.count && !halted) {
        result = md_reduce_rows(by_team, TEAMS, k, reduction.maximum);
        reduction.into[k] = partials.adds ? reduction.into[k] + result : result;
    }
    md_sync_block();
}

constexpr int MOST_RANGES = 32;

struct Finish {
    MdPartials partials[2];
    int ranges;
    MdRange range[MOST_RANGES]; // some of what the operations touch
    MdPackedOps scalars;
};

// Into L1, all at once: the operations would wait for each piece in turn.
static __device__ __forceinline__ void prefetch(const Finish &job) {
    constexpr int SECTOR = 32, WARPS = THREADS / MD_WARP;
    for (int k = threadIdx.x / MD_WARP; k < job.ranges; k += WARPS)
        if (static_cast<int>(md_lane()) * SECTOR < job.range[k].bytes)
            asm volatile("prefetch.global.L1 [%0];" ::"l"(job.range[k].first + md_lane() * SECTOR));
}

static __global__ void __launch_bounds__(THREADS) finish(MD_CONSTANT Finish job) {
    __shared__ MdPackedOps scalars;
    const MdView &s = job.scalars.view;
    md_load_ops(&scalars, job.scalars);
    md_await_previous();
    bool halted = md_halted(&s, s.ticket);
    prefetch(job);
#pragma unroll 1
    for (int k = 0; k < 2; k++)
        if (job.partials[k].reduction.count)
            complete(job.partials[k], halted);
    if (!md_any_in_block(halted))
        md_run_waves(scalars.op, job.scalars.count, scalars.params, scalars.view);
}

MdStatus md_gpu_finish(MdGpu *gpu, const MdPartials &totals, const MdPartials &sums, const MdPass *pass) {
    const MdPass none = {};
    Finish job;
    pass = pass ? pass : &none;
    if (!totals.reduction.count && !sums.reduction.count && pass->ops == pass->atom_ops)
        return MD_OK;
    job.partials[0] = totals;
    job.partials[1] = sums;
    job.ranges = 0;
    for (const MdPassOp *op = pass->op + pass->atom_ops; op < pass->op + pass->ops; op++)
        for (int k = 0; k < op->ranges && job.ranges < MOST_RANGES; k++)
            job.range[job.ranges++] = op->range[k];
    md_pass_pack(gpu, *pass, pass->atom_ops, pass->ops, &job.scalars);
    return md_gpu_launch(gpu, {"updating global values", 1, THREADS}, finish, job);
}

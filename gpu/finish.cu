// The one block that completes reductions, and then runs scalar operations.
#include "passing.cuh"

constexpr int THREADS = 512, TEAMS = THREADS / MD_RECORD;

// Each team of threads takes every few records.
static __device__ __forceinline__ void complete(const MdPartials &partials) {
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
    if (threadIdx.x < reduction.count) {
        result = md_reduce_rows(by_team, TEAMS, k, reduction.maximum);
        reduction.into[k] = partials.adds ? reduction.into[k] + result : result;
    }
    md_sync_block();
}

struct Finish {
    MdPartials partials[2];
    MdPackedOps scalars;
};

static __global__ void __launch_bounds__(THREADS) finish(MD_CONSTANT Finish job, MD_CONSTANT MdView s) {
    md_await_previous();
    if (md_any_in_block(md_halted(&s, s.ticket)))
        return;
#pragma unroll 1
    for (int k = 0; k < 2; k++)
        if (job.partials[k].reduction.count)
            complete(job.partials[k]);
    md_run_waves(job.scalars.op, job.scalars.count, job.scalars.params, s);
}

MdStatus md_gpu_finish(MdGpu *gpu, const MdPartials &totals, const MdPartials &sums, const MdPass *pass) {
    Finish job;
    job.partials[0] = totals;
    job.partials[1] = sums;
    job.scalars.count = 0;
    if (pass)
        md_pass_pack(*pass, pass->atom_ops, pass->ops, &job.scalars);
    if (!totals.reduction.count && !sums.reduction.count && !job.scalars.count)
        return MD_OK;
    return md_gpu_launch(gpu, {"updating global values", 1, THREADS}, finish, job, gpu->base.view);
}

// Divides a system with three-body forces among the persistent kernel's workers, and prepares their job.
#include "three_body.cuh"

// As many lanes share an atom as the device has room for. Even with one, an H100 is faster than with
// the separate kernels.
MdDivision md_divide_centres(const MdGpu *gpu) {
    constexpr int MOST_LANES_LOG2 = 3, FEWEST_WARPS = 8; // with fewer the leader is slow over its sums
    const MdView &s = gpu->base.view;
    int all = gpu->base.info.multiprocessors, fewest_workers = md_blocks(s.count, MD_PERSISTENT_THREADS);
    int most_workers = md_min(md_max(all / md_gpu_concurrent(gpu) - 1, fewest_workers), all - 1);
    if (!gpu->cooperates || gpu->base.precision != MD_MIXED || !md_persistent_three_body_kernel() || !most_workers ||
        s.grid.pad[0] || s.grid.pad[1] || s.grid.pad[2])
        return {};
    for (int lanes_log2 = MOST_LANES_LOG2; lanes_log2 >= 0; lanes_log2--) {
        int group = MD_WARP >> lanes_log2;
        int warps = md_max(md_blocks(s.count, most_workers * group), FEWEST_WARPS);
        if (warps * MD_WARP <= MD_PERSISTENT_THREADS)
            return {md_blocks(s.count, warps * group), warps * group, lanes_log2};
    }
    return {};
}

MdStatus md_three_body_job_prepare(MdGpu *gpu, const MdPersistentJob &job, MdThreeBodyJob *own) {
    if (!job.has_forces)
        return MD_OK;
    MdSweepUse most = {.tally_field = -1}; // that any stage tallies
    for (const MdStage *stage = job.all.stage; stage < job.all.stage + job.stages; stage++)
        if (stage->has(MD_STAGE_FORCES) && !stage->ops && stage->sums && most.tally_field < 0)
            most = reinterpret_cast<const MdForceStage *>(job.all.pool + stage->piece)->use;
    MD_TRY(md_bond_job_prepare(gpu, job.pairing.sweep, most, 5 - own->division.lanes_log2, &own->centres, &own->turns));
    own->gathering = own->centres;
    own->gathering.points += job.all.view.stride;
    own->gathering.frame++;
    return MD_OK;
}

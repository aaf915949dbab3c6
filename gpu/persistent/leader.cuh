// The leader: it adds up the workers' sums and runs the scalar operations. Part of kernel.cu.
#pragma once

#include "job.cuh"
#include "passing.cuh"

static __device__ __forceinline__ void md_enter(const MdStage &stage) {
    if (md_lane() == 0)
        md_steps_into_launch[threadIdx.x / MD_WARP] = stage.step;
}

// One warp combines one accumulator, in a fixed order. False if the workers have halted before this moment.
static __device__ __forceinline__ bool collect(const MdPersistentJob &p, const uint4 *packets, uint64_t moment,
                                               bool maximum, double *result) {
    constexpr int LOADS = 5; // in flight at once
    int lane = threadIdx.x % MD_WARP, workers = gridDim.x - 1;
    double identity = md_reduction_identity(maximum), own = identity;
#pragma unroll 1
    for (int first = lane; first - lane < workers; first += LOADS * MD_WARP) {
        uint4 packet[LOADS];
        for (bool complete = false; !complete;) {
            uint4 board = md_receive(p.board);
            for (int n = 0; n < LOADS; n++)
                packet[n] = md_receive(packets + md_min(first + n * MD_WARP, workers - 1));
            complete = true;
            for (int n = 0; n < LOADS; n++)
                complete &= md_packet_moment(packet[n]) == moment;
            complete = __all_sync(MD_ALL_LANES, complete);
            if (__any_sync(MD_ALL_LANES, md_board_halts(board, p.moment, moment)))
                return false;
        }
        double part[LOADS];
        for (int n = 0; n < LOADS; n++)
            part[n] = first + n * MD_WARP < workers ? md_packet_value(packet[n]) : identity;
        if (maximum)
            for (int n = 0; n < LOADS; n++)
                own = fmax(own, part[n]);
        else
            own += (part[0] + part[1]) + (part[2] + part[3]) + part[4];
    }
    *result = maximum ? md_over_warp<1, true>(&own) : md_over_warp<1, false>(&own);
    return true;
}

// Even without sums it hears from every worker first, for they may still be reading what it is about to change.
// `all` is in shared memory. `sources` is room for the address that each slot of the mirror stands for. False if
// it has changed nothing.
static __device__ __forceinline__ bool lead(const MdPersistentJob &p, const MdStages &all, const double *copy,
                                            const double **sources) {
    bool has_led = false;
    for (int slot = threadIdx.x; slot < p.slots; slot += blockDim.x)
        sources[slot] =
            reinterpret_cast<const double *>(p.globals.redirect(reinterpret_cast<uint64_t>(p.source_of(slot)), copy));
#pragma unroll 1
    for (int number = 0; number < p.stages; number++) {
        const MdStage stage = all.stage[number];
        if (!stage.has(MD_STAGE_LEADS))
            continue;
        uint64_t moment = p.moment + stage.moment;
        double *results = all.piece<double *>(stage.results);
        bool halted = false;
        md_enter(stage);
#pragma unroll 1
        for (int k = threadIdx.x / MD_WARP; k < md_max(stage.sums, 1) && !halted; k += blockDim.x / MD_WARP) {
            double result;
            halted = !collect(p, p.sums_of(number, k), moment, stage.has(MD_STAGE_MAXIMUM), &result);
            if (!halted && k < stage.sums && threadIdx.x % MD_WARP == 0)
                results[k] = result;
        }
        if (p.fences)
            __threadfence();
        if (__any_sync(MD_ALL_LANES, md_any_in_block(halted)))
            break;
        has_led = true;
        md_run_waves(&all.piece<MdPackedOp>(stage.piece) + stage.atom_ops, stage.ops - stage.atom_ops, all.pool,
                     all.view);
        if (!stage.has(MD_STAGE_PUBLISHES))
            continue;
        if (p.fences) {
            __threadfence();
            md_sync_block();
        }
#pragma unroll 1
        for (int slot = threadIdx.x + p.first_published(); slot <= p.slots; slot += blockDim.x)
            md_send(p.published + slot, md_packet(slot < p.slots ? *sources[slot] : 0, moment));
        md_sync_block();
    }
    return has_led;
}

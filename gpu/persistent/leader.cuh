// The leader of a stretch: it adds up the workers' sums and runs the scalar operations. Part of kernel.cu.
#pragma once

#include "program.cuh"

// One warp combines one accumulator, in a fixed order. False if the workers have halted before this moment.
static __device__ __forceinline__ bool collect(const MdPersistentJob &p, const uint4 *packets, uint64_t moment,
                                               bool maximum, double *result) {
    constexpr int LOADS = 5; // in flight at once
    int lane = threadIdx.x % MD_WARP, workers = gridDim.x - 1;
    double identity = *result = md_reduction_identity(maximum);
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
        *result = merge(maximum, *result, merge_warp(maximum, part));
    }
    return true;
}

// Even without sums it hears from every worker first, for they may still be reading what it is about to change.
static __device__ __forceinline__ void lead(const MdPersistentJob &p, const MdView &s) {
#pragma unroll 1
    for (int number = 0; number < p.stages; number++) {
        const MdStage stage = p.stage[number];
        if (!stage.leads)
            continue;
        uint64_t moment = p.moment + stage.moment;
        double *results = p.results(stage);
        bool halted = false;
        enter(stage);
#pragma unroll 1
        for (int k = threadIdx.x / MD_WARP; k < md_max(stage.sums, 1) && !halted; k += blockDim.x / MD_WARP) {
            double result;
            halted = !collect(p, p.sums_of(number, k), moment, stage.maximum, &result);
            if (!halted && k < stage.sums && threadIdx.x % MD_WARP == 0)
                results[k] = result;
        }
        if (__any_sync(MD_ALL_LANES, md_any_in_block(halted)))
            return;
        if (threadIdx.x == 0 && !stage.forces)
            md_pass_scalars(&p.job<MdPass>(stage), p.pool, &s);
        if (threadIdx.x == 0 && stage.publishes)
            md_board_publish(p.board, moment);
        md_sync_block();
    }
}

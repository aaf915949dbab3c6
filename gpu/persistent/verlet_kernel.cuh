// The persistent kernel for launches that have nothing but forces and Verlet steps, with a formula written into it.
#pragma once

#include "pair_sums.cuh"
#include "worker.cuh"

template <MdPairId ID, bool TYPED>
__global__ void __launch_bounds__(MD_PERSISTENT_THREADS) md_persistent_verlet(MD_CONSTANT MdPersistentJob p) {
#if __CUDA_ARCH__ >= 700 // which spares compiling it for GPUs that never run it
    using Loop = MdPairLoop<ID, float, TYPED, false>;
    md_await_previous();
    Worker worker = {p};
    if (blockIdx.x == gridDim.x - 1 || !worker.start(false, [] {}))
        return;
    auto evaluate = [&](int moment, int step) {
        MdRowWalk walk = worker.exchange<float>(moment);
        MdSlots<float, true> slots = Shell<float>{p}.slots();
        Loop loop(p.pairing.coefficients, {slots.base, slots.count});
        loop.add_rows_together(worker.lane.row[0], worker.lane.row[1], walk);
        return worker.take_force(loop.sums, moment, step, false);
    };
#pragma unroll 1
    for (const MdStage *stage = p.all.stage; stage < p.all.stage + p.stages; stage++)
        if (!worker.run_forces(*stage, p.all.piece<MdForceStage>(stage->piece).verlet, evaluate))
            break;
    worker.finish();
#endif
}

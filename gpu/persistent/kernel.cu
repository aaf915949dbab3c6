// The persistent kernel that runs any stages. It calls pair loops and operations through pointers.
#include "leader.cuh"
#include "worker.cuh"

constexpr int MOST_WARPS = MD_PERSISTENT_THREADS / MD_WARP;
static __shared__ MdStages own; // in a worker it points to the mirror
static __shared__ union {
    double value[MD_MIRROR_SLOTS + 1];
    const double *source[MD_MIRROR_SLOTS]; // in the leader
} mirror;
static __shared__ MdMoveTest move_test;
static __shared__ double by_warp[2][MOST_WARPS][MD_MAX_SUMS]; // used in turn, so that one barrier does for each sum
static __shared__ MdFormulaLoops loops;
__shared__ MdRowSetting md_row_setting;

// Their addresses lead to the copy of the global values, if there is one. A barrier must follow.
static __device__ __forceinline__ void load_stages(const MdPersistentJob &p, const MdGlobalsCopy &globals,
                                                   const double *copy) {
    globals.copy_words(&own, &p.all, offsetof(MdStages, stage) + p.stages * sizeof(MdStage), copy);
    globals.copy_words(own.pool, p.all.pool, p.pool_bytes, copy);
}

struct FullWorker : Worker {
    int turn; // of by_warp

    __device__ __forceinline__ const MdBox *boxes() const {
        return reinterpret_cast<const MdBox *>(mirror.value);
    }

    __device__ __forceinline__ void load() const {
        load_stages(p, {nullptr, 0}, nullptr);
        md_copy_words(&md_row_setting, &p.pairing.coefficients, sizeof p.pairing.coefficients);
        md_row_setting.base = Shell<float>{p}.slots().base;
        md_row_setting.slots = p.pairing.tiles.slots;
        md_copy_words(&loops, md_formula_loops + (p.has_forces ? p.pairing.sweep.formula : 0), sizeof loops);
#pragma unroll 1
        for (int slot = threadIdx.x; slot < p.slots; slot += blockDim.x)
            mirror.value[slot] = *p.source_of(slot);
    }

    // After a barrier.
    __device__ __forceinline__ void point_to_mirror() const {
#pragma unroll 1
        for (int k = threadIdx.x; k < p.pointer_count; k += blockDim.x)
            *reinterpret_cast<double **>(own.pool + p.pointer[k].offset) = mirror.value + p.pointer[k].slot;
        if (threadIdx.x == blockDim.x - 1) {
            own.view.box = reinterpret_cast<MdBox *>(mirror.value);
            md_move_test_set(&move_test, &p.check, boxes());
        }
        md_sync_block();
    }

    // The slot after the last has a packet too, so that there is always one to wait for.
    __device__ __forceinline__ void await_leader(uint64_t moment) const {
        md_sync_block();
#pragma unroll 1
        for (int first = first_thread + p.first_published(); first <= p.slots; first += blockDim.x) {
            int slot = first + threadIdx.x % MD_WARP;
            uint4 packet;
            do
                packet = md_receive(p.published + md_min(slot, p.slots));
            while (__any_sync(MD_ALL_LANES, md_packet_moment(packet) != moment));
            if (slot <= p.slots)
                mirror.value[slot] = md_packet_value(packet);
        }
        if (p.fences)
            __threadfence();
        md_sync_block();
        MARK('A');
    }

    // In the last warps, which have the least else to do. A barrier must follow.
    __device__ __forceinline__ void follow_box() const {
        if (threadIdx.x == blockDim.x - 1)
            set_frame(p, MdBox(*boxes()), head.centre);
        if (threadIdx.x == md_max(blockDim.x - 2 * MD_WARP, 0))
            md_move_test_set(&move_test, &p.check, boxes());
    }

    // Once the warps have left their results in by_warp: after forces all, else those that hold atoms.
    __device__ __forceinline__ void send_sums(const MdStage &stage, int number) {
        int k = threadIdx.x, warps = !stage.sums                  ? 0
                                     : stage.has(MD_STAGE_FORCES) ? blockDim.x / MD_WARP
                                                                  : (atoms + MD_WARP - 1) / MD_WARP;
        if (p.fences)
            __threadfence();
        md_sync_block();
        if (k < md_max(stage.sums, 1))
            md_send(p.sums_of(number, k) + blockIdx.x,
                    md_packet(md_reduce_rows(by_warp[turn], warps, k, stage.has(MD_STAGE_MAXIMUM)),
                              p.moment + stage.moment));
        __syncwarp();
        turn = !turn;
        MARK('u');
    }

    __device__ __forceinline__ double *own_results() const {
        return by_warp[turn][first_thread / MD_WARP];
    }

    template <typename Loop>
    __device__ __forceinline__ Loop choose(const Loop (&variants)[2]) const {
        Loop uniform = variants[false], typed = variants[true];
        return uniform && !p.pairing.coeff_bytes ? uniform : typed;
    }

    // `use` is NULL to tally nothing. False after a halt.
    template <typename Real>
    __device__ __forceinline__ bool evaluate(const MdRowLoops<Real> &variants, const MdSweepUse *use, int moment,
                                             int step) {
        MdRowLoop<Real, false> plain = choose(variants.plain);
        MdRowWalk walk = exchange<Real>(moment);
        if (!use && plain) {
            MdPairSums<Real, false> sums = {};
            if (turns > 0)
                sums = plain(lane.row[0], lane.row[1], walk);
            return take_force(sums, moment, step, false);
        }
        MdPairSums<Real, true> sums = {};
        if (turns > 0)
            sums = choose(variants.tallying)(lane.row[0], lane.row[1], walk);
        if (!take_force(sums, moment, step, use && use->keeps_forces))
            return false;
        if (use) {
            double share[MD_TOTALS];
            sums.get_shares(p.pairing, *use, s, lane.owned(lanes_log2), share);
            double total = md_over_warp<MD_TOTALS, false>(share);
            if (threadIdx.x % (MD_WARP / MD_TOTALS) == 0)
                own_results()[threadIdx.x % MD_WARP * MD_TOTALS / MD_WARP] = total;
        }
        return true;
    }

    __device__ __forceinline__ void run_pass(const MdStage &stage) {
        const MdPackedOp *op = &own.piece<MdPackedOp>(stage.piece);
        md_apply_ops(op, stage.atom_ops, own.pool, own.view, held(), stage.sums, stage.has(MD_STAGE_MAXIMUM),
                     own_results());
        __syncwarp();
        MARK('o');
    }

    // False after a halt.
    __device__ __forceinline__ bool run(int number) {
        const MdStage stage = own.stage[number];
        bool follows_box = stage.awaits && p.check.box_changes;
        md_enter(stage);
        MARK('|');
        if (stage.has(MD_STAGE_MEETS)) {
            arrive();
            if (wait(stage.moment))
                return false;
        }
        if (stage.awaits)
            await_leader(p.moment + stage.awaits - 1);
        if (follows_box)
            follow_box();
        if (!stage.has(MD_STAGE_FORCES) && holds())
            run_pass(stage);
        if (follows_box)
            md_sync_block();
        if (stage.has(MD_STAGE_FORCES)) {
            const MdForceStage &forces = own.piece<MdForceStage>(stage.piece);
            const MdSweepUse *use = stage.sums ? &forces.use : nullptr;
            auto in_precision = [&](int moment, int step) {
                return p.is_wide ? evaluate(loops.wide, use, moment, step) : evaluate(loops.narrow, use, moment, step);
            };
            if (!run_forces(stage, forces.verlet, in_precision))
                return false;
        } else if (stage.has(MD_STAGE_CHECKS) && holds()) {
            halt_if(held().has_moved(move_test), own.view, s.ticket + stage.ticket, stage.moment);
        }
        if (stage.has(MD_STAGE_LEADS))
            send_sums(stage, number);
        return true;
    }
};

static __global__ void __launch_bounds__(MD_PERSISTENT_THREADS) persist(MD_CONSTANT MdPersistentJob p) {
#if __CUDA_ARCH__ >= 700 // which spares compiling it for GPUs that never run it
    md_await_previous();
    MARK_START();
    if (blockIdx.x == gridDim.x - 1) {
        double *copy = reinterpret_cast<double *>(memory);
        load_stages(p, p.globals, copy);
        p.globals.load(copy);
        if (!md_any_in_block(md_halted(&p.all.view, p.all.view.ticket)) && lead(p, own, copy, mirror.source))
            p.globals.store(copy);
        MARK_END(1);
        return;
    }
    FullWorker worker = {{p}};
    if (!worker.start(p.is_wide, [&] { worker.load(); }))
        return;
    worker.point_to_mirror();
    MARK('s');
#pragma unroll 1
    for (int number = 0; number < p.stages && worker.run(number); number++)
        ;
    worker.finish();
    MARK_END(0);
#endif
}

const void *md_persistent_kernel() {
    return reinterpret_cast<const void *>(persist);
}

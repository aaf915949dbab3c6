// The persistent kernel that has every operation. It has no formula: it calls the pair loop through a pointer.
#include <stdint.h>

// For the message of a fault. The threads of a block may be in different stages.
static __shared__ uint16_t steps_into_launch[512];
#ifdef __CUDA_ARCH__
#define MD_STEPS_INTO_LAUNCH steps_into_launch[threadIdx.x]
#endif

#include "worker.cuh"

static __device__ __forceinline__ void enter(const MdStage &stage) {
    steps_into_launch[threadIdx.x] = stage.step;
}

#include "leader.cuh"

static_assert(sizeof steps_into_launch == MD_PERSISTENT_THREADS * sizeof *steps_into_launch);
constexpr int MOST_WARPS = MD_PERSISTENT_THREADS / MD_WARP;
static __shared__ MdStages own; // pointing to the mirror
static __shared__ union {
    double value[MD_MIRROR_SLOTS + 1];
    const double *source[MD_MIRROR_SLOTS]; // in the leader
} mirror;
static __shared__ double limit;
static __shared__ double by_warp[2][MOST_WARPS][MD_MAX_SUMS]; // used in turn, so that one barrier does for each sum
static __shared__ MdFormulaLoops loops;
__shared__ MdRowSetting md_row_setting;

static __device__ __forceinline__ void copy_words(void *to, const void *from, int bytes) {
#pragma unroll 2
    for (int k = threadIdx.x; k * static_cast<int>(sizeof(uint4)) < bytes; k += blockDim.x)
        static_cast<uint4 *>(to)[k] = static_cast<const uint4 *>(from)[k];
}

struct FullWorker : Worker {
    int turn; // of by_warp

    __device__ __forceinline__ const MdBox *boxes() const {
        return reinterpret_cast<const MdBox *>(mirror.value);
    }

    __device__ __forceinline__ void load() const {
#define LOOPS_OF(part) md_formula_loops_##part,
        const MdFormulaLoops *const parts[] = {MD_EACH_FORMULA_PART(LOOPS_OF)};
        const MdStages *given = &p.all;
        asm("" : "+l"(given)); // or each lane would ask the constant cache for its word in turn
        int formula = p.pairing.sweep.formula;
        copy_words(&own, given, offsetof(MdStages, stage) + p.stages * sizeof(MdStage));
        copy_words(own.pool, given->pool, p.pool_bytes);
        copy_words(&md_row_setting, &p.pairing.coefficients, sizeof p.pairing.coefficients);
        md_row_setting.base = Shell<float>{p}.slots().base;
        md_row_setting.slots = p.pairing.tiles.slots;
        for (int part = 0; part < MD_FORMULA_PARTS; part++)
            if (formula % MD_FORMULA_PARTS == part)
                copy_words(&loops, parts[part] + formula, sizeof loops);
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
            limit = md_check_limit(&p.check, boxes());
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
            limit = md_check_limit(&p.check, boxes());
    }

    // Once each warp has left its results in by_warp.
    __device__ __forceinline__ void send_sums(const MdStage &stage, int number) {
        int k = threadIdx.x % MD_WARP, warps = blockDim.x / MD_WARP;
        bool maximum = stage.has(MD_STAGE_MAXIMUM);
        if (p.fences)
            __threadfence();
        md_sync_block();
        if (listens() && k < md_max(stage.sums, 1)) {
            double part[MOST_WARPS];
            for (int warp = 0; warp < MOST_WARPS; warp++)
                part[warp] = warp < warps && stage.sums ? by_warp[turn][warp][k] : md_reduction_identity(maximum);
            if (maximum)
                for (int warp = 1; warp < MOST_WARPS; warp++)
                    part[0] = fmax(part[0], part[warp]);
            else
                for (int half = MOST_WARPS / 2; half; half /= 2)
                    for (int warp = 0; warp < half; warp++)
                        part[warp] += part[warp + half];
            md_send(p.sums_of(number, k) + blockIdx.x, md_packet(part[0], p.moment + stage.moment));
        }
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
    __device__ __forceinline__ bool evaluate(const MdRowLoops<Real> &variants, const MdSweepUse *use, int moment, int step) {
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
            sums.get_shares(p.pairing, *use, s, owns() ? atom.i : -1, share);
            double total = md_over_warp<MD_TOTALS, false>(share);
            if (threadIdx.x % (MD_WARP / MD_TOTALS) == 0)
                own_results()[threadIdx.x % MD_WARP * MD_TOTALS / MD_WARP] = total;
        }
        return true;
    }

    __device__ __forceinline__ void run_pass(const MdStage &stage) {
        const MdPackedOp *op = &own.piece<MdPackedOp>(stage.piece);
        int plain = stage.atom_ops - (stage.sums > 0);
        if (!__any_sync(MD_ALL_LANES, owns())) {
            if (threadIdx.x % MD_WARP < stage.sums)
                own_results()[threadIdx.x % MD_WARP] = md_reduction_identity(stage.has(MD_STAGE_MAXIMUM));
            return;
        }
        md_apply_ops(op, plain, own.pool, own.view, &atom);
        if (stage.sums)
            md_apply_summing_op(op[plain], own.pool, own.view, &atom, stage.sums, stage.has(MD_STAGE_MAXIMUM), own_results());
        __syncwarp();
        MARK('o');
    }

    // False after a halt.
    __device__ __forceinline__ bool run(int number) {
        const MdStage stage = own.stage[number];
        bool follows_box = stage.awaits && p.check.box_changes;
        enter(stage);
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
        if (!stage.has(MD_STAGE_FORCES))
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
        } else if (stage.has(MD_STAGE_CHECKS)) {
            check(own.view, limit, s.ticket + stage.ticket, stage.moment);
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
        if (!md_any_in_block(md_halted(&p.all.view, p.all.view.ticket)))
            lead(p, mirror.source);
        MARK_END(1);
        return;
    }
    __shared__ BuiltPositions built;
    FullWorker worker = {{p, built}};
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

// A worker of a stretch: it takes the atoms of one tile through every stage. Part of kernel.cu.
//
// The lane that sums an atom's forces also runs its operations, and holds it in registers until the launch ends.
//
// Workers meet at one barrier for each force evaluation, and it hides behind the pair loop. It tells them that their
// last packets have been read, and whether an atom has moved too far: they then all leave before changing anything.
//
// Few warps have work, so every instruction costs its full latency and a branch some 25 cycles. A register that spills
// costs more still, for awaiting the leader empties L1. Loops are for whole warps: lanes that have left one early need
// not wait for the others, and would reach the next barrier without them.
#pragma once

#include "passing.cuh"
#include "shell.cuh"

constexpr int SHARES = 8; // of a sum that each warp leaves in shared memory
static __shared__ double built[3][MD_PERSISTENT_THREADS];
static __shared__ double shares[MD_MAX_SUMS][MD_PERSISTENT_THREADS / MD_WARP * SHARES];

template <typename Real>
struct Worker {
    const MdPersistentJob &p;
    const MdPairing<Real> &pairing;
    const MdView &s;
    Shell<Real> shell;
    MdLaneAtom<true> lane;
    MdPassing atom; // with a mask of 0 in a lane that owns none
    MdBarrier barrier;
    unsigned first_thread; // of the warp, in a form that the compiler knows to be the same in all its lanes
    int lanes_log2;        // of those that share each of its atoms
    int turns;             // of the warp's pair loop

    // The one warp that waits for other blocks.
    __device__ __forceinline__ bool listens() const {
        return first_thread == blockDim.x - MD_WARP;
    }

    __device__ __forceinline__ bool owns() const {
        return atom.a.mask;
    }

    // Spreads the tile's atoms as thinly as the block allows, down to 8 in a warp: the first warps may take twice as
    // many as the others. Returns the warp's first.
    __device__ __forceinline__ int choose_lanes() {
        int atoms = __shfl_sync(MD_ALL_LANES, head.atoms, 0), warps = blockDim.x / MD_WARP,
            warp = first_thread / MD_WARP;
        int few_log2 = atoms <= 16 * warps ? 3 : 4, few = 1 << few_log2;
        int doubled = md_max((atoms + few - 1 >> few_log2) - warps, 0);
        lanes_log2 = 5 - few_log2 - (warp < doubled);
        return few * (warp + md_min(warp, doubled));
    }

    // False if the device has halted.
    __device__ __forceinline__ bool start() {
        bool halted = md_halted(&s, s.ticket);
        first_thread = __shfl_sync(MD_ALL_LANES, threadIdx.x, 0);
        shell.load_head();
        if (listens())
            barrier.start(&p.board->arrivals);
        md_sync_block();
        if (__any_sync(MD_ALL_LANES, halted))
            return false;
        int first_atom = choose_lanes();
        lane.find(pairing.tiles, lanes_log2, head, first_atom, false);
        if (lane.owned(lanes_log2) >= 0)
            atom.read(s, lane.i, MD_READ_X | MD_READ_V | MD_READ_F, s.field[MD_X_BUILT]);
        if (p.has_forces)
            shell.load_wanted();
        for (int d = 0; d < 3; d++)
            built[d][threadIdx.x] = atom.built[d];
        turns = lane.own_rows(lanes_log2);
        for (int distance = MD_WARP / 2; distance; distance /= 2)
            turns = md_max(turns, __shfl_xor_sync(MD_ALL_LANES, turns, distance));
        turns = __shfl_sync(MD_ALL_LANES, turns, 0);
        return true;
    }

    __device__ __forceinline__ void finish() const {
        if (owns())
            atom.write(s, MD_STORE_X | MD_STORE_V | MD_STORE_F);
    }

    // ---- Other blocks

    __device__ __forceinline__ void arrive() {
        md_sync_block();
        if (threadIdx.x == blockDim.x - 1)
            barrier.arrive<false>(&p.board->arrivals, gridDim.x - 1);
    }

    // True if an atom has moved too far before this moment.
    __device__ __forceinline__ bool wait(int moment) {
        bool halts = listens() && md_board_halts(barrier.wait(&p.board->arrivals), p.moment, p.moment + moment);
        return __any_sync(MD_ALL_LANES, md_any_in_block(halts));
    }

    __device__ __forceinline__ void check(double limit, uint64_t ticket, int moment, bool box_changes) const {
        double from[3] = {built[0][threadIdx.x], built[1][threadIdx.x], built[2][threadIdx.x]};
        if (__builtin_expect(owns() & md_moved(atom.a.x, from, limit), false)) {
            md_halt(&s, ticket, MD_HALT_MOVED, box_changes);
            md_board_mark_moved(p.board, p.moment + moment);
        }
    }

    // A warp for each accumulator adds up the shares: the last warps, which have the least else to do. A barrier must
    // have come since the last time.
    template <int N>
    __device__ __forceinline__ void send_sums(const MdStage &stage, int number, double (&sum)[N]) const {
        int own_lane = threadIdx.x % MD_WARP, warp = threadIdx.x / MD_WARP, warps = blockDim.x / MD_WARP;
        bool maximum = N == MD_MAX_SUMS && stage.maximum;
#pragma unroll 1
        for (int distance = MD_WARP / 2 >> lanes_log2; distance >= SHARES; distance /= 2)
            for (int k = 0; k < N; k++)
                sum[k] = merge(maximum, sum[k], __shfl_xor_sync(MD_ALL_LANES, sum[k], distance));
        if (own_lane < SHARES)
            for (int k = 0; k < N; k++)
                shares[k][warp * SHARES + own_lane] = sum[k];
        md_sync_block();
#pragma unroll 1
        for (int k = warps - 1 - warp; k < md_max(stage.sums, 1); k += warps) {
            double part[sizeof shares[0] / sizeof(double) / MD_WARP];
            for (int n = 0; n * MD_WARP < sizeof shares[0] / sizeof(double); n++)
                part[n] = n * MD_WARP + own_lane < warps * SHARES ? shares[k][n * MD_WARP + own_lane]
                                                                  : md_reduction_identity(maximum);
            double total = merge_warp(maximum, part);
            uint64_t moment = p.moment + stage.moment;
            if (own_lane == 0)
                md_send(p.sums_of(number, k) + blockIdx.x, md_packet(total, moment, moment >> 32));
        }
    }

    // ---- Forces

    template <MdPairId ID, bool TYPED, bool TALLY>
    __device__ __forceinline__ void add_pairs(MdPairSums<Real> &sums) {
        MdPairLoop<ID, Real, TYPED, TALLY>{pairing, shell.template slots<TYPED>(), sums}.add_rows_together(
            lane, lanes_log2, turns);
    }

    // False after a halt.
    template <bool TALLY>
    __device__ __forceinline__ bool evaluate(int moment, bool box_changes, MdPairSums<Real> &sums) {
        unsigned stamp = 2 * static_cast<unsigned>(p.moment + moment);
        shell.send(owns(), lane.i, atom.a.x, stamp);
        lane.start_own_rows(lanes_log2);
        if (box_changes)
            shell.renew_frame();
        shell.receive(first_thread, stamp);
        arrive();
        switch (p.loop) {
#define ADD_PAIRS(name)                                                                                                \
    case md_persistent_loop(MD_PAIR_##name, false):                                                                    \
        add_pairs<MD_PAIR_##name, false, TALLY>(sums);                                                                 \
        break;                                                                                                         \
    case md_persistent_loop(MD_PAIR_##name, true):                                                                     \
        add_pairs<MD_PAIR_##name, true, TALLY>(sums);                                                                  \
        break;
            MD_EACH_PAIR(ADD_PAIRS)
        default:
            __builtin_unreachable();
        }
        sums.join_lanes(lanes_log2, TALLY);
        return !wait(moment);
    }

    __device__ __forceinline__ void take_force(const MdPairSums<Real> &sums) {
        for (int d = 0; d < 3; d++)
            atom.a.f[d] = sums.f[d] * pairing.force_unit;
    }

    // One evaluation, or fused steps. False after a halt.
    __device__ __forceinline__ bool run_forces(const MdStage &stage) {
        const MdForceJob &job = p.job<MdForceJob>(stage);
        const int steps = job.steps;
        const bool moves = steps && atom.a.mask & job.group;
        const double inverse_mass = pairing.inverse_mass || !moves ? pairing.inverse_mass : s.inverse_mass[atom.a.type];
        int step = 0;
#pragma unroll 1
        do {
            MdPairSums<Real> sums;
            if (!evaluate<false>(stage.moment + step, stage.box_changes, sums))
                return false;
            take_force(sums);
            if (moves)
                md_force_advance(&job.verlet, inverse_mass, atom.a.f, atom.a.v, atom.a.x);
            if (job.checks >> step & 1)
                check(job.limit, md_force_check_ticket(s.ticket + stage.ticket, step), stage.moment + step, false);
        } while (++step < steps);
        return true;
    }

    // False after a halt.
    __device__ __forceinline__ bool run_tally(const MdStage &stage, int number) {
        const MdForceJob &job = p.job<MdForceJob>(stage);
        MdPairSums<Real> sums;
        double sum[MD_TALLIES] = {};
        if (!evaluate<true>(stage.moment, stage.box_changes, sums))
            return false;
        if (!job.keeps_forces)
            take_force(sums);
        if (owns())
            sums.tally_atom(job, s, lane.i, sum);
        send_sums(stage, number, sum);
        return true;
    }

    // ---- Passes

    __device__ __forceinline__ void run_pass(const MdStage &stage, int number) {
        const MdPass &pass = p.job<MdPass>(stage);
        double sum[MD_MAX_SUMS] = {};
        atom.apply(pass, p.pool, s, sum);
        if (stage.checks)
            check(md_pass_limit(&pass, &s), s.ticket + stage.ticket + pass.check_ticket, stage.moment,
                  stage.box_changes);
        if (!stage.leads)
            return;
        md_sync_block();
        send_sums(stage, number, sum);
    }

    // False after a halt.
    __device__ __forceinline__ bool run(int number) {
        const MdStage &stage = p.stage[number];
        enter(stage);
        if (stage.meets) {
            arrive();
            if (wait(stage.moment))
                return false;
        }
        if (stage.awaits) {
            if (listens())
                md_board_await(p.board, p.moment + stage.awaits - 1);
            md_sync_block();
        }
        if (stage.forces)
            return stage.leads ? run_tally(stage, number) : run_forces(stage);
        run_pass(stage, number);
        return true;
    }
};

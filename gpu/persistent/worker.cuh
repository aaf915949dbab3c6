// A worker takes the atoms of one tile through every stage. This is what all its kernels have: forces and Verlet steps.
//
// The lane that sums an atom's forces also runs its operations, and holds it in registers until the launch ends.
//
// Workers meet at one barrier for each force evaluation, and it hides behind the pair loop. It tells them that their
// last packets have been read, and whether an atom has moved too far: they then all leave before changing anything.
//
// Few warps have work, so every instruction costs its full latency and a branch some 25 cycles. Loops are for whole
// warps: lanes that have left one early need not wait for the others, and would reach the next barrier without them.
#pragma once

#include "shell.cuh"

// Each kernel declares its own. The linker would make room for a common one in every force kernel.
using BuiltPositions = double[3][MD_PERSISTENT_THREADS];

struct Worker {
    const MdPersistentJob &p;
    BuiltPositions &built; // in shared memory
    const MdView &s = p.all.view;
    MdLaneAtom<true> lane;
    MdAtom atom; // with a mask of 0 in a lane that owns none
    MdBarrier barrier;
    unsigned first_thread; // of the warp, in a form that the compiler knows to be the same in all its lanes
    unsigned wanted;       // atoms of the tile
    int lanes_log2;        // of those that share each of the warp's atoms
    int turns;             // of the warp's pair loop

    // The one warp that waits for other blocks.
    __device__ __forceinline__ bool listens() const {
        return first_thread == blockDim.x - MD_WARP;
    }

    __device__ __forceinline__ bool owns() const {
        return atom.mask;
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

    // False if the device has halted. `prepare` runs while the head is on its way.
    template <typename Prepare>
    __device__ __forceinline__ bool start(bool is_wide, Prepare prepare) {
        bool halted = md_halted(&s, s.ticket);
        first_thread = __shfl_sync(MD_ALL_LANES, threadIdx.x, 0);
        prepare();
        load_head(p);
        if (listens())
            barrier.start(&p.board->arrivals);
        md_sync_block();
        if (__any_sync(MD_ALL_LANES, halted))
            return false;
        int first_atom = choose_lanes();
        double from[3] = {};
        lane.find(p.pairing.tiles, lanes_log2, head, first_atom, false);
        if (lane.owned(lanes_log2) >= 0) {
            md_read_atom(s, lane.i, MD_READ_X | MD_READ_V | MD_READ_F, &atom);
            if (s.field[MD_X_BUILT])
                md_get3(&s, MD_X_BUILT, lane.i, from);
        }
        wanted = __shfl_sync(MD_ALL_LANES, head.wanted, 0);
        if (p.has_forces && is_wide)
            Shell<double>{p}.load_wanted(wanted);
        else if (p.has_forces)
            Shell<float>{p}.load_wanted(wanted);
        for (int d = 0; d < 3; d++)
            built[d][threadIdx.x] = from[d];
        turns = lane.own_rows(lanes_log2);
        for (int distance = MD_WARP / 2; distance; distance /= 2)
            turns = md_max(turns, __shfl_xor_sync(MD_ALL_LANES, turns, distance));
        turns = __shfl_sync(MD_ALL_LANES, turns, 0);
        return true;
    }

    __device__ __forceinline__ void finish() const {
        if (!owns())
            return;
        md_set3(&s, MD_X, atom.i, atom.x);
        md_set3(&s, MD_V, atom.i, atom.v);
        md_set3(&s, MD_F, atom.i, atom.f);
    }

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

    // `view` has the box as it is now.
    __device__ __forceinline__ void check(const MdView &view, double limit, uint64_t ticket, int moment) const {
        double from[3] = {built[0][threadIdx.x], built[1][threadIdx.x], built[2][threadIdx.x]};
        if (__builtin_expect(owns() & md_moved(atom.x, from, limit), false)) {
            md_halt(&view, ticket, MD_HALT_MOVED, p.check.box_changes);
            md_board_mark_moved(p.board, p.moment + moment);
        }
    }

    // Trades positions with the other workers, and arrives at the barrier.
    template <typename Real>
    __device__ __forceinline__ MdRowWalk exchange(int moment) {
        Shell<Real> shell = {p};
        unsigned stamp = 2 * static_cast<unsigned>(p.moment + moment);
        shell.send(owns(), atom.i, atom.x, stamp);
        lane.start_own_rows(lanes_log2);
        shell.receive(wanted, first_thread, stamp);
        MARK('r');
        arrive();
        return {lane.first, static_cast<uint16_t>(lane.offset), static_cast<int16_t>(lane.own_rows(lanes_log2)), static_cast<int16_t>(turns), static_cast<int16_t>(MD_SHEET << lanes_log2)};
    }

    // After the pair loop. False after a halt, and the force is then not taken.
    template <typename Sums>
    __device__ __forceinline__ bool take_force(Sums &sums, int moment, int step, bool keeps_forces) {
        sums.join_lanes(lanes_log2);
        bool is_finite = sums.is_finite();
        MARK('p');
        if (wait(moment))
            return false;
        if (__builtin_expect(owns() && !is_finite, false))
            md_fault_at(&s, s.ticket, s.step + step, p.pairing.sweep.not_finite, md_ids(&s)[atom.i]);
        if (!keeps_forces)
            sums.get_force(p.pairing, atom.f);
        return true;
    }

    // One evaluation, or Verlet steps. evaluate(moment, step) gives the atom its force. False after a halt.
    template <typename Evaluate>
    __device__ __forceinline__ bool run_forces(const MdStage &stage, const MdVerletSteps &verlet, Evaluate evaluate) {
        const int steps = verlet.steps;
        const bool moves = steps && atom.mask & verlet.group;
        const double uniform = p.pairing.inverse_mass, inverse_mass = uniform || !moves ? uniform : s.inverse_mass[atom.type];
        int step = 0;
#pragma unroll 1
        do {
            if (!evaluate(stage.moment + step, stage.step + step))
                return false;
            if (moves)
                verlet.advance(inverse_mass, atom.f, atom.v, atom.x);
            if (verlet.checks >> step & 1)
                check(s, verlet.limit, verlet.check_ticket(s.ticket + stage.ticket, step), stage.moment + step);
        } while (++step < steps);
        return true;
    }
};

// The force kernel over tiled lists. A block stages its tile, runs the pair loop, and ends in the pass that follows.
// If that is plain velocity Verlet, the lane that has an atom's sums integrates at once, and forces never reach memory.
// If the device also holds all tiles at once, one launch runs many such steps with a barrier between them.
#pragma once

#include "barrier.cuh"
#include "formulas.cuh"
#include "pair_sums.cuh"
#include "passing.cuh"

// What a Verlet step needs of its atom.
struct MdVerletAtom {
    double x[3], v[3], built[3];

    __device__ __forceinline__ void read_position(const MdTileJob &t, int step, int i) {
        for (int d = 0; d < 3; d++)
            x[d] = __ldcg(t.x[step % 2].column[d] + i);
    }

    __device__ __forceinline__ void read_rest(const MdTileJob &t, int step, int i) {
        for (int d = 0; d < 3; d++) {
            v[d] = __ldcs(t.then.v.column[d] + i);
            built[d] = t.verlet.checks >> step & 1 ? __ldcs(t.then.built.column[d] + i) : 0;
        }
    }

    __device__ __forceinline__ void read(const MdTileJob &t, int step, int i) {
        read_position(t, step, i);
        read_rest(t, step, i);
    }

    __device__ __forceinline__ void advance(const MdTileJob &t, int step, int i, const double f[3]) {
        const MdView &s = t.then.ops.view;
        double uniform = t.pairing.inverse_mass;
        if (t.verlet.group == 1 || __ldg(md_masks(&s) + i) & t.verlet.group)
            t.verlet.advance(uniform ? uniform : md_inverse_mass(&s, i, __ldg(md_types(&s) + i)), f, v, x);
        for (int d = 0; d < 3; d++) {
            t.then.next_v.column[d][i] = v[d];
            t.x[1 - step % 2].column[d][i] = x[d];
        }
        if (t.verlet.checks >> step & 1 && md_moved(x, built, t.verlet.limit))
            md_halt(&s, t.verlet.check_ticket(s.ticket, step), MD_HALT_MOVED, false);
    }
};

// What the pass will read of atom i comes to L2 while the pair loop runs.
__device__ __forceinline__ void md_prefetch_for_pass(const MdTileJob &t, bool passes, int i) {
    for (int d = 0; d < 3; d++) {
        if (t.reads_velocities)
            md_prefetch(t.then.v.column[d] + i);
        if (t.then.checks)
            md_prefetch(t.then.built.column[d] + i);
    }
    if (passes) {
        md_prefetch(md_types(&t.then.ops.view) + i);
        md_prefetch(md_masks(&t.then.ops.view) + i);
    }
}

// `added` is nothing, or the MdAddedForces.
template <MdPairId ID, typename Real, bool TYPED, MdTileMode MODE, typename... Added>
__global__ void __launch_bounds__(md_tile_threads(sizeof(Real) == sizeof(double), MODE))
    md_tile_forces(MD_CONSTANT MdTileJob t, MD_CONSTANT Added... added) {
    constexpr bool ADDS = sizeof...(Added);
    constexpr bool TALLY = MODE == MD_TALLYING, MANY = MODE == MD_MANY_STEPS, PASSES = TALLY || MODE == MD_ONE_STEP;
    using Loop = MdPairLoop<ID, Real, TYPED, TALLY>;
    extern __shared__ uint4 memory[];
    __shared__ MdTileHead head;
    __shared__ MdTileFrame frame;
    const MdView &s = t.then.ops.view;
    const MdPairing &p = t.pairing;
    MdChunk *chunks = reinterpret_cast<MdChunk *>(memory);
    MdSlots<Real, TYPED> slots = {md_shared_address(chunks + p.tiles.chunks), static_cast<unsigned>(p.tiles.slots)};

    if (t.starts_early)
        md_load_tile(p.tiles, s.box, p.scale, &head, chunks, &frame);
    md_await_previous();
    bool halted = md_halted(&s, s.ticket);
    MdBarrier barrier;
    bool listens = MANY && threadIdx.x >= blockDim.x - MD_WARP; // the last warp is the likeliest to have no atoms
    if (listens)
        barrier.start(t.barrier);
    if (!t.starts_early)
        md_load_tile(p.tiles, s.box, p.scale, &head, chunks, &frame);
    const MdTilePass pass = {t.then, reinterpret_cast<char *>(memory)};
    if constexpr (PASSES)
        if (t.has_pass)
            pass.prepare();
    slots.put_dummies();
    const MdNearCubics &near = p.coefficients.near;
    if constexpr (Loop::SUITS_NEAR)
        near.load<Loop::EMBEDS>(p.coefficients.eam(), p.coefficients.table, slots.base + near.offset);
    __syncthreads();
    if (halted || t.part == (head.boundary ? MD_INTERIOR : MD_BOUNDARY))
        return;

    bool integrates = MANY || (!TALLY && !Loop::EMBEDS && t.verlet.steps);
    double total = 0; // each four lanes have one of the warp's
    for (int step = 0; step < (MANY ? t.verlet.steps : 1); step++) {
        uint64_t ticket = s.ticket + step * t.verlet.tickets;
        int warp_first = threadIdx.x / MD_WARP * MD_WARP >> p.lanes_log2;
        MdLaneAtom<MANY> atom = {};
        MdVerletAtom moving = {};
        auto fetch = [&] {
            atom.find(p.tiles, p.lanes_log2, head, warp_first, true);
            if (MANY && atom.owned(p.lanes_log2) >= 0)
                moving.read(t, step, atom.i);
        };
        if (step) {
            __syncthreads();
            if (threadIdx.x == blockDim.x - 1)
                barrier.arrive<true>(t.barrier, gridDim.x);
        }
        if (MANY)
            fetch();
        if (step) {
            if (listens)
                barrier.wait(t.barrier);
            __syncthreads();
            halted = md_halted(&s, ticket);
        }
        md_stage<TYPED, Loop::INPUTS>(t.x[step % 2], p.staged, frame, chunks, head.chunks,
                                      [&](int slot, const double x[3], int type, const double *inputs, int) {
                                          slots.put(slot, x, (type - 1) * p.coeff_bytes);
                                          slots.template put_inputs<Loop::INPUTS>(slot, inputs, p.sweep);
                                      });
        if (halted)
            return;
        if (!MANY)
            fetch();
        __syncthreads();

        while (warp_first < head.atoms) {
            int i = atom.owned(p.lanes_log2);
            warp_first += blockDim.x >> p.lanes_log2;
            int function = Loop::EMBEDS && i >= 0 ? __ldg(p.sweep.embedding.first + __ldg(md_types(&s) + i)) : 0;
            if (!MANY && !Loop::EMBEDS && i >= 0) {
                md_prefetch_for_pass(t, ADDS || (PASSES && t.has_pass), i);
                (added.prefetch(s, i), ...);
            }
            Loop loop(p.coefficients, slots);
            if constexpr (Loop::SUITS_NEAR) {
                auto add_near = [&] { loop.template add_rows<false, false, true>(atom, p.lanes_log2); };
                if (!loop.try_near(near, slots.base + near.offset, add_near)) {
                    if (near.count)
                        atom.start_own_rows(p.lanes_log2);
                    loop.template add_rows<false, false>(atom, p.lanes_log2);
                }
            } else if (Loop::SUITS_TWO_TYPES && loop.types == 2) {
                loop.template add_rows<false, Loop::SUITS_TWO_TYPES>(atom, p.lanes_log2);
            } else {
                loop.template add_rows<!TALLY && !MANY && MD_HAS_ALL_VARIANTS<ID>, false>(atom, p.lanes_log2);
            }
            for (int d = 0; d < 3 && !MANY; d++) // which frees their registers during the loop
                moving.x[d] = moving.v[d] = moving.built[d] = 0;
            if (!MANY && !ADDS) {
                if (integrates && i >= 0)
                    moving.read(t, step, i);
                fetch();
            }
            double f[3];
            loop.sums.join_lanes(p.lanes_log2);
            if constexpr (Loop::EMBEDS) {
                if (i >= 0)
                    md_embed(&p.sweep.embedding, function, loop.sums.value[0], p.slopes + i,
                             t.use.tallies_later ? p.energies + i : nullptr);
                continue;
            }
            loop.sums.get_force(p, f);
            if (__builtin_expect(i >= 0 && !loop.sums.is_finite(), false))
                md_fault_at(&s, ticket, s.step + step, p.sweep.not_finite, md_ids(&s)[i]);
            if (ADDS && i >= 0) {
                for (int d = 0; d < 3 && t.use.adds; d++)
                    f[d] += t.then.f.column[d][i];
                moving.read_position(t, step, i);
                (added.add_bonded(s, i, moving.x, f), ...);
                moving.read_rest(t, step, i);
                (added.add_bath(s, i, moving.v, f), ...);
            }
            if (ADDS)
                fetch();
            if (i >= 0 && integrates)
                moving.advance(t, step, i, f);
            else if (i >= 0 && !(TALLY && t.use.keeps_forces))
                for (int d = 0; d < 3; d++)
                    t.then.f.column[d][i] = t.use.adds && !ADDS ? t.then.f.column[d][i] + f[d] : f[d];
            if constexpr (TALLY) {
                double share[MD_TOTALS];
                loop.sums.get_shares(p, t.use, s, i, share);
                total += md_over_warp<MD_TOTALS, false>(share);
            }
            if (MANY)
                fetch();
        }
    }
    if constexpr (TALLY) {
        __shared__ double by_warp[MD_WARP][MD_TOTALS];
        if (threadIdx.x % (MD_WARP / MD_TOTALS) == 0)
            by_warp[threadIdx.x / MD_WARP][threadIdx.x % MD_WARP * MD_TOTALS / MD_WARP] = total;
        md_write_record(by_warp, blockDim.x / MD_WARP, t.totals);
    }
    if constexpr (PASSES)
        if (t.has_pass)
            pass.run(head.atoms, [&](int place) { return head.segment_of(place).atom(place); });
}

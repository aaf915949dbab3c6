// The force kernel over tiled lists. A block stages its tile and runs the pair loop. With a fused step the lane that
// has an atom's sums also integrates, so forces never reach memory. If the device holds all tiles at once, one launch
// runs many such steps with a barrier between them.
#pragma once

#include "barrier.cuh"
#include "pair_sums.cuh"
#include "reduce.cuh"
#include "stage.cuh"

template <typename Real>
struct MdTileJob {
    MdPairing<Real> pairing;
    MdForceJob job;
    MdColumns x[2], v, f, built; // x[1] is the spare
    bool starts_early;
    MdPartials partials;
    unsigned *barrier;
};

__device__ __forceinline__ void md_prefetch(const void *address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

// What a fused step needs of its atom.
struct MdVerletAtom {
    double x[3], v[3], built[3];

    template <typename Job>
    static __device__ __forceinline__ void prefetch(const Job &t, int i) {
        for (int d = 0; d < 3; d++) {
            md_prefetch(t.v.column[d] + i);
            if (t.job.checks & 1)
                md_prefetch(t.built.column[d] + i);
        }
    }

    template <typename Job>
    __device__ __forceinline__ void read(const Job &t, int step, int i) {
        for (int d = 0; d < 3; d++) {
            x[d] = __ldcg(t.x[step % 2].column[d] + i);
            v[d] = __ldcs(t.v.column[d] + i);
            built[d] = t.job.checks >> step & 1 ? __ldcs(t.built.column[d] + i) : 0;
        }
    }

    // As md_force_step.
    template <typename Job>
    __device__ __forceinline__ void advance(const Job &t, const MdView &s, int step, int i, const double f[3]) {
        double uniform = t.pairing.inverse_mass;
        if (t.job.group == 1 || __ldg(md_masks(&s) + i) & t.job.group)
            md_force_advance(&t.job.verlet, uniform ? uniform : __ldg(s.inverse_mass + __ldg(md_types(&s) + i)), f, v,
                             x);
        for (int d = 0; d < 3; d++) {
            t.v.column[d][i] = v[d];
            t.x[1 - step % 2].column[d][i] = x[d];
        }
        if (t.job.checks >> step & 1 && md_moved(x, built, t.job.limit))
            md_halt(&s, md_force_check_ticket(s.ticket, step), MD_HALT_MOVED, false);
    }
};

// All give the same bits.
enum MdTileMode {
    MD_ONE_STEP,   // in few registers, so that many warps hide the wait for memory
    MD_MANY_STEPS, // in as many as shorten one warp's path
    MD_TALLYING
};

template <typename Real, MdTileMode MODE>
constexpr int MD_TILE_THREADS = sizeof(Real) == sizeof(float) && MODE == MD_ONE_STEP ? 1024 : 512;

template <MdPairId ID, typename Real, bool TYPED, MdTileMode MODE>
__global__ void __launch_bounds__(MD_TILE_THREADS<Real, MODE>)
    md_tile_forces(MD_CONSTANT MdTileJob<Real> t, MD_CONSTANT MdView s) {
    constexpr bool TALLY = MODE == MD_TALLYING, MANY = MODE == MD_MANY_STEPS;
    constexpr int COEFF_BYTES = sizeof(typename MdPairFormula<ID, Real>::Coeffs);
    extern __shared__ uint4 memory[];
    __shared__ MdTileHead head;
    __shared__ MdTileFrame frame;
    const MdPairing<Real> &p = t.pairing;
    MdChunk *chunks = reinterpret_cast<MdChunk *>(memory);
    MdSlots<Real, TYPED> slots(chunks + p.tiles.chunks, p.tiles.slots);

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
    slots.put_dummies();
    __syncthreads();
    if (halted || t.job.part == (head.boundary ? MD_INTERIOR : MD_BOUNDARY))
        return;

    bool fused = !TALLY && t.job.steps;
    double sum[MD_TALLIES] = {};
    for (int step = 0; step < (MANY ? t.job.steps : 1); step++) {
        int warp_first = threadIdx.x / MD_WARP * MD_WARP >> p.lanes_log2;
        MdLaneAtom<MANY> atom = {};
        MdVerletAtom motion = {};
        auto fetch = [&] {
            atom.find(p.tiles, p.lanes_log2, head, warp_first, true);
            if (MANY && atom.owned(p.lanes_log2) >= 0)
                motion.read(t, step, atom.i);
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
            halted = md_halted(&s, s.ticket + step * MD_FUSED_TICKETS);
        }
        md_stage<TYPED>(
            t.x[step % 2], md_types(&s), frame, chunks, head.chunks,
            [&](int slot, const double x[3], int type, int) { slots.put(slot, x, (type - 1) * COEFF_BYTES); });
        if (halted)
            return;
        if (!MANY)
            fetch();
        __syncthreads();

        while (warp_first < head.atoms) {
            int i = atom.owned(p.lanes_log2);
            warp_first += blockDim.x >> p.lanes_log2;
            if (!MANY && fused && i >= 0)
                MdVerletAtom::prefetch(t, i);
            MdPairSums<Real> sums;
            MdPairLoop<ID, Real, TYPED, TALLY>{p, slots, sums}.template add_rows<MODE == MD_ONE_STEP>(atom);
            if (!MANY) {
                motion = {};
                if (fused && i >= 0)
                    motion.read(t, step, i);
                fetch();
            }
            sums.join_lanes(p.lanes_log2, TALLY);
            double f[3] = {sums.f[0] * p.force_unit, sums.f[1] * p.force_unit, sums.f[2] * p.force_unit};
            if (i >= 0 && fused)
                motion.advance(t, s, step, i, f);
            else if (i >= 0 && !(TALLY && t.job.keeps_forces))
                for (int d = 0; d < 3; d++)
                    t.f.column[d][i] = t.job.adds ? t.f.column[d][i] + f[d] : f[d];
            if (i >= 0 && TALLY)
                sums.tally_atom(t.job, s, i, sum);
            if (MANY)
                fetch();
        }
    }
    if (TALLY)
        md_reduce(sum, {t.job.totals, MD_TALLIES}, t.partials, t.job.adds);
}

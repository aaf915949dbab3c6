// The force kernel over tiled lists (lists.cuh). A block stages its tile; then each atom is taken by one lane, or in
// small systems by two or four that share its rows. With fused steps the same lane integrates, so forces never reach
// memory, and a cooperative launch runs many steps with a grid-wide barrier between them.
#pragma once

#include "barrier.cuh"
#include "reduce.cuh"
#include "slots.cuh"
#include "stage.cuh"

template <typename Coeffs>
struct MdTileJob {
    MdForceJob job;
    Coeffs uniform;
    MdTiles tiles;
    MdPartials partials;
    unsigned *barrier;
    MdColumns x[2], v, f, held; // x[1] is the spare
    double scale, force_unit;
    int lanes_log2;
    double inverse_mass; // of all types, or 0 if they differ
};

__device__ __forceinline__ void md_prefetch(const void *address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

// Rows that are read on every step of a launch stay in L1; others pass through the caches. A load in place, for a copy
// would wait for it.
template <bool KEPT>
__device__ __forceinline__ void md_load_row_if(bool wanted, const uint4 *address, uint4 &row) {
#define MD_LOAD(kind)                                                                                                  \
    asm volatile("{.reg .pred p; setp.ne.b32 p, %5, 0; @p ld.global." kind ".v4.u32 {%0, %1, %2, %3}, [%4];}"          \
                 : "+r"(row.x), "+r"(row.y), "+r"(row.z), "+r"(row.w)                                                  \
                 : "l"(address), "r"(static_cast<int>(wanted)))
    if (KEPT)
        MD_LOAD("ca");
    else
        MD_LOAD("cs");
#undef MD_LOAD
}

// One lane's atom, with its first two rows already on their way.
template <bool KEPT>
struct MdLaneAtom {
    int i;           // -1 for none
    int rows;        // of the atom
    unsigned offset; // of its own slot
    const uint4 *first;
    uint4 row[2];

    // Lane l of a warp takes the warp's atom l % (32 / lanes), from row l / (32 / lanes) on.
    static __device__ __forceinline__ int first_row(int lanes_log2) {
        return threadIdx.x % MD_WARP << lanes_log2 >> 5;
    }

    template <typename Job>
    __device__ __forceinline__ void fetch(const Job &t, const MdTileHead &head, int warp_first) {
        int a = warp_first + (threadIdx.x & (MD_WARP - 1) >> t.lanes_log2), at = 0;
        *this = {-1};
        if (a >= head.atoms)
            return;
        unsigned place = static_cast<unsigned>(head.sheet) * MD_SHEET + a;
        rows = __ldg(t.tiles.length + place);
        first = t.tiles.row(first_row(t.lanes_log2), place);
        for (int k = 0; k < 2; k++)
            md_load_row_if<KEPT>(true, first + (k * MD_SHEET << t.lanes_log2), row[k]);
        for (int step = MD_SEGMENTS / 2; step; step /= 2)
            at += head.segment[at + step].before <= a ? step : 0;
        MdSegment segment = head.segment[at];
        i = segment.first + a - segment.before;
        offset = (segment.slot + a - segment.before) * MD_SLOT_BYTES;
    }
};

template <typename Formula, bool TYPED, bool TALLY>
struct MdPairSums {
    using Real = typename Formula::Real;
    using Coeffs = typename Formula::Coeffs;
    Real f[3] = {}, tally[MD_TALLIES] = {};

    __device__ __forceinline__ void add(const MdPoint<Real> &own, const MdPoint<Real> &other, const Coeffs &c,
                                        const Real *table) {
        Real d[3] = {own.x - other.x, own.y - other.y, own.z - other.z}, energy;
        Real r2 = fma(d[0], d[0], fma(d[1], d[1], d[2] * d[2]));
        Real force = Formula::force(&c, table, r2, &energy);
        // Pinned, or the compiler would put the formula behind a branch that some lane always takes.
        if constexpr (sizeof(Real) == sizeof(float))
            asm volatile("" : "+f"(force));
        else
            asm volatile("" : "+d"(force));
        if (!TALLY) {
            if (r2 < c.cutsq)
                for (int k = 0; k < 3; k++)
                    f[k] = fma(force, d[k], f[k]);
            return;
        }
        force = r2 < c.cutsq ? force : 0;
        tally[0] += r2 < c.cutsq ? energy : 0;
        for (int k = 0; k < 3; k++) {
            f[k] = fma(force, d[k], f[k]);
            tally[1 + k] = fma(force * d[k], d[k], tally[1 + k]);
        }
        tally[4] = fma(force * d[0], d[1], tally[4]);
        tally[5] = fma(force * d[0], d[2], tally[5]);
        tally[6] = fma(force * d[1], d[2], tally[6]);
    }

    // Takes the entries of `row`, has `refill` start the load of a later one, and adds the pairs.
    template <typename Refill>
    __device__ __forceinline__ void add_row(const MdTileJob<Coeffs> &t, const MdSlots<Real, TYPED> &slots,
                                            const MdPoint<Real> &own, const uint4 &row, Refill refill) {
        const char *own_coeffs = static_cast<const char *>(t.job.pair.coeffs) + own.coeffs * t.job.pair.types;
        unsigned words[] = {row.x, row.y, row.z, row.w}, address[MD_CLASSES];
#pragma unroll
        for (int k = 0; k < MD_CLASSES; k++)
            address[k] = md_add_half(slots.base, words[k / 2], k % 2);
        refill();
#pragma unroll
        for (int k = 0; k < MD_CLASSES; k++) {
            MdPoint<Real> other = slots.get(address[k]);
            add(own, other, TYPED ? load(own_coeffs + static_cast<unsigned>(other.coeffs)) : t.uniform,
                static_cast<const Real *>(t.job.pair.table));
        }
    }

    // Unrolled, each of the two rows in flight is refilled in place.
    template <bool UNROLLED, bool KEPT>
    __device__ __forceinline__ void add_rows(const MdTileJob<Coeffs> &t, const MdSlots<Real, TYPED> &slots,
                                             MdLaneAtom<KEPT> &atom) {
        MdPoint<Real> own = slots.get(slots.base + atom.offset);
        int step = MD_SHEET << t.lanes_log2,
            left = ((atom.rows - atom.first_row(t.lanes_log2) - 1) >> t.lanes_log2) + 1;
        const uint4 *ahead = atom.first + 2 * step;
#pragma unroll 1
        for (; left > 0; left -= UNROLLED ? 2 : 1, ahead += UNROLLED ? 2 * step : step) {
            add_row(t, slots, own, atom.row[0], [&] {
                if (!UNROLLED)
                    atom.row[0] = atom.row[1];
                md_load_row_if<KEPT>(left > 2, ahead, atom.row[UNROLLED ? 0 : 1]);
            });
            if (UNROLLED && left > 1)
                add_row(t, slots, own, atom.row[1], [&] { md_load_row_if<KEPT>(left > 3, ahead + step, atom.row[1]); });
        }
    }

    static __device__ __forceinline__ Coeffs load(const char *address) {
        union {
            Coeffs coeffs;
            uint4 parts[sizeof(Coeffs) / sizeof(uint4)];
        } loaded;
        for (unsigned k = 0; k < sizeof(Coeffs) / sizeof(uint4); k++)
            loaded.parts[k] = __ldg(reinterpret_cast<const uint4 *>(address) + k);
        return loaded.coeffs;
    }

    __device__ __forceinline__ void join_lanes(int lanes_log2) {
#pragma unroll
        for (int distance = MD_WARP / 2; distance >= MD_CLASSES && distance << lanes_log2 >= MD_WARP; distance /= 2) {
            for (int k = 0; k < 3; k++)
                f[k] += __shfl_xor_sync(MD_ALL_LANES, f[k], distance);
            for (int k = 0; k < MD_TALLIES && TALLY; k++)
                tally[k] += __shfl_xor_sync(MD_ALL_LANES, tally[k], distance);
        }
    }
};

// What a fused step needs of its atom.
struct MdMotion {
    double x[3], v[3], held[3];

    template <typename Job>
    static __device__ __forceinline__ void prefetch(const Job &t, int i) {
        for (int d = 0; d < 3; d++) {
            md_prefetch(t.v.column[d] + i);
            if (t.job.checks & 1)
                md_prefetch(t.held.column[d] + i);
        }
    }

    template <typename Job>
    __device__ __forceinline__ void read(const Job &t, int step, int i) {
        for (int d = 0; d < 3; d++) {
            x[d] = __ldcg(t.x[step % 2].column[d] + i);
            v[d] = __ldcs(t.v.column[d] + i);
            held[d] = t.job.checks >> step & 1 ? __ldcs(t.held.column[d] + i) : 0;
        }
    }

    // As md_force_step.
    template <typename Job>
    __device__ __forceinline__ void advance(const Job &t, const MdView &s, int step, int i, double f[3]) {
        for (int d = 0; d < 3; d++)
            f[d] *= t.force_unit;
        if (t.job.group == 1 || __ldg(md_masks(&s) + i) & t.job.group)
            md_force_advance(&t.job.verlet,
                             t.inverse_mass ? t.inverse_mass : __ldg(s.inverse_mass + __ldg(md_types(&s) + i)), f, v,
                             x);
        for (int d = 0; d < 3; d++) {
            t.v.column[d][i] = v[d];
            t.x[1 - step % 2].column[d][i] = x[d];
        }
        if (t.job.checks >> step & 1 && md_moved(x, held, t.job.limit))
            md_halt(s.signal, s.alarm, md_force_check_ticket(&s, step), MD_HALT_MOVED);
    }
};

// All give the same bits.
enum MdTileMode {
    MD_STREAMING, // one evaluation, in few registers so that many warps hide the wait for memory
    MD_RESIDENT,  // any number of steps, in as many registers as shorten one warp's path
    MD_TALLYING
};

template <typename Formula, MdTileMode MODE, bool WIDE = sizeof(typename Formula::Real) == sizeof(double)>
constexpr int MD_TILE_THREADS = MODE == MD_STREAMING && !WIDE ? 1024 : 512;

template <typename Formula, bool TYPED, MdTileMode MODE>
__global__ void __launch_bounds__(MD_TILE_THREADS<Formula, MODE>)
    md_tile_forces(MD_CONSTANT MdTileJob<typename Formula::Coeffs> t, MD_CONSTANT MdView s) {
    using Slots = MdSlots<typename Formula::Real, TYPED>;
    constexpr bool TALLY = MODE == MD_TALLYING, KEPT = MODE == MD_RESIDENT;
    constexpr double FAR = 1e5;
    constexpr int COEFF_BYTES = sizeof(typename Formula::Coeffs);
    extern __shared__ uint4 memory[];
    __shared__ MdTileHead head;
    __shared__ MdFrame frame;
    MdChunk *chunks = reinterpret_cast<MdChunk *>(memory);
    Slots slots(chunks + t.tiles.chunks, t.tiles.slots);

    md_await_previous();
    const MdTileHead *stored = t.tiles.head + blockIdx.x;
    bool halted = md_halted(s.signal, s.ticket);
    if (threadIdx.x < sizeof head / sizeof(uint4))
        reinterpret_cast<uint4 *>(&head)[threadIdx.x] = __ldg(reinterpret_cast<const uint4 *>(stored) + threadIdx.x);
#pragma unroll 1
    for (int k = threadIdx.x; k < t.tiles.chunks; k += blockDim.x)
        chunks[k] = t.tiles.chunk[static_cast<int64_t>(blockIdx.x) * t.tiles.chunks + k];
    if (threadIdx.x == blockDim.x - 1)
        md_frame_set(&frame, s.box, stored->centre, t.scale);
    if (threadIdx.x < MD_CLASSES) {
        double far[3] = {FAR, FAR, FAR};
        slots.put(threadIdx.x, far, 0);
    }
    __syncthreads();
    if (halted || t.job.part == (head.boundary ? MD_INTERIOR : MD_BOUNDARY))
        return;

    bool fused = !TALLY && t.job.steps;
    double sum[MD_TALLIES] = {};
    MdBarrier barrier(KEPT && t.job.steps > 1 ? t.barrier : nullptr);
    for (int step = 0; step < (KEPT ? md_max(t.job.steps, 1) : 1); step++) {
        int warp_first = threadIdx.x / MD_WARP * MD_WARP >> t.lanes_log2, round = blockDim.x >> t.lanes_log2;
        MdLaneAtom<KEPT> atom = {};
        MdMotion motion = {};
        auto owner = [&] { return atom.first_row(t.lanes_log2) ? -1 : atom.i; };
        auto fetch = [&] {
            atom.fetch(t, head, warp_first);
            if (KEPT && fused && owner() >= 0)
                motion.read(t, step, owner());
        };
        if (step)
            barrier.arrive();
        if (KEPT)
            fetch();
        if (step) {
            barrier.wait();
            halted = md_halted(s.signal, s.ticket + step * MD_FUSED_TICKETS);
        }
        md_stage<TYPED>(
            t.x[step % 2], md_types(&s), frame, chunks, head.chunks,
            [&](int slot, const double x[3], int type, int) { slots.put(slot, x, (type - 1) * COEFF_BYTES); });
        if (halted)
            return;
        if (!KEPT)
            fetch();
        __syncthreads();

        while (warp_first < head.atoms) {
            int i = owner();
            warp_first += round;
            if (!KEPT && fused && i >= 0)
                MdMotion::prefetch(t, i);
            MdPairSums<Formula, TYPED, TALLY> sums;
            sums.template add_rows<MODE == MD_STREAMING>(t, slots, atom);
            if (!KEPT) {
                motion = {};
                if (fused && i >= 0)
                    motion.read(t, step, i);
                fetch();
            }
            sums.join_lanes(t.lanes_log2);
            double f[3] = {sums.f[0], sums.f[1], sums.f[2]}, tally[MD_TALLIES];
            for (int k = 0; k < MD_TALLIES; k++)
                tally[k] = sums.tally[k];
            if (i >= 0 && fused)
                motion.advance(t, s, step, i, f);
            else if (i >= 0 && TALLY)
                md_force_store(&t.job, &s, i, f, tally, sum);
            else if (i >= 0)
                for (int d = 0; d < 3; d++)
                    t.f.column[d][i] = t.job.adds ? t.f.column[d][i] + f[d] * t.force_unit : f[d] * t.force_unit;
            if (KEPT)
                fetch();
        }
    }
    if (TALLY)
        md_reduce(sum, {t.job.totals, MD_TALLIES}, t.partials, t.job.adds);
}

// The pair loop over tiled lists (lists.cuh). Each atom is taken by one lane, or in small systems by two or four that
// share its rows.
#pragma once

#include "slots.cuh"

// A formula of kernel/pair/ in one precision.
template <MdPairId ID, typename Real>
struct MdPairFormula;

#define MD_FORMULA_IN(name, Real, P)                                                                                   \
    template <>                                                                                                        \
    struct MdPairFormula<MD_PAIR_##name, Real> {                                                                       \
        using Coeffs = MdCoeffs_##name##P;                                                                             \
        static __device__ __forceinline__ Real force(const Coeffs *c, const Real *table, Real r2, Real *energy) {      \
            return md_pair_##name##P(c, table, r2, energy);                                                            \
        }                                                                                                              \
        static __device__ __forceinline__ void sum_general(const MdGeneralList *general, const MdPairTable *pair,      \
                                                           const MdView *s, int i, double *f, double *tally) {         \
            md_general_sum_##name##P(general, pair, s, i, f, tally);                                                   \
        }                                                                                                              \
    };
#define MD_FORMULAS(name) MD_FORMULA_IN(name, float, _f) MD_FORMULA_IN(name, double, _d)
MD_EACH_PAIR(MD_FORMULAS)

// The lists and coefficients, as the pair loop takes them.
template <typename Real>
struct MdPairing {
    alignas(4 * sizeof(Real)) Real uniform[MD_MAX_COEFFS];
    const char *coeffs;
    const Real *table;
    int types, lanes_log2;
    MdTiles tiles;
    double scale, force_unit;
    double inverse_mass; // of all types, or 0 if they differ

    MdPairing(const MdGpu *gpu, const MdPairTable &pair)
        : coeffs(static_cast<const char *>(pair.coeffs)), table(static_cast<const Real *>(pair.table)),
          types(pair.types), lanes_log2(gpu->layout.lanes_log2), tiles(gpu->tiles), scale(1 / pair.length),
          force_unit(pair.energy / pair.length), inverse_mass(gpu->base.uniform_inverse_mass) {
        for (int k = 0; k < MD_MAX_COEFFS; k++)
            uniform[k] = static_cast<Real>(pair.uniform[k]);
    }
};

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

// One lane's atom, and the next two of its rows.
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

    // How many rows this lane takes; zero or less for none.
    __device__ __forceinline__ int own_rows(int lanes_log2) const {
        return ((rows - first_row(lanes_log2) - 1) >> lanes_log2) + 1;
    }

    // The atom, in the one of its lanes that acts on the sums; else -1.
    __device__ __forceinline__ int owned(int lanes_log2) const {
        return first_row(lanes_log2) ? -1 : i;
    }

    // Rows that the lane does not have are dummies.
    __device__ __forceinline__ void start_own_rows(int lanes_log2) {
        for (int k = 0; k < 2; k++)
            md_load_row_if<KEPT>(k < own_rows(lanes_log2), first + (k * MD_SHEET << lanes_log2), row[k] = {});
    }

    // With `starts`, its first rows are then on their way.
    __device__ __forceinline__ void find(const MdTiles &tiles, int lanes_log2, const MdTileHead &head, int warp_first,
                                         bool starts) {
        int a = warp_first + (threadIdx.x & (MD_WARP - 1) >> lanes_log2), at = 0;
        *this = {-1};
        if (a >= head.atoms)
            return;
        unsigned place = static_cast<unsigned>(head.sheet) * MD_SHEET + a;
        rows = __ldg(tiles.length + place);
        first = tiles.row(first_row(lanes_log2), place);
        for (int k = 0; k < 2 && starts; k++)
            md_load_row_if<KEPT>(true, first + (k * MD_SHEET << lanes_log2), row[k]);
        for (int step = MD_SEGMENTS / 2; step; step /= 2)
            at += head.segment[at + step].before <= a ? step : 0;
        MdSegment segment = head.segment[at];
        i = segment.first + a - segment.before;
        offset = (segment.slot + a - segment.before) * MD_SLOT_BYTES;
    }
};

template <typename Real>
struct MdPairSums {
    Real f[3] = {}, tally[MD_TALLIES] = {};

    __device__ __forceinline__ void join_lanes(int lanes_log2, bool tallies) {
#pragma unroll
        for (int distance = MD_WARP / 2; distance >= MD_CLASSES && distance << lanes_log2 >= MD_WARP; distance /= 2) {
            for (int k = 0; k < 3; k++)
                f[k] += __shfl_xor_sync(MD_ALL_LANES, f[k], distance);
            if (tallies)
                for (int k = 0; k < MD_TALLIES; k++)
                    tally[k] += __shfl_xor_sync(MD_ALL_LANES, tally[k], distance);
        }
    }

    // For the lane that owns atom i.
    __device__ __forceinline__ void tally_atom(const MdForceJob &job, const MdView &s, int i, double *sum) const {
        double force[3] = {f[0], f[1], f[2]}, wide[MD_TALLIES];
        for (int k = 0; k < MD_TALLIES; k++)
            wide[k] = tally[k];
        md_force_tally(&job, &s, i, force, wide, sum);
    }
};

template <MdPairId ID, typename Real, bool TYPED, bool TALLY>
struct MdPairLoop {
    using Formula = MdPairFormula<ID, Real>;
    using Coeffs = typename Formula::Coeffs;
    const MdPairing<Real> &p;
    const MdSlots<Real, TYPED> slots;
    MdPairSums<Real> &sums;

    __device__ __forceinline__ void add(const MdPoint<Real> &own, const MdPoint<Real> &other, const Coeffs &c) {
        Real d[3] = {own.x - other.x, own.y - other.y, own.z - other.z}, energy, *f = sums.f, *tally = sums.tally;
        Real r2 = fma(d[0], d[0], fma(d[1], d[1], d[2] * d[2]));
        Real force = Formula::force(&c, p.table, r2, &energy);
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
    __device__ __forceinline__ void add_row(const MdPoint<Real> &own, const uint4 &row, Refill refill) {
        const char *own_coeffs = p.coeffs + own.coeffs * p.types;
        unsigned words[] = {row.x, row.y, row.z, row.w}, address[MD_CLASSES];
#pragma unroll
        for (int k = 0; k < MD_CLASSES; k++)
            address[k] = md_add_half(slots.base, words[k / 2], k % 2);
        refill();
#pragma unroll
        for (int k = 0; k < MD_CLASSES; k++) {
            MdPoint<Real> other = slots.get(address[k]);
            add(own, other,
                TYPED ? load(own_coeffs + static_cast<unsigned>(other.coeffs))
                      : *reinterpret_cast<const Coeffs *>(p.uniform));
        }
    }

    // Unrolled, each of the two rows in flight is refilled in place.
    template <bool UNROLLED, bool KEPT>
    __device__ __forceinline__ void add_rows(MdLaneAtom<KEPT> &atom) {
        MdPoint<Real> own = slots.get(slots.base + atom.offset);
        int step = MD_SHEET << p.lanes_log2, left = atom.own_rows(p.lanes_log2);
        const uint4 *ahead = atom.first + 2 * step;
#pragma unroll 1
        for (; left > 0; left -= UNROLLED ? 2 : 1, ahead += UNROLLED ? 2 * step : step) {
            add_row(own, atom.row[0], [&] {
                if (!UNROLLED)
                    atom.row[0] = atom.row[1];
                md_load_row_if<KEPT>(left > 2, ahead, atom.row[UNROLLED ? 0 : 1]);
            });
            if (UNROLLED && left > 1)
                add_row(own, atom.row[1], [&] { md_load_row_if<KEPT>(left > 3, ahead + step, atom.row[1]); });
        }
    }

    // After start_own_rows. The whole warp takes `turns` rows.
    __device__ __forceinline__ void add_rows_together(MdLaneAtom<true> &atom, int lanes_log2, int turns) {
        MdPoint<Real> own = slots.get(slots.base + atom.offset);
        int step = MD_SHEET << lanes_log2, left = atom.own_rows(lanes_log2);
        const uint4 *ahead = atom.first + 2 * step;
#pragma unroll 1
        for (; turns > 0; turns--, left--, ahead += step)
            add_row(own, atom.row[0], [&] {
                atom.row[0] = atom.row[1];
                md_load_row_if<true>(left > 2, ahead, atom.row[1] = {});
            });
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
};

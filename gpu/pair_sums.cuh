// The pair loop over tiled lists, for one formula.
#pragma once

#include "sweep.cuh"

// A formula of kernel/pair/ in one precision.
template <MdPairId ID, typename Real>
struct MdPairFormula;

#define MD_FORMULA_IN(name, Real, P)                                                                                   \
    template <>                                                                                                        \
    struct MdPairFormula<MD_PAIR_##name, Real> {                                                                       \
        using Coeffs = MdCoeffs_##name##P;                                                                             \
        static constexpr int INPUTS = MD_INPUTS_##name##P;                                                             \
        static __device__ __forceinline__ Real force(const Coeffs *c, const Real *table, Real r2, const Real *own,     \
                                                     const Real *other, Real *energy) {                                \
            return md_pair_##name##P(c, table, r2, own, other, energy);                                                \
        }                                                                                                              \
    };
#define MD_FORMULAS(name) MD_FORMULA_IN(name, float, _f) MD_FORMULA_IN(name, double, _d)
MD_EACH_PAIR(MD_FORMULAS)

// Every variant of a loop takes its time to compile. Only the formula that most scripts use has them all (formulas.cu).
template <MdPairId ID>
constexpr bool MD_HAS_ALL_VARIANTS = ID == MD_PAIR_lj_cut;

template <MdPairId ID, typename Real, bool TYPED, bool TALLY, typename Slots = MdSlots<Real, TYPED>>
struct MdPairLoop {
    using Formula = MdPairFormula<ID, Real>;
    using Coeffs = typename Formula::Coeffs;
    static constexpr int INPUTS = Formula::INPUTS;
    static constexpr bool EMBEDS = ID == MD_PAIR_eam_density; // its one sum is the density
    // Double precision has enough to do for each pair without unrolling.
    static constexpr bool UNROLLS =
        (sizeof(Real) == sizeof(float) && ID != MD_PAIR_colloid && !(TALLY && MD_HAS_FEW_VARIANTS(ID))) ||
        MD_HAS_ALL_VARIANTS<ID>;
    // With two types an atom has the coefficients for both in registers, which halves the loads.
    static constexpr bool SUITS_TWO_TYPES = TYPED && sizeof(Real) == sizeof(float) && MD_HAS_ALL_VARIANTS<ID>;
    static constexpr bool SUITS_NEAR = MD_IS_EAM(ID) && sizeof(Real) == sizeof(float) && !TYPED && !TALLY;
    Coeffs of_type[2];
    const char *const by_type;
    const Real *const table;
    const int types;
    const Coeffs uniform;
    const Slots slots;
    unsigned near_origin; // these two are for the loops over MdNearCubics
    float near_lowest;
    Real bath[MD_DPD_SETTINGS]; // of DPD. A sweep in a flow is never uniform
    MdPairSums<Real, TALLY> sums;

    __device__ __forceinline__ MdPairLoop(const MdCoefficients &given, Slots staged)
        : by_type(given.by_type), table(static_cast<const Real *>(given.table)), types(given.types),
          uniform(reinterpret_cast<const Coeffs &>(given.uniform)), slots(staged) {
        for (Real &sum : sums.value)
            sum = 0;
        for (int k = 0; k < (TYPED ? MD_DPD_FLOW + 6 : MD_DPD_FLOW) && MD_MIXES_INPUTS(ID); k++)
            bath[k] = __ldcg(table + k);
    }

    template <bool TWO_TYPES>
    __device__ __forceinline__ MdPoint<Real> begin(unsigned offset) {
        MdPoint<Real> own = slots.template get<INPUTS>(slots.base + offset);
        for (int k = 0; k < 2 && TWO_TYPES; k++)
            of_type[k] = load(by_type + own.coeffs * 2 + k * sizeof(Coeffs));
        return own;
    }

    template <bool TWO_TYPES, bool NEAR>
    __device__ __forceinline__ void add(const MdPoint<Real> &own, const char *own_coeffs, unsigned address) {
        MdPoint<Real> other = slots.template get<INPUTS>(address);
        Coeffs c = TYPED && !TWO_TYPES ? load(own_coeffs + static_cast<unsigned>(other.coeffs)) : uniform;
        for (unsigned k = MD_EAM_BY_TYPE; k < sizeof c / sizeof(Real) && MD_IS_EAM(ID); k++)
            reinterpret_cast<Real *>(&c)[k] = reinterpret_cast<const Real *>(&uniform)[k];
        for (unsigned k = 0; k < sizeof c / sizeof(Real) && TWO_TYPES; k++)
            reinterpret_cast<Real *>(&c)[k] =
                other.coeffs ? reinterpret_cast<Real *>(&of_type[1])[k] : reinterpret_cast<Real *>(&of_type[0])[k];
        Real d[3] = {own.x - other.x, own.y - other.y, own.z - other.z}, energy[MD_ENERGIES] = {}, *f = sums.value;
        Real r2 = fma(d[0], d[0], fma(d[1], d[1], d[2] * d[2]));
        Real force;
        if constexpr (MD_MIXES_INPUTS(ID) && sizeof(Real) == sizeof(float))
            md_dpd_inputs_f(bath, TYPED, d, own.input, other.input);
        else if constexpr (MD_MIXES_INPUTS(ID))
            md_dpd_inputs_d(bath, TYPED, d, own.input, other.input);
        if constexpr (NEAR) {
            force = md_near_eam<EMBEDS>(c, near_origin, near_lowest, r2, EMBEDS ? 0 : own.input[0] + other.input[0]);
        } else {
            force = Formula::force(&c, table, r2, own.input, other.input, energy);
            force = EMBEDS ? energy[0] : force;
        }
        // Pinned, or the compiler would put the formula behind a branch that some lane always takes.
        if constexpr (sizeof(Real) == sizeof(float))
            asm volatile("" : "+f"(force));
        else
            asm volatile("" : "+d"(force));
        if constexpr (EMBEDS) {
            if (r2 < c.cutsq)
                f[0] += force;
        } else if constexpr (!TALLY) {
            if (r2 < c.cutsq)
                for (int k = 0; k < 3; k++)
                    f[k] = fma(force, d[k], f[k]);
        } else {
            Real *tally = f + 3;
            force = r2 < c.cutsq ? force : 0;
            tally[0] += r2 < c.cutsq ? energy[0] : 0;
            if (INPUTS > 0 && !MD_IS_EAM(ID))
                tally[MD_TOTAL_COULOMB] += r2 < c.cutsq ? energy[MD_COULOMB] : 0;
            for (int k = 0; k < 3; k++) {
                f[k] = fma(force, d[k], f[k]);
                tally[1 + k] = fma(force * d[k], d[k], tally[1 + k]);
            }
            tally[4] = fma(force * d[0], d[1], tally[4]);
            tally[5] = fma(force * d[0], d[2], tally[5]);
            tally[6] = fma(force * d[1], d[2], tally[6]);
        }
    }

    // Takes the entries of `row`, has `refill` start the load of a later one, and adds the pairs.
    template <bool TWO_TYPES, bool NEAR, typename Refill>
    __device__ __forceinline__ void add_row(const MdPoint<Real> &own, const uint4 &row, Refill refill) {
        const char *own_coeffs = by_type + own.coeffs * types;
        if constexpr (UNROLLS) {
            unsigned words[] = {row.x, row.y, row.z, row.w}, address[MD_CLASSES];
#pragma unroll
            for (int k = 0; k < MD_CLASSES; k++)
                address[k] = md_add_half(slots.base, words[k / 2], k % 2);
            refill();
#pragma unroll
            for (int k = 0; k < MD_CLASSES; k++)
                add<TWO_TYPES, NEAR>(own, own_coeffs, address[k]);
        } else {
            uint4 rest = row;
            refill();
#pragma unroll 1
            for (int k = 0; k < MD_CLASSES; k += 2, rest = {rest.y, rest.z, rest.w}) {
                add<TWO_TYPES, NEAR>(own, own_coeffs, md_add_half(slots.base, rest.x, false));
                add<TWO_TYPES, NEAR>(own, own_coeffs, md_add_half(slots.base, rest.x, true));
            }
        }
    }

    // IN_PLACE, each of the two rows in flight has its own copy of the loop, and is refilled where it is.
    template <bool IN_PLACE, bool TWO_TYPES, bool NEAR = false, bool KEPT>
    __device__ __forceinline__ void add_rows(MdLaneAtom<KEPT> &atom, int lanes_log2) {
        MdPoint<Real> own = begin<TWO_TYPES>(atom.offset);
        int step = MD_SHEET << lanes_log2, left = atom.own_rows(lanes_log2);
        const uint4 *ahead = atom.first + 2 * step;
#pragma unroll 1
        for (; left > 0; left -= IN_PLACE ? 2 : 1, ahead += IN_PLACE ? 2 * step : step) {
            add_row<TWO_TYPES, NEAR>(own, atom.row[0], [&] {
                if (!IN_PLACE)
                    atom.row[0] = atom.row[1];
                md_load_row_if<KEPT>(left > 2, ahead, atom.row[IN_PLACE ? 0 : 1]);
            });
            if (IN_PLACE && left > 1)
                add_row<TWO_TYPES, NEAR>(own, atom.row[1],
                                         [&] { md_load_row_if<KEPT>(left > 3, ahead + step, atom.row[1]); });
        }
    }

    // The whole warp takes the same number of rows.
    template <bool TWO_TYPES = false, bool NEAR = false>
    __device__ __forceinline__ void add_rows_together(uint4 row, uint4 next_row, MdRowWalk walk) {
        if constexpr (SUITS_TWO_TYPES && !TWO_TYPES)
            if (types == 2)
                return add_rows_together<true>(row, next_row, walk);
        MdPoint<Real> own = begin<TWO_TYPES>(walk.own);
        const uint4 *ahead = walk.first + 2 * walk.step;
#pragma unroll 1
        for (int turns = walk.turns, left = walk.left; turns > 0; turns--, left--, ahead += walk.step)
            add_row<TWO_TYPES, NEAR>(own, row, [&] {
                row = next_row;
                md_load_row_if<true>(left > 2, ahead, next_row = md_dummy_row());
            });
    }

    // Has add_all run a loop over the cubics at this shared address, if there are any. False, with the sums at zero,
    // if the warp needs the whole table.
    template <typename AddAll>
    __device__ __forceinline__ bool try_near(const MdNearCubics &near, unsigned address, AddAll add_all) {
        if (!near.count)
            return false;
        near_origin = near.origin<EMBEDS>(address);
        near_lowest = near.lowest;
        add_all();
        if (__all_sync(MD_ALL_LANES, sums.is_finite()))
            return true;
        sums = {};
        return false;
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

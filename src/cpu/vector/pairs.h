// Pair forces in one precision: included by loops.h for each, with Real and OF(name) defined. The lanes of a vector are
// neighbours of one atom.
//
// There are two loops, which add the same forces in the same order, so that tallying changes none of their bits.
// sum_forces is the fastest way to forces alone, but takes long to compile for each formula. sum_batches does all the
// rest and is compiled once: it calls the formula on a batch of vectors at a time.
#define Vector OF(Vector)
#define LANES ((int)(sizeof(Vector) / sizeof(Real)))

typedef __typeof__((Vector){0} < (Vector){0}) OF(Mask);

MD_INLINE Vector OF(spread)(Real value) {
    return value - (Vector){0};
}

MD_INLINE Vector OF(load)(const Real *from) {
    Vector value;
    memcpy(&value, from, sizeof value);
    return value;
}

// x, y, z and type of the slots that one vector of list entries names.
MD_INLINE void OF(fetch)(const Real *stage, const uint16_t *entries, Vector out[4]) {
    const Real *from[LANES];
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        from[lane] = md_slot(stage, entries[lane]);
    OF(transpose)(from, out);
}

// In each lane, the `width` values from base[width * index[lane]] on. The width is a multiple of 4.
MD_INLINE void OF(gather)(const Real *base, const int *index, int width, Vector *out) {
    for (int k = 0; k < width; k += 4) {
        const Real *from[LANES];
        UNROLLED
        for (int lane = 0; lane < LANES; lane++)
            from[lane] = base + (ptrdiff_t)index[lane] * width + k;
        OF(transpose)(from, out + k);
    }
}

// Keeps these integers in memory, from where they become addresses sooner than from a vector register.
#define IN_MEMORY(values) __asm__("" : "+m"(values))

// The coefficients of an atom's type with each lane's, for more types than a vector has lanes.
MD_INLINE void OF(gather_by_type)(const MdSweep *pair, int width, Real own, Vector type, Vector *c) {
    typedef int Indices __attribute__((vector_size(LANES * sizeof(int))));
    Indices index = __builtin_convertvector(type, Indices);
    IN_MEMORY(index);
    OF(gather)((const Real *)pair->coeffs + (ptrdiff_t)own * pair->types * width, (const int *)&index, width, c);
}

// Doubles round as in LAMMPS.
MD_INLINE Vector OF(square)(const Vector d[3]) {
    if (sizeof(Real) == sizeof(double))
        return d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
    return OF(fused)(d[2], d[2], OF(fused)(d[1], d[1], d[0] * d[0]));
}

MD_INLINE const uint16_t *OF(list_end)(const uint16_t *entries, int neighbors) {
    return entries + ((neighbors + FLOAT_LANES - 1) & -FLOAT_LANES);
}

// Gives force / r and the energies in each lane, from its coefficients c[k][lane] and its inputs other[k][lane]. Cap r2
// at the cutoff, or the padding of a list will drive the formula into the slow paths of underflow.
typedef Vector OF(Formula)(const Vector *c, const Real *table, Vector r2, const Real *own, const Vector *other,
                           Vector *energy);

// ---- Forces alone

static __attribute__((noinline)) void OF(fetch_first)(const Real *stage, const uint16_t *entries, Vector out[4]) {
    OF(fetch)(stage, entries, out);
}

MD_INLINE const uint16_t *OF(sum_forces)(OF(Formula) formula, int width, int inputs, bool typed, const MdPairWork *work,
                                         int slot, int count, const int *neighbors, const uint16_t *entries,
                                         MdAtomSums *sums) {
    const Real *stage = work->stage, *staged_inputs = stage + 4 * work->slots, *table = work->pair->table;
    bool many = typed && work->pair->types > LANES;
    // Fetching one vector ahead, even past the last list, shortens the chain that the processor has to wait on.
    Vector first[4];
    OF(fetch_first)(stage, entries, first);
    Vector next[4] = {first[0], first[1], first[2], first[3]};
    for (int a = 0; a < count; a++) {
        const Real *own = stage + 4 * (slot + a), *own_inputs = staged_inputs + 4 * (slot + a);
        const Vector *few = (const Vector *)work->few + (typed && !many ? (int)own[3] * MD_MAX_COEFFS : 0);
        Vector x[3] = {OF(spread)(own[0]), OF(spread)(own[1]), OF(spread)(own[2])}, f[3] = {0};
        for (const uint16_t *end = OF(list_end)(entries, neighbors[a]); entries < end;) {
            Vector d[3] = {x[0] - next[0], x[1] - next[1], x[2] - next[2]}, r2 = OF(square)(d), type = next[3];
            Vector picked[MD_MAX_COEFFS], other[4], energy[MD_ENERGIES];
            if (inputs)
                OF(fetch)(staged_inputs, entries, other);
            OF(fetch)(stage, entries += LANES, next);
            if (many) {
                OF(gather_by_type)(work->pair, width, own[3], type, picked);
            } else if (typed) {
                UNROLLED
                for (int k = 0; k < width; k++)
                    picked[k] = OF(pick)(few + k, type);
            }
            const Vector *c = typed ? picked : few;
            OF(Mask) inside = r2 < c[0];
            Vector force =
                (Vector)(inside & (OF(Mask))formula(c, table, OF(lesser)(r2, c[0]), own_inputs, other, energy));
            f[0] = OF(fused)(force, d[0], f[0]);
            f[1] = OF(fused)(force, d[1], f[1]);
            f[2] = OF(fused)(force, d[2], f[2]);
        }
        OF(add_up)(f[0], f[1], f[2], f[2], (double *)&sums[a]);
    }
    return entries;
}

// ---- Batches

// One vector of neighbours. Its coefficients are here unless all types share them.
typedef struct {
    Vector d[3], r2, force, energy[MD_ENERGIES], c[MD_MAX_COEFFS], other[4];
    OF(Mask) inside;
} OF(Pairs);

// Fills force and energy. `uniform` may be NULL.
typedef void OF(Evaluator)(OF(Pairs) * first, OF(Pairs) * end, const Vector *uniform, const Real *table,
                           const Real *own);

MD_INLINE void OF(fill_batch)(const MdPairWork *work, bool typed, bool many, bool inputs, const Real *own,
                              const uint16_t *entries, OF(Pairs) * first, OF(Pairs) * end) {
    const Real *stage = work->stage, *staged_inputs = stage + 4 * work->slots;
    const Vector *few = (const Vector *)work->few + (typed && !many ? (int)own[3] * MD_MAX_COEFFS : 0);
    Vector x[3] = {OF(spread)(own[0]), OF(spread)(own[1]), OF(spread)(own[2])};
    int width = work->width;
    for (OF(Pairs) *p = first; p < end; p++, entries += LANES) {
        Vector next[4];
        OF(fetch)(stage, entries, next);
        Vector d[3] = {x[0] - next[0], x[1] - next[1], x[2] - next[2]}, r2 = OF(square)(d);
        UNROLLED
        for (int k = 0; k < 3; k++)
            p->d[k] = d[k];
        if (inputs)
            OF(fetch)(staged_inputs, entries, p->other);
        if (many)
            OF(gather_by_type)(work->pair, width, own[3], next[3], p->c);
        UNROLLED
        for (int k = 0; k < MD_MAX_COEFFS; k++) {
            if (!typed || many || (k && k % 4 == 0 && k == width)) // which is a multiple of 4
                break;
            p->c[k] = OF(pick)(few + k, next[3]);
        }
        Vector cutsq = typed ? p->c[0] : few[0];
        p->inside = r2 < cutsq;
        p->r2 = OF(lesser)(r2, cutsq);
    }
}

MD_INLINE const uint16_t *OF(sum_batches_with)(bool typed, bool many, bool inputs, bool tallies, const MdPairWork *work,
                                               int slot, int count, const int *neighbors, const uint16_t *entries,
                                               MdAtomSums *sums) {
    enum { BATCH = 32 };
    OF(Pairs) batch[BATCH];
    OF(Evaluator) *evaluate = (OF(Evaluator) *)work->evaluator;
    for (int a = 0; a < count; a++) {
        const Real *own = (const Real *)work->stage + 4 * (slot + a);
        Vector f[3] = {0}, energy[MD_ENERGIES] = {0}, virial[6] = {0};
        for (const uint16_t *last = OF(list_end)(entries, neighbors[a]); entries < last;) {
            int vectors = md_min(BATCH, (int)(last - entries) / LANES);
            OF(fill_batch)(work, typed, many, inputs, own, entries, batch, batch + vectors);
            entries += vectors * LANES;
            evaluate(batch, batch + vectors, typed ? NULL : (const Vector *)work->few, work->pair->table,
                     own + 4 * work->slots);
            for (const OF(Pairs) *p = batch; p < batch + vectors; p++) {
                Vector force = (Vector)(p->inside & (OF(Mask))p->force);
                UNROLLED
                for (int k = 0; k < 3; k++)
                    f[k] = OF(fused)(force, p->d[k], f[k]);
                if (!tallies)
                    continue;
                energy[0] += (Vector)(p->inside & (OF(Mask))p->energy[0]);
                if (inputs)
                    energy[MD_COULOMB] += (Vector)(p->inside & (OF(Mask))p->energy[MD_COULOMB]);
                UNROLLED
                for (int k = 0; k < 6; k++) // xx, yy, zz, xy, xz, yz
                    virial[k] =
                        OF(fused)(force * p->d[k < 3 ? k : k / 5], p->d[k < 3 ? k : md_min(k - 2, 2)], virial[k]);
            }
        }
        double *out = (double *)&sums[a];
        OF(add_up)(f[0], f[1], f[2], energy[0], out);
        if (tallies) {
            OF(add_up)(virial[0], virial[1], virial[2], virial[3], out + 4);
            OF(add_up)(virial[4], virial[5], energy[MD_COULOMB], (Vector){0}, out + 8);
        }
    }
    return entries;
}

// The commonest use gets a copy without the tests for the others.
static const uint16_t *OF(sum_batches)(const MdPairWork *work, int slot, int count, const int *neighbors,
                                       const uint16_t *entries, MdAtomSums *sums) {
    const MdSweep *pair = work->pair;
    bool typed = !pair->is_uniform, many = typed && pair->types > LANES;
    if (many || pair->inputs || !work->tallies)
        return OF(sum_batches_with)(typed, many, pair->inputs, work->tallies, work, slot, count, neighbors, entries,
                                    sums);
    return OF(sum_batches_with)(typed, false, false, true, work, slot, count, neighbors, entries, sums);
}

// ---- What each formula adds

MD_INLINE void OF(copy_lane)(Real *to, const Vector *from, int count, int lane) {
    UNROLLED
    for (int k = 0; k < count; k++)
        to[k] = ((const Real(*)[LANES])from)[k][lane];
}

// For kernel/pair/dpd.h, whose inputs depend on the vector between the atoms. So it runs only in batches.
static void OF(mix_dpd_inputs)(OF(Pairs) * first, OF(Pairs) * end, const Real *table, const Real *own) {
    Real bath[MD_DPD_SETTINGS], mine[MD_MAX_INPUTS];
    memcpy(bath, table, sizeof bath);
    memcpy(mine, own, sizeof mine);
    for (OF(Pairs) *p = first; p < end; p++) {
        Real mixed[2][LANES];
        for (int lane = 0; lane < LANES; lane++) {
            Real d[3], inputs[MD_MAX_INPUTS];
            OF(copy_lane)(d, p->d, 3, lane);
            OF(copy_lane)(inputs, p->other, MD_MAX_INPUTS, lane);
            OF(md_dpd_inputs)(bath, true, d, mine, inputs);
            mixed[0][lane] = inputs[0];
            mixed[1][lane] = inputs[1];
        }
        memcpy(p->other, mixed, sizeof mixed);
    }
}

MD_INLINE Vector OF(cubics_at)(const Real *table, const int *piece, int which, Vector t) {
    const Real *from[LANES];
    Vector cubic[4];
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        from[lane] = table + 4 * (ptrdiff_t)OF(md_cubics_index)(piece[lane], which);
    OF(transpose)(from, cubic);
    return MD_CUBIC_AT(OF(fused), cubic, t);
}

// The formula of kernel/pair/table.h, whose loads the compiler would make one number at a time.
MD_INLINE Vector OF(look_up)(const Vector *c, const Real *table, Vector r2, Vector *energy) {
    Real in[LANES], past[LANES];
    int piece[LANES];
    memcpy(in, &r2, sizeof r2);
    for (int lane = 0; lane < LANES; lane++) {
        OF(MdCoeffs_table) coeffs;
        OF(copy_lane)((Real *)&coeffs, c, sizeof coeffs / sizeof(Real), lane);
        piece[lane] = MD_TABLE_PIECE(OF(md_cubics_find), &coeffs, in[lane], &past[lane]);
    }
    IN_MEMORY(piece);
    *energy = OF(cubics_at)(table, piece, MD_CUBIC_ENERGY, OF(load)(past));
    return OF(cubics_at)(table, piece, MD_CUBIC_FORCE, OF(load)(past));
}

#include "cpu/vector/eam.h"

#define WIDTH(name) ((int)(sizeof(OF(MdCoeffs_##name)) / sizeof(Real)))

// The compiler turns the loop over lanes back into one pass of vector instructions.
#define DEFINE_FORMULA(name)                                                                                           \
    MD_INLINE Vector OF(formula_##name)(const Vector *c, const Real *table, Vector r2, const Real *own,                \
                                        const Vector *other, Vector *energy) {                                         \
        if (MD_PAIR_##name == MD_PAIR_table)                                                                           \
            return OF(look_up)(c, table, r2, energy);                                                                  \
        if (MD_IS_EAM(MD_PAIR_##name))                                                                                 \
            return OF(eam_at_once)(MD_PAIR_##name, c, table, r2, own, other, energy);                                  \
        Real in[LANES], forces[LANES], energies[MD_ENERGIES][LANES];                                                   \
        memcpy(in, &r2, sizeof r2);                                                                                    \
        for (int lane = 0; lane < LANES; lane++) {                                                                     \
            OF(MdCoeffs_##name) coeffs;                                                                                \
            Real inputs[MD_MAX_INPUTS], out[MD_ENERGIES] = {0};                                                        \
            OF(copy_lane)((Real *)&coeffs, c, WIDTH(name), lane);                                                      \
            OF(copy_lane)(inputs, other, OF(MD_INPUTS_##name), lane);                                                  \
            forces[lane] = OF(md_pair_##name)(&coeffs, table, in[lane], own, inputs, out);                             \
            energies[0][lane] = out[0];                                                                                \
            energies[MD_COULOMB][lane] = out[MD_COULOMB];                                                              \
        }                                                                                                              \
        energy[0] = OF(load)(energies[0]);                                                                             \
        if (OF(MD_INPUTS_##name) > 0)                                                                                  \
            energy[MD_COULOMB] = OF(load)(energies[MD_COULOMB]);                                                       \
        return OF(load)(forces);                                                                                       \
    }                                                                                                                  \
    static void OF(evaluate_##name)(OF(Pairs) * first, OF(Pairs) * end, const Vector *uniform, const Real *table,      \
                                    const Real *own) {                                                                 \
        if (MD_MIXES_INPUTS(MD_PAIR_##name))                                                                           \
            OF(mix_dpd_inputs)(first, end, table, own);                                                                \
        for (OF(Pairs) *p = first; p < end; p++)                                                                       \
            p->force = OF(formula_##name)(uniform ? uniform : p->c, table, p->r2, own, p->other, p->energy);           \
    }
MD_EACH_PAIR(DEFINE_FORMULA)

#define DEFINE_LOOP(name, kind, typed)                                                                                 \
    static const uint16_t *OF(name##_##kind)(const MdPairWork *work, int slot, int count, const int *neighbors,        \
                                             const uint16_t *entries, MdAtomSums *sums) {                              \
        if (MD_IS_EAM(MD_PAIR_##name))                                                                                 \
            return OF(sum_eam)(MD_PAIR_##name, typed, work, slot, count, neighbors, entries, sums);                    \
        return OF(sum_forces)(OF(formula_##name), WIDTH(name), OF(MD_INPUTS_##name), typed, work, slot, count,         \
                              neighbors, entries, sums);                                                               \
    }
#define DEFINE_LOOPS(name) DEFINE_LOOP(name, uniform, false) DEFINE_LOOP(name, typed, true)
EACH_PAIR_WITH_LOOPS(DEFINE_LOOPS)

#define LIST_FORMULA(name) {OF(evaluate_##name), WIDTH(name)},
#define IF_WANTED(name, loop) (MD_HAS_FEW_VARIANTS(MD_PAIR_##name) || MD_MIXES_INPUTS(MD_PAIR_##name) ? NULL : (loop))
#define LIST_LOOPS(name) [MD_PAIR_##name] = {IF_WANTED(name, OF(name##_uniform)), IF_WANTED(name, OF(name##_typed))},

static MdPairLoop *OF(prepare)(MdPairWork *work) {
    static const struct {
        OF(Evaluator) * evaluate;
        int width;
    } formulas[] = {MD_EACH_PAIR(LIST_FORMULA)};
    static MdPairLoop *const loops[MD_PAIR_COUNT][2] = {EACH_PAIR_WITH_LOOPS(LIST_LOOPS)};
    const MdSweep *pair = work->pair;
    Vector(*few)[MD_MAX_COEFFS] = (Vector(*)[MD_MAX_COEFFS])work->few;
    const Real *coeffs = pair->coeffs;
    bool typed = !pair->is_uniform, many = typed && pair->types > LANES;
    int width = work->width = formulas[pair->formula].width;
    work->evaluator = (void (*)(void))formulas[pair->formula].evaluate;
    for (int k = 0; k < width; k++) {
        few[0][k] = OF(spread)((Real)pair->uniform[k]);
        for (int i = 0; typed && !many && i < pair->types; i++)
            for (int j = 0; j < LANES; j++)
                few[i][k][j] = j < pair->types ? coeffs[(i * pair->types + j) * width + k] : 0;
    }
    MdPairLoop *own = many && pair->embedding.table ? NULL : loops[pair->formula][typed];
    work->tallies = own && pair->embeds ? false : work->tallies || pair->embeds; // batches tally the density
    return own && !work->tallies ? own : OF(sum_batches);
}

#undef LIST_LOOPS
#undef IF_WANTED
#undef LIST_FORMULA
#undef DEFINE_LOOPS
#undef DEFINE_LOOP
#undef DEFINE_FORMULA
#undef WIDTH
#undef IN_MEMORY
#undef LANES
#undef Vector

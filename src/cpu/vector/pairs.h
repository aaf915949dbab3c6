// Staging and pair forces in one precision: included by loops.h for each, with Real and OF(name) defined.
// The lanes of a vector are neighbours of one atom.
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

static void OF(arrange)(MdPairWork *work) {
#define WIDTH(name) sizeof(OF(MdCoeffs_##name)) / sizeof(Real),
    static const int widths[] = {MD_EACH_PAIR(WIDTH)};
#undef WIDTH
    const MdSweep *pair = work->pair;
    Vector(*few)[MD_MAX_COEFFS] = (Vector(*)[MD_MAX_COEFFS])work->few;
    const Real *coeffs = pair->is_uniform ? NULL : pair->coeffs;
    int width = widths[pair->formula];
    for (int k = 0; k < width; k++) {
        few[0][k] = OF(spread)((Real)pair->uniform[k]);
        for (int i = 0; coeffs && pair->types <= LANES && i < pair->types; i++)
            for (int j = 0; j < LANES; j++)
                few[i][k][j] = j < pair->types ? coeffs[(i * pair->types + j) * width + k] : 0;
    }
}

static void OF(stage)(const MdView *s, const MdRun *runs, int count, const double centre[3], double scale,
                      void *stage) {
    memcpy(stage, (Real[4]){(Real)MD_FAR, (Real)MD_FAR, (Real)MD_FAR, 0}, 4 * sizeof(Real));
    for (const MdRun *run = runs; run < runs + count; run++) {
        int first = run->atoms.first, atoms = run->atoms.count;
        const double *x = md_reals(s, MD_X, 0) + first, *y = x + s->stride, *z = y + s->stride;
        const int *type = md_types(s) + first;
        Real(*slot)[4] = (Real(*)[4])stage + run->slot;
        double offset[3];
        md_run_shift(s, run, offset);
        double dx = offset[0] - centre[0], dy = offset[1] - centre[1], dz = offset[2] - centre[2];
#pragma omp simd
        for (int k = 0; k < atoms; k++) {
            slot[k][0] = (Real)((x[k] + dx) * scale);
            slot[k][1] = (Real)((y[k] + dy) * scale);
            slot[k][2] = (Real)((z[k] + dz) * scale);
            slot[k][3] = (Real)(type[k] - 1);
        }
    }
}

// Gives force / r and the energy in each lane from its coefficients c[k][lane].
typedef Vector OF(Formula)(const Vector *c, const Real *table, Vector r2, Vector *energy);

// For more types than a vector has lanes.
static __attribute__((noinline)) void OF(gather)(const MdSweep *pair, int width, int own, Vector type, Vector *c) {
    const Real *row = (const Real *)pair->coeffs + (size_t)own * (size_t)(pair->types * width);
    for (int lane = 0; lane < LANES; lane++)
        for (int k = 0; k < width; k++)
            c[k][lane] = row[(int)type[lane] * width + k];
}

// Doubles round as in LAMMPS.
MD_INLINE Vector OF(square)(const Vector d[3]) {
    if (sizeof(Real) == sizeof(double))
        return d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
    return OF(fused)(d[2], d[2], OF(fused)(d[1], d[1], d[0] * d[0]));
}

// The force is summed in the same way whatever the kind, so that tallying changes none of its bits.
MD_INLINE const uint16_t *OF(sum_pairs)(OF(Formula) formula, int width, MdLoopKind kind, const MdPairWork *work,
                                        int slot, int count, const int *neighbors, const uint16_t *entries,
                                        MdAtomSums *sums) {
    const MdSweep *pair = work->pair;
    const Real *stage = work->stage, *table = pair->table;
    bool typed = kind == MD_LOOP_TALLY ? !pair->is_uniform : kind == MD_LOOP_TYPED, many = typed && pair->types > LANES;
    // Fetching one vector ahead, even past the last list, shortens the chain that the processor has to wait on.
    Vector next[4];
    OF(fetch)(stage, entries, next);
    for (int a = 0; a < count; a++) {
        const Real *own = stage + 4 * (slot + a);
        const Vector *few = (const Vector *)work->few + (typed && !many ? (int)own[3] * MD_MAX_COEFFS : 0);
        Vector x[3] = {OF(spread)(own[0]), OF(spread)(own[1]), OF(spread)(own[2])};
        Vector f[3] = {0}, energy = {0}, virial[6] = {0}, gathered[MD_MAX_COEFFS];
        for (const uint16_t *end = entries + ((neighbors[a] + FLOAT_LANES - 1) & -FLOAT_LANES); entries < end;) {
            Vector d[3] = {x[0] - next[0], x[1] - next[1], x[2] - next[2]}, r2 = OF(square)(d), type = next[3];
            Vector c[MD_MAX_COEFFS], pair_energy;
            OF(fetch)(stage, entries += LANES, next);
            if (__builtin_expect(many, false))
                OF(gather)(pair, width, (int)own[3], type, gathered);
            UNROLLED
            for (int k = 0; k < width; k++)
                c[k] = !typed ? few[k] : many ? gathered[k] : OF(pick)(few + k, type);
            OF(Mask) inside = r2 < c[0];
            // Padding would drive the formula into the slow paths of underflow.
            Vector force = (Vector)(inside & (OF(Mask))formula(c, table, OF(lesser)(r2, c[0]), &pair_energy));
            UNROLLED
            for (int k = 0; k < 3; k++)
                f[k] = OF(fused)(force, d[k], f[k]);
            if (kind != MD_LOOP_TALLY)
                continue;
            energy += (Vector)(inside & (OF(Mask))pair_energy);
            UNROLLED
            for (int k = 0; k < 6; k++) // xx, yy, zz, xy, xz, yz
                virial[k] = OF(fused)(force * d[k < 3 ? k : k / 5], d[k < 3 ? k : md_min(k - 2, 2)], virial[k]);
        }
        double *out = (double *)&sums[a];
        OF(add_up)(f[0], f[1], f[2], energy, out);
        if (kind == MD_LOOP_TALLY) {
            OF(add_up)(virial[0], virial[1], virial[2], virial[3], out + 4);
            OF(add_up)(virial[4], virial[5], (Vector){0}, (Vector){0}, out + 8);
        }
    }
    return entries;
}

#define DEFINE_LOOP(name, kind)                                                                                        \
    static const uint16_t *OF(name##_##kind)(const MdPairWork *work, int slot, int count, const int *neighbors,        \
                                             const uint16_t *entries, MdAtomSums *sums) {                              \
        return OF(sum_pairs)(OF(formula_##name), sizeof(OF(MdCoeffs_##name)) / sizeof(Real), MD_LOOP_##kind, work,     \
                             slot, count, neighbors, entries, sums);                                                   \
    }

// The compiler turns the loop over lanes back into one pass of vector instructions.
#define DEFINE_LOOPS(name)                                                                                             \
    MD_INLINE Real OF(lane_##name)(const Real(*c)[LANES], int lane, const Real *table, Real r2, Real *energy) {        \
        OF(MdCoeffs_##name) own;                                                                                       \
        UNROLLED                                                                                                       \
        for (size_t k = 0; k < sizeof own / sizeof(Real); k++)                                                         \
            ((Real *)&own)[k] = c[k][lane];                                                                            \
        Real energies[MD_ENERGIES], force = OF(md_pair_##name)(&own, table, r2, NULL, NULL, energies);                 \
        *energy = energies[0];                                                                                         \
        return force;                                                                                                  \
    }                                                                                                                  \
    MD_INLINE Vector OF(formula_##name)(const Vector *c, const Real *table, Vector r2, Vector *energy) {               \
        Real in[LANES], forces[LANES], energies[LANES];                                                                \
        memcpy(in, &r2, sizeof r2);                                                                                    \
        for (int lane = 0; lane < LANES; lane++)                                                                       \
            forces[lane] = OF(lane_##name)((const Real(*)[LANES])c, lane, table, in[lane], &energies[lane]);           \
        *energy = OF(load)(energies);                                                                                  \
        return OF(load)(forces);                                                                                       \
    }                                                                                                                  \
    DEFINE_LOOP(name, UNIFORM) DEFINE_LOOP(name, TYPED) DEFINE_LOOP(name, TALLY)
MD_EACH_PAIR(DEFINE_LOOPS)

#define LIST_LOOPS(name) {OF(name##_UNIFORM), OF(name##_TYPED), OF(name##_TALLY)},
static MdPairLoop *const OF(loops)[][MD_LOOP_KINDS] = {MD_EACH_PAIR(LIST_LOOPS)};

#undef LIST_LOOPS
#undef DEFINE_LOOPS
#undef DEFINE_LOOP
#undef LANES
#undef Vector

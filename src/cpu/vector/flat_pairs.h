// Pair forces over the flat list in one precision: included by loops.h for each, after pairs.h. A batch of pairs goes
// through four loops: the distances, one pair at a time; the same across the lanes, with their coefficients; the
// formula; and the sums, again one pair at a time.
#define Vector OF(Vector)
#define Four OF(Four)
#define LANES ((int)(sizeof(Vector) / sizeof(Real)))

typedef Real Four __attribute__((vector_size(4 * sizeof(Real))));

// Of `count` pairs from this one on.
MD_INLINE void OF(fill_flat_batch)(const MdPairWork *work, const MdFlatList *list, size_t from, int count, Four *d,
                                   OF(Pairs) * p) {
    const int *first = (const int *)list->first.data + from, *second = (const int *)list->second.data + from;
    const int *kind = (const int *)list->kind.data + from;
    const Position *stage = list->stage.data;
    bool typed = !work->pair->is_uniform;
    for (int k = 0; k < count; k += LANES) {
        UNROLLED
        for (int lane = 0; lane < LANES; lane++)
            d[k + lane] = __builtin_convertvector(stage[first[k + lane]] - stage[second[k + lane]], Four);
    }
    for (int k = 0; k < count; k += LANES, p++) {
        const Real *each[LANES];
        UNROLLED
        for (int lane = 0; lane < LANES; lane++)
            each[lane] = (const Real *)&d[k + lane];
        Vector across[4];
        OF(transpose)(each, across);
        if (typed)
            OF(gather)(work->pair->coeffs, kind + k, work->width, p->c);
        Vector r2 = OF(square)(across), cutsq = typed ? p->c[0] : *(const Vector *)work->few;
        p->inside = r2 < cutsq;
        p->r2 = OF(lesser)(r2, cutsq);
    }
}

// Each slot has its force, and if the job tallies also energy, xx, yy, zz and xy, xz, yz.
static void OF(sum_flat)(const MdPairWork *work, const MdFlatList *list, size_t slots) {
    enum { BATCH = 8 };
    OF(Pairs) batch[BATCH];
    Four d[BATCH * LANES], *sums = list->sums.data, (*tallies)[2] = (Four(*)[2])(sums + slots);
    Real force[BATCH * LANES], energy[BATCH * LANES];
    const Vector *uniform = work->pair->is_uniform ? (const Vector *)work->few : NULL;
    memset(sums, 0, (work->tallies ? 3 : 1) * slots * sizeof *sums);
    for (size_t from = 0; from < list->count; from += BATCH * LANES) {
        int count = list->count - from < BATCH * LANES ? (int)(list->count - from) : BATCH * LANES;
        int vectors = (count + LANES - 1) / LANES;
        OF(fill_flat_batch)(work, list, from, count, d, batch);
        ((OF(Evaluator) *)work->evaluator)(batch, batch + vectors, uniform, work->pair->table, NULL);
        for (int v = 0; v < vectors; v++) {
            OF(Mask)
            kept[2] = {batch[v].inside & (OF(Mask))batch[v].force, batch[v].inside & (OF(Mask))batch[v].energy[0]};
            memcpy(force + v * LANES, &kept[0], sizeof(Vector));
            memcpy(energy + v * LANES, &kept[1], sizeof(Vector));
        }
        const int *first = (const int *)list->first.data + from, *second = (const int *)list->second.data + from;
#pragma GCC unroll 4
        for (int k = 0; k < count; k++) {
            Four f = d[k] * force[k];
            sums[first[k]] += f;
            sums[second[k]] -= f;
        }
        for (int k = 0; k < count && work->tallies; k++) {
            Four f = d[k] * force[k], along = f * d[k];
            Four across = (Four){f[0], f[0], f[1], 0} * (Four){d[k][1], d[k][2], d[k][2], 0};
            along = (Four){energy[k], along[0], along[1], along[2]};
            tallies[first[k]][0] += along;
            tallies[first[k]][1] += across;
            tallies[second[k]][0] += along;
            tallies[second[k]][1] += across;
        }
    }
}

// What md_sweep_store does if there is nothing to tally or to add to. False if some force is not finite.
static bool OF(store_flat)(const MdSweep *sweep, const MdView *s, const Four *sums) {
    double *f[3] = {md_reals(s, MD_F, 0), md_reals(s, MD_F, 1), md_reals(s, MD_F, 2)};
    double unit = sweep->energy / sweep->length;
    Four zeros = {0};
    for (int i = 0, count = s->count; i < count; i++) {
        Position force = __builtin_convertvector(sums[i], Position) * unit;
        zeros += sums[i] * 0;
        UNROLLED
        for (int k = 0; k < 3; k++)
            f[k][i] = force[k];
    }
    return zeros[0] + zeros[1] + zeros[2] == 0;
}

static void OF(flat_forces)(const MdPairWork *work, const MdFlatList *list, const MdSweepUse *use, const MdView *s,
                            double totals[MD_TOTALS]) {
    size_t slots = md_flat_slots(list, s);
    const Four *sums = list->sums.data;
    stage_flat(list, s, 1 / work->pair->length);
    OF(sum_flat)(work, list, slots);
    if (!work->tallies && !use->adds && !use->keeps_forces && OF(store_flat)(work->pair, s, sums))
        return;
    for (int i = 0; i < s->count; i++) {
        double f[3] = {sums[i][0], sums[i][1], sums[i][2]}, tally[MD_TOTALS] = {0};
        for (int k = 0; k < MD_TALLIES && work->tallies; k++)
            tally[k] = ((const Real *)(sums + slots + 2 * (size_t)i))[k];
        md_sweep_store(work->pair, use, s, i, f, tally, totals);
    }
}

#undef LANES
#undef Four
#undef Vector

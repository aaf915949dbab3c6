// Copying a tile into its slots, in one precision: included by loops.h for each.

static void OF(stage_inputs)(const MdPairWork *work, const MdView *s, const MdRun *runs, int count) {
    _Static_assert(MD_MAX_INPUTS == 4, "the inputs of an atom fill one slot");
    Real(*slots)[4] = (Real(*)[4])work->stage + work->slots;
    memset(slots, 0, sizeof *slots);
    for (int k = 0; k < work->pair->inputs; k++) {
        const double *values = md_reals(s, work->pair->input[k].field, work->pair->input[k].column);
        double scale = work->pair->input[k].scale;
        for (const MdRun *run = runs; run < runs + count; run++)
            for (int a = 0; a < run->atoms.count; a++)
                slots[run->slot + a][k] = (Real)(values[run->atoms.first + a] * scale);
    }
}

static void OF(stage)(const MdPairWork *work, const MdView *s, const MdRun *runs, int count, const double centre[3]) {
    void *stage = work->stage;
    double scale = 1 / work->pair->length;
    if (work->pair->inputs)
        OF(stage_inputs)(work, s, runs, count);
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

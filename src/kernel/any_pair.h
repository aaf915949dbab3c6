// One pair by whichever formula a sweep has, for loops that are not compiled once for each.
#ifndef MD_KERNEL_ANY_PAIR_H
#define MD_KERNEL_ANY_PAIR_H

#include "kernel/force.h"
#include "kernel/pair.h"

// In reduced units; zeros beyond the cutoff.
typedef struct {
    double force; // divided by r
    double energy[MD_ENERGIES];
} MdPairResult;

typedef struct {
    double own[MD_MAX_INPUTS], other[MD_MAX_INPUTS];
} MdPairInputs;

#define MD_ANY_PAIR_CASE(name, P)                                                                                      \
    case MD_PAIR_##name: {                                                                                             \
        const MdCoeffs_##name##P *c = (const MdCoeffs_##name##P *)coeffs + entry;                                      \
        if (r2 < c->cutsq)                                                                                             \
            force = md_pair_##name##P(c, table, r2, own, other, energy);                                               \
        break;                                                                                                         \
    }
#define MD_ANY_PAIR_CASE_f(name) MD_ANY_PAIR_CASE(name, _f)
#define MD_ANY_PAIR_CASE_d(name) MD_ANY_PAIR_CASE(name, _d)

#define MD_ANY_PAIR(real, P)                                                                                           \
    MD_INLINE MdPairResult md_any_pair##P(int formula, const void *coeffs, int entry, const real *table, real r2,      \
                                          const MdPairInputs *inputs) {                                                \
        real force = 0, energy[MD_ENERGIES] = {0, 0}, own[MD_MAX_INPUTS], other[MD_MAX_INPUTS];                        \
        for (int k = 0; k < MD_MAX_INPUTS; k++) {                                                                      \
            own[k] = (real)inputs->own[k];                                                                             \
            other[k] = (real)inputs->other[k];                                                                         \
        }                                                                                                              \
        switch (formula) { MD_EACH_PAIR(MD_ANY_PAIR_CASE##P) }                                                         \
        MdPairResult result = {force, {energy[0], energy[MD_COULOMB]}};                                                \
        return result;                                                                                                 \
    }
MD_ANY_PAIR(float, _f)
MD_ANY_PAIR(double, _d)

// Turns the inputs of two atoms into those of their pair, as md_sweep_pair describes.
MD_INLINE void md_any_dpd_inputs(const MdSweep *sweep, const double *d, MdPairInputs *inputs) {
    double bath[MD_DPD_SETTINGS];
    if (!d) {
        inputs->other[MD_DPD_RECESSION] = inputs->other[MD_DPD_NOISE] = 0;
        return;
    }
    for (int k = 0; k < MD_DPD_SETTINGS; k++)
        bath[k] = sweep->is_mixed ? ((const float *)sweep->table)[k] : ((const double *)sweep->table)[k];
    md_dpd_inputs_d(bath, true, d, inputs->own, inputs->other);
}

// d is as for md_sweep_pair.
MD_INLINE MdPairInputs md_sweep_inputs(const MdSweep *sweep, const MdView *s, int i, int j, const double *d) {
    MdPairInputs inputs;
    for (int k = 0; k < MD_MAX_INPUTS; k++) {
        inputs.own[k] = k < sweep->inputs ? md_sweep_input(sweep, s, k, i) : 0;
        inputs.other[k] = k < sweep->inputs ? md_sweep_input(sweep, s, k, j) : 0;
    }
    if (MD_MIXES_INPUTS(sweep->formula))
        md_any_dpd_inputs(sweep, d, &inputs);
    return inputs;
}

// For atoms i and j, at a squared distance in reduced units. d is the vector from j to i in those units, or NULL to
// leave out friction and noise.
MD_INLINE MdPairResult md_sweep_pair(const MdSweep *sweep, const MdView *s, int i, int j, double r2, const double *d) {
    MdPairInputs inputs = md_sweep_inputs(sweep, s, i, j, d);
    int entry = sweep->is_uniform ? 0 : (md_types(s)[i] - 1) * sweep->types + md_types(s)[j] - 1;
    if (sweep->is_mixed)
        return md_any_pair_f(sweep->formula, sweep->coeffs, entry, (const float *)sweep->table, (float)r2, &inputs);
    return md_any_pair_d(sweep->formula, sweep->coeffs, entry, (const double *)sweep->table, r2, &inputs);
}

#endif

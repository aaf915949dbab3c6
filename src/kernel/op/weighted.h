// Special neighbours whose weights are neither all 0 nor all 1. The lists leave them out, and this adds them.
#ifndef MD_KERNEL_OP_WEIGHTED_H
#define MD_KERNEL_OP_WEIGHTED_H

#include "kernel/any_pair.h"
#include "kernel/op/bonded.h"

// A formula with charges has two, the second without them, which parts its Coulomb force from the rest.
typedef struct {
    MdSweep sweep;
    double weight[4]; // by the distance in bonds, which is 0 for an ordinary pair
    double bare[4];   // of the undamped Coulomb energy, which is added within the Coulomb cutoff
    int width;        // of coefficients in float that are to be used in double, lest that difference lose digits; or 0
    int origin;       // the sweep's place in the force field
} MdWeightedSweep;

enum { MD_MOST_ORIGINS = 16 };

typedef struct {
    const MdWeightedSweep *sweeps;
    int count, partners, slots;
    bool only_tallies;
    int tally_field;                // or -1
    double energy[MD_MOST_ORIGINS]; // of each sweep on this step
} MdWeightedPairs;

// r2 and d are as for md_sweep_pair.
MD_OUTLINE MdPairResult md_weighted_pair(const MdWeightedSweep *term, const MdView *s, int i, int j, double r2,
                                         const double *d, int distance) {
    const MdSweep *sweep = &term->sweep;
    int entry = sweep->is_uniform ? 0 : (md_types(s)[i] - 1) * sweep->types + md_types(s)[j] - 1;
    double wide[MD_MAX_COEFFS] __attribute__((aligned(32))) = {0};
    MdPairInputs inputs = md_sweep_inputs(sweep, s, i, j, d);
    if (sweep->formula == MD_PAIR_dpd) // the noise gets the root of the weight, which keeps the temperature
        inputs.other[MD_DPD_NOISE] /= sqrt(term->weight[distance]);
    for (int k = 0; k < term->width; k++)
        wide[k] = ((const float *)sweep->coeffs)[entry * term->width + k];
    MdPairResult pair =
        sweep->is_mixed && !term->width
            ? md_any_pair_f(sweep->formula, sweep->coeffs, entry, (const float *)sweep->table, (float)r2, &inputs)
            : md_any_pair_d(sweep->formula, term->width ? wide : sweep->coeffs, term->width ? 0 : entry,
                            (const double *)sweep->table, r2, &inputs);
    double bare = pair.energy[MD_COULOMB] != 0 ? term->bare[distance] * inputs.own[0] * inputs.other[0] / sqrt(r2) : 0;
    pair.force = term->weight[distance] * pair.force + bare / r2;
    pair.energy[0] *= term->weight[distance];
    pair.energy[MD_COULOMB] = term->weight[distance] * pair.energy[MD_COULOMB] + bare;
    return pair;
}

MD_MAP_OP(weighted_pairs, MdWeightedPairs) {
    double x[3], f[3] = {0, 0, 0}, tally[MD_TOTALS] = {0};
    md_get3(s, MD_X, i, x);
    for (int slot = 0; slot < p->slots; slot++) {
        MdPartner partner = md_partner(md_ints(s, p->partners, 0), s->stride, i, slot);
        double d[3], push[3];
        if (!partner.word)
            continue;
        md_partner_vector(s, partner, x, d);
        for (const MdWeightedSweep *term = p->sweeps; term < p->sweeps + p->count; term++) {
            int distance = md_partner_code(partner);
            double scale = 1 / term->sweep.length, per_area = scale * scale, unit = p->energy[term->origin];
            double reduced[3] = {-scale * d[0], -scale * d[1], -scale * d[2]};
            if (term->weight[distance] == 0 || unit == 0)
                continue;
            MdPairResult pair = md_weighted_pair(term, s, i, partner.j, md_dot(reduced, reduced), reduced, distance);
            if (!isfinite(pair.force))
                md_fault(s, term->sweep.not_finite, md_ids(s)[i]);
            for (int c = 0; c < 3; c++) {
                push[c] = unit * per_area * pair.force * d[c];
                f[c] -= push[c];
            }
            tally[0] += 0.5 * unit * (pair.energy[0] + pair.energy[MD_COULOMB]);
            tally[MD_TOTAL_COULOMB] += 0.5 * unit * pair.energy[MD_COULOMB];
            md_tally_virial(0.5, d, push, tally);
        }
    }
    for (int c = 0; c < 3 && !p->only_tallies; c++)
        md_reals(s, MD_F, c)[i] += f[c];
    for (int k = 0; k < MD_TOTALS; k++)
        sum[k] += tally[k];
    for (int k = 0; k < MD_TALLIES && p->tally_field >= 0; k++)
        md_reals(s, p->tally_field, k)[i] = tally[k];
}

#endif

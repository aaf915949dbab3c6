// pair_style lj/expand
#include "pair/style.h"

enum { EPSILON, SIGMA, DELTA, CUTOFF };

static double cutoff(const double *p) {
    return p[CUTOFF] + p[DELTA];
}

// LAMMPS counts delta twice, so its shifted energy is not quite zero at the cutoff.
static double shifted_zero(const double *p) {
    return cutoff(p) + p[DELTA];
}

static void derive(const double *p, void *coeffs) {
    MdLennardJones lj = md_lennard_jones(p[EPSILON], p[SIGMA]);
    *(MdCoeffs_lj_expand_d *)coeffs =
        (MdCoeffs_lj_expand_d){cutoff(p) * cutoff(p), lj.force12, lj.force6, .delta = p[DELTA]};
}

static void tail(const double *p, double integral[2]) {
    md_power_tail(4 * p[EPSILON], p[SIGMA], 12, p[CUTOFF], p[DELTA], integral);
    md_power_tail(-4 * p[EPSILON], p[SIGMA], 6, p[CUTOFF], p[DELTA], integral);
}

MD_PAIR_STYLE(lj_expand) = {
    "lj/expand",
    {MD_PARAM_EPSILON, MD_PARAM_SIGMA, {"delta", 1, 0, MD_MIX_ARITHMETIC, "delta"}, MD_PARAM_CUTOFF},
    MD_SHIFTED_FORMULA(lj_expand),
    .cutoff = cutoff,
    .shifted_zero = shifted_zero,
    .tail = tail,
};

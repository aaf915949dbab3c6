// pair_style lj/cut/soft
#include "pair/style.h"

enum { POWER, ALPHA, EPSILON, SIGMA, LAMBDA, CUTOFF };

static double coupled_epsilon(const double *p) {
    return pow(p[LAMBDA], p[POWER]) * p[EPSILON];
}

static void derive(const double *p, void *coeffs) {
    *(MdCoeffs_lj_cut_soft_d *)coeffs = (MdCoeffs_lj_cut_soft_d){p[CUTOFF] * p[CUTOFF], 4 * coupled_epsilon(p),
                                                                 p[ALPHA] * pow(1 - p[LAMBDA], 2), pow(p[SIGMA], -6)};
}

static const char *problem(const double *p) {
    return p[SIGMA] > 0 ? NULL : "sigma must be positive";
}

// So far out, the core is neglected.
static void tail(const double *p, double integral[2]) {
    md_lennard_jones_tail(coupled_epsilon(p), p[SIGMA], p[CUTOFF], integral);
}

static void remix(MD_UNUSED MdMixRule rule, const double *a, const double *b, double *mixed) {
    mixed[LAMBDA] = a[LAMBDA] == b[LAMBDA] ? a[LAMBDA] : NAN;
}

MD_PAIR_STYLE(lj_cut_soft) = {
    "lj/cut/soft",
    {{"the power of lambda", .origin = MD_FROM_STYLE},
     {"alpha", .origin = MD_FROM_STYLE},
     MD_PARAM_EPSILON,
     MD_PARAM_SIGMA,
     {"lambda", .adapt = "lambda"},
     MD_PARAM_CUTOFF},
    MD_SHIFTED_FORMULA(lj_cut_soft),
    .problem = problem,
    .tail = tail,
    .remix = remix,
};

// pair_style mie/cut
#include "pair/style.h"

enum { EPSILON, SIGMA, REPULSIVE, ATTRACTIVE, CUTOFF };

// Makes the well epsilon deep.
static double scale(const double *p) {
    double gap = p[REPULSIVE] - p[ATTRACTIVE];
    return p[EPSILON] * p[REPULSIVE] / gap * pow(p[REPULSIVE] / p[ATTRACTIVE], p[ATTRACTIVE] / gap);
}

static const char *problem(const double *p) {
    return isfinite(scale(p)) && p[ATTRACTIVE] > 0 ? NULL : "gammaR and gammaA must be positive and differ";
}

static void derive(const double *p, void *coeffs) {
    *(MdCoeffs_mie_cut_d *)coeffs =
        (MdCoeffs_mie_cut_d){p[CUTOFF] * p[CUTOFF], scale(p), p[SIGMA] * p[SIGMA], p[REPULSIVE], p[ATTRACTIVE]};
}

static void tail(const double *p, double integral[2]) {
    md_power_tail(scale(p), p[SIGMA], p[REPULSIVE], p[CUTOFF], 0, integral);
    md_power_tail(-scale(p), p[SIGMA], p[ATTRACTIVE], p[CUTOFF], 0, integral);
}

MD_PAIR_STYLE(mie_cut) = {
    "mie/cut",
    {MD_PARAM_EPSILON,
     MD_PARAM_SIGMA,
     {"gammaR", 0, 0, MD_MIX_DISTANCE, "gamR"},
     {"gammaA", 0, 0, MD_MIX_DISTANCE, "gamA"},
     MD_PARAM_CUTOFF},
    MD_SHIFTED_FORMULA(mie_cut),
    .absent_from_data_files = true,
    .problem = problem,
    .tail = tail,
};

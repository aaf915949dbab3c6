// pair_style lj96/cut
#include "pair/style.h"

enum { EPSILON, SIGMA, CUTOFF };

static void derive(const double *p, void *coeffs) {
    *(MdCoeffs_lj96_cut_d *)coeffs = (MdCoeffs_lj96_cut_d){p[CUTOFF] * p[CUTOFF], 4 * p[EPSILON] * pow(p[SIGMA], 9),
                                                           4 * p[EPSILON] * pow(p[SIGMA], 6)};
}

static void tail(const double *p, double integral[2]) {
    md_power_tail(4 * p[EPSILON], p[SIGMA], 9, p[CUTOFF], 0, integral);
    md_power_tail(-4 * p[EPSILON], p[SIGMA], 6, p[CUTOFF], 0, integral);
}

MD_PAIR_STYLE(lj96_cut) = {
    "lj96/cut",
    {MD_PARAM_EPSILON, MD_PARAM_SIGMA, MD_PARAM_CUTOFF},
    MD_SHIFTED_FORMULA(lj96_cut),
    .tail = tail,
};

// pair_style gauss
#include "pair/style.h"

enum { A, B, CUTOFF };

static void derive(const double *p, void *coeffs) {
    *(MdCoeffs_gauss_d *)coeffs = (MdCoeffs_gauss_d){p[CUTOFF] * p[CUTOFF], p[A], p[B]};
}

// The height and the width 1 / sqrt(2 B) mix as epsilon and sigma do. The pair repels if either type does.
static void remix(MdMixRule rule, const double *a, const double *b, double *mixed) {
    double first[] = {fabs(a[A]), sqrt(0.5 / fabs(a[B]))}, second[] = {fabs(b[A]), sqrt(0.5 / fabs(b[B]))};
    mixed[A] = (a[A] < 0 || b[A] < 0 ? -1 : 1) * md_mix_energy(rule, first, second);
    mixed[B] = (a[B] < 0 && b[B] < 0 ? -0.5 : 0.5) / pow(md_mix_distance(rule, first[1], second[1]), 2);
}

MD_PAIR_STYLE(gauss) = {
    "gauss",
    {{"A", 0, 1, MD_MIX_GEOMETRIC, "a"}, {"B", -2, 0, MD_MIX_GEOMETRIC}, MD_PARAM_CUTOFF},
    MD_SHIFTED_FORMULA(gauss),
    .remix = remix,
};

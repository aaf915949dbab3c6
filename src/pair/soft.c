// pair_style soft
#include "pair/style.h"

enum { A, CUTOFF };

static void derive(const double *p, void *coeffs) {
    *(MdCoeffs_soft_d *)coeffs = (MdCoeffs_soft_d){p[CUTOFF] * p[CUTOFF], p[A], M_PI / p[CUTOFF]};
}

MD_PAIR_STYLE(soft) = {"soft", {{"A", 0, 1, MD_MIX_GEOMETRIC, "a"}, MD_PARAM_CUTOFF}, MD_FORMULA(soft)};

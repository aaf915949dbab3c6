// pair_style yukawa
#include "pair/style.h"

enum { A, KAPPA, CUTOFF };

static void derive(const double *p, void *coeffs) {
    *(MdCoeffs_yukawa_d *)coeffs = (MdCoeffs_yukawa_d){p[CUTOFF] * p[CUTOFF], p[A], p[KAPPA]};
}

MD_PAIR_STYLE(yukawa) = {
    "yukawa",
    {{"A", 1, 1, MD_MIX_GEOMETRIC, "alpha"}, {"kappa", -1, 0, MD_MIX_NEVER, NULL, MD_FROM_STYLE}, MD_PARAM_CUTOFF},
    MD_SHIFTED_FORMULA(yukawa),
};

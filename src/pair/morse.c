// pair_style morse
#include "pair/style.h"

enum { DEPTH, ALPHA, R0, CUTOFF };

static void derive(const double *p, void *coeffs) {
    *(MdCoeffs_morse_d *)coeffs = (MdCoeffs_morse_d){p[CUTOFF] * p[CUTOFF], p[DEPTH], p[ALPHA], p[R0]};
}

MD_PAIR_STYLE(morse) = {
    "morse",
    {{"D0", 0, 1, MD_MIX_NEVER, "d0"},
     {"alpha", -1, 0, MD_MIX_NEVER, "alpha"},
     {"r0", 1, 0, MD_MIX_NEVER, "r0"},
     MD_PARAM_CUTOFF},
    MD_SHIFTED_FORMULA(morse),
};

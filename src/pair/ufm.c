// pair_style ufm: the Uhlenbeck-Ford model.
#include "pair/style.h"

enum { EPSILON, SIGMA, SCALE, CUTOFF };

static void derive(const double *p, void *coeffs) {
    double per_sigma2 = 1 / (p[SIGMA] * p[SIGMA]);
    *(MdCoeffs_ufm_d *)coeffs =
        (MdCoeffs_ufm_d){p[CUTOFF] * p[CUTOFF], per_sigma2, 2 * p[SCALE] * p[EPSILON] * per_sigma2, p[EPSILON]};
}

static const char *problem(const double *p) {
    return p[SIGMA] > 0 ? NULL : "sigma must be positive";
}

MD_PAIR_STYLE(ufm) = {
    "ufm",
    {MD_PARAM_EPSILON, MD_PARAM_SIGMA, {"the scale", .adapt = "scale", .origin = MD_FROM_ADAPT}, MD_PARAM_CUTOFF},
    MD_SHIFTED_FORMULA(ufm),
    .problem = problem,
};

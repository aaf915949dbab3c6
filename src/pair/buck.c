// pair_style buck
#include "pair/style.h"

enum { A, RHO, C, CUTOFF };

static const char *problem(const double *p) {
    return p[RHO] > 0 ? NULL : "rho must be positive";
}

static void derive(const double *p, void *coeffs) {
    *(MdCoeffs_buck_d *)coeffs = (MdCoeffs_buck_d){p[CUTOFF] * p[CUTOFF], p[A], 1 / p[RHO], p[C]};
}

static void tail(const double *p, double integral[2]) {
    double x = p[CUTOFF] / p[RHO], scale = p[A] * pow(p[RHO], 3) * exp(-x);
    integral[0] += scale * (2 + x * (2 + x));
    integral[1] += scale * (6 + x * (6 + x * (3 + x)));
    md_power_tail(-p[C], 1, 6, p[CUTOFF], 0, integral);
}

MD_PAIR_STYLE(buck) = {
    "buck",
    {{"A", 0, 1, MD_MIX_NEVER, "a"}, {"rho", 1, 0}, {"C", 6, 1, MD_MIX_NEVER, "c"}, MD_PARAM_CUTOFF},
    MD_SHIFTED_FORMULA(buck),
    .problem = problem,
    .tail = tail,
};

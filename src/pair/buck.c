// pair_style buck and buck/coul/cut
#include "pair/style.h"

enum { A, RHO, C, CUTOFF, COULOMB_CUTOFF };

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

#define PARAMS {"A", 0, 1, MD_MIX_NEVER, "a"}, {"rho", 1, 0}, {"C", 6, 1, MD_MIX_NEVER, "c"}, MD_PARAM_CUTOFF

MD_PAIR_STYLE(buck) = {
    "buck", {PARAMS}, MD_SHIFTED_FORMULA(buck), .problem = problem, .tail = tail,
};

static double longer_cutoff(const double *p) {
    return fmax(p[CUTOFF], p[COULOMB_CUTOFF]);
}

// The formula gives 0 at the cutoff itself.
static double just_inside(const double *p) {
    return nextafter(p[CUTOFF], 0);
}

static void derive_charged(const double *p, void *coeffs) {
    *(MdCoeffs_buck_coul_cut_d *)coeffs = (MdCoeffs_buck_coul_cut_d){
        pow(longer_cutoff(p), 2), pow(p[CUTOFF], 2), p[A], 1 / p[RHO], p[C], pow(p[COULOMB_CUTOFF], 2)};
}

MD_PAIR_STYLE(buck_coul_cut) = {
    "buck/coul/cut",
    {PARAMS, MD_PARAM_COULOMB_CUTOFF(NULL, MD_FROM_EITHER)},
    .derive = derive_charged,
    MD_COEFFS_OF(buck_coul_cut),
    MD_OFFSET_OF(buck_coul_cut),
    .charged = true,
    .problem = problem,
    .cutoff = longer_cutoff,
    .shifted_zero = just_inside,
    .tail = tail,
};

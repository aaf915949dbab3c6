// pair_style lj/cut
#include "pair/style.h"

enum { EPSILON, SIGMA, CUTOFF };

static void derive(const double *p, void *coeffs) {
    MdLennardJones lj = md_lennard_jones(p[EPSILON], p[SIGMA]);
    *(MdCoeffs_lj_cut_d *)coeffs = (MdCoeffs_lj_cut_d){p[CUTOFF] * p[CUTOFF], lj.force12, lj.force6};
}

static void tail(const double *p, double integral[2]) {
    md_lennard_jones_tail(p[EPSILON], p[SIGMA], p[CUTOFF], integral);
}

MD_PAIR_STYLE(lj_cut) = {
    "lj/cut",
    {MD_PARAM_EPSILON, MD_PARAM_SIGMA, MD_PARAM_CUTOFF},
    MD_SHIFTED_FORMULA(lj_cut),
    .tail = tail,
};

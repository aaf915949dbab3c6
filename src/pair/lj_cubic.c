// pair_style lj/cubic. Holian and Evans's cubic takes over at the inflection, and ends with no energy and no force.
#include "pair/style.h"

enum { EPSILON, SIGMA };

static double inflection(const double *p) {
    return pow(26.0 / 7, 1.0 / 6) * p[SIGMA];
}

static double cutoff(const double *p) {
    return 67.0 / 48 * inflection(p);
}

static void derive(const double *p, void *coeffs) {
    MdLennardJones lj = md_lennard_jones(p[EPSILON], p[SIGMA]);
    double inner = inflection(p), slope = md_lennard_jones_at(lj, inner, 1);
    *(MdCoeffs_lj_cubic_d *)coeffs = (MdCoeffs_lj_cubic_d){
        .cutsq = cutoff(p) * cutoff(p),
        .force12 = lj.force12,
        .force6 = lj.force6,
        .inner = inner,
        .energy0 = md_lennard_jones_at(lj, inner, 0),
        .slope = slope,
        .cubic = 2 * slope / pow(cutoff(p) - inner, 2),
    };
}

MD_PAIR_STYLE(lj_cubic) = {
    "lj/cubic",           {MD_PARAM_EPSILON, {"sigma", 1, 0, MD_MIX_DISTANCE}},
    MD_FORMULA(lj_cubic), .absent_from_data_files = true,
    .cutoff = cutoff,
};

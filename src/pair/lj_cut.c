// pair_style lj/cut
#include "pair/pair.h"

enum { EPSILON, SIGMA, CUTOFF, PARAMS };

static void derive(const double *p, bool shift, void *coeffs) {
    double sigma6 = pow(p[SIGMA], 6), ratio6 = shift && p[CUTOFF] > 0 ? pow(p[SIGMA] / p[CUTOFF], 6) : 0;
    *(MdCoeffs_lj_cut_d *)coeffs = (MdCoeffs_lj_cut_d){
        .cutsq = p[CUTOFF] * p[CUTOFF],
        .force12 = 48 * p[EPSILON] * sigma6 * sigma6,
        .force6 = 24 * p[EPSILON] * sigma6,
        .offset = 4 * p[EPSILON] * ratio6 * (ratio6 - 1),
    };
}

static void tail(const double *p, double *energy, double *virial) {
    double ratio6 = p[CUTOFF] > 0 ? pow(p[SIGMA] / p[CUTOFF], 6) : 0, scale = p[EPSILON] * pow(p[CUTOFF], 3) * ratio6;
    *energy = 4.0 / 9 * scale * (ratio6 - 3);
    *virial = 8.0 / 3 * scale * (2 * ratio6 - 3);
}

MD_PAIR_STYLE(lj_cut) = {
    .name = "lj/cut",
    .formula = MD_PAIR_lj_cut,
    .coeff_bytes = sizeof(MdCoeffs_lj_cut_d),
    .params = PARAMS,
    .param = {{"epsilon", 0, 1, MD_MIX_ENERGY}, {"sigma", 1, 0, MD_MIX_DISTANCE}, {"cutoff", 1, 0, MD_MIX_DISTANCE}},
    .derive = derive,
    .tail = tail,
};

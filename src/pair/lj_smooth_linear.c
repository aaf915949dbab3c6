// pair_style lj/smooth/linear, also called lj/sf
#include "pair/style.h"

enum { EPSILON, SIGMA, CUTOFF };

static void derive(const double *p, void *coeffs) {
    MdLennardJones lj = md_lennard_jones(p[EPSILON], p[SIGMA]);
    double force = -md_lennard_jones_at(lj, p[CUTOFF], 1);
    double offset = md_lennard_jones_at(lj, p[CUTOFF], 0) + force * p[CUTOFF];
    *(MdCoeffs_lj_smooth_linear_d *)coeffs =
        (MdCoeffs_lj_smooth_linear_d){p[CUTOFF] * p[CUTOFF], lj.force12, lj.force6, offset, force};
}

#define NAMED(name)                                                                                                    \
    {                                                                                                                  \
        name, {MD_PARAM_EPSILON, MD_PARAM_SIGMA, MD_PARAM_CUTOFF}, MD_FORMULA(lj_smooth_linear),                       \
            .absent_from_data_files = true                                                                             \
    }

MD_PAIR_STYLE(lj_smooth_linear) = NAMED("lj/smooth/linear");
MD_PAIR_STYLE(lj_sf) = NAMED("lj/sf");

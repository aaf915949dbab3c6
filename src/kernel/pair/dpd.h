// Dissipative particle dynamics (Groot and Warren, J. Chem. Phys. 107, 4423). With w = 1 - r / cutoff,
// E = a cutoff w^2 / 2 and F = a w - gamma w^2 dr/dt + sigma w noise. Atoms may coincide.
//
// The inputs of an atom are its velocity and its key (kernel/op/dpd.h). A loop turns those of two atoms into the two
// that the formula reads, with md_dpd_inputs. If both are 0, the force is the conservative one.
#include "kernel/dpd.h"

// Whether a formula needs that.
#define MD_MIXES_INPUTS(id) ((id) == MD_PAIR_dpd)

// d is the vector from the other atom. `bath` has the MD_DPD_SETTINGS; its flow counts only if `flows`.
MD_INLINE void MD_REAL(md_dpd_inputs)(const md_real *bath, bool flows, const md_real d[3], const md_real *own,
                                      md_real *other) {
    md_real v[3] = {own[0] - other[0], own[1] - other[1], own[2] - other[2]};
    if (flows) {
        const md_real *flow = bath + MD_DPD_FLOW;
        v[0] += flow[0] * d[0] + flow[3] * d[1] + flow[4] * d[2];
        v[1] += flow[1] * d[1] + flow[5] * d[2];
        v[2] += flow[2] * d[2];
    }
    other[MD_DPD_RECESSION] = md_fma(v[0], d[0], md_fma(v[1], d[1], v[2] * d[2]));
    other[MD_DPD_NOISE] = bath[MD_DPD_WIDTH] * md_dpd_noise((float)own[MD_DPD_KEY], (float)other[MD_DPD_KEY]);
}

MD_PAIR_OF(dpd, 4, a, gamma, sigma, per_cutoff, half_cutoff) {
    md_real inverse = md_inverse_root(r2 + (md_real)1e-30), w = md_fma(r2 * inverse, -c->per_cutoff, (md_real)1);
    md_real friction = c->gamma * w * (other[MD_DPD_RECESSION] * inverse);
    *energy = c->a * c->half_cutoff * w * w;
    return (md_fma(c->sigma, other[MD_DPD_NOISE], c->a) - friction) * (w * inverse);
}

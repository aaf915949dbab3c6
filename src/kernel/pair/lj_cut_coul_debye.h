// E = LJ(r) - offset + scale qi qj exp(-kappa r) / r
#include "kernel/pair/coulomb.h"

MD_PAIR_OF(lj_cut_coul_debye, 1, lj_cutsq, force12, force6, coul_cutsq, scale, kappa, offset) {
    md_real inverse = md_inverse_root(r2), inverse2 = inverse * inverse, x = c->kappa * r2 * inverse;
    md_real screened = c->scale * (own[0] * other[0]) * inverse * md_exp2(x * (md_real)-M_LOG2E);
    md_real coulomb = energy[MD_COULOMB] = r2 < c->coul_cutsq ? screened : 0;
    return (MD_LJ_PART(c, r2, inverse2, energy) + md_fma(coulomb, x, coulomb)) * inverse2;
}

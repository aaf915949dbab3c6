// E = LJ(r) - offset + scale qi qj / r
#include "kernel/pair/coulomb.h"

MD_PAIR_OF(lj_cut_coul_cut, 1, lj_cutsq, force12, force6, coul_cutsq, scale, offset) {
    md_real inverse = md_inverse_root(r2), inverse2 = inverse * inverse;
    md_real coulomb = c->scale * (own[0] * other[0]) * inverse;
    energy[MD_COULOMB] = r2 < c->coul_cutsq ? coulomb : 0;
    return (MD_LJ_PART(c, r2, inverse2, energy) + energy[MD_COULOMB]) * inverse2;
}

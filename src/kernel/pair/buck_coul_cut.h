// E = a exp(-decay r) - dispersion / r^6 - offset + qi qj / r
#include "kernel/pair/coulomb.h"

MD_PAIR_OF(buck_coul_cut, 1, buck_cutsq, a, decay, dispersion, coul_cutsq, offset) {
    md_real inverse = md_inverse_root(r2), inverse2 = inverse * inverse, x = c->decay * r2 * inverse;
    md_real repulsion = c->a * md_exp2(x * (md_real)-M_LOG2E), coulomb = own[0] * other[0] * inverse;
    md_real attraction = c->dispersion * inverse2 * inverse2 * inverse2;
    md_real buck = repulsion - attraction - c->offset, virial = md_fma(x, repulsion, -6 * attraction);
    *energy = r2 < c->buck_cutsq ? buck : 0;
    energy[MD_COULOMB] = r2 < c->coul_cutsq ? coulomb : 0;
    return ((r2 < c->buck_cutsq ? virial : 0) + energy[MD_COULOMB]) * inverse2;
}

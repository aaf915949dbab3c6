// E = LJ(r) - offset + qi qj (erfc(alpha r) / r - energy_shift + force_shift r): the damped shifted force of Fennell
// and Gezelter. As in LAMMPS, erfc(y) is exp(-y^2) times a polynomial in t = 1 / (1 + 0.3275911 y), which is formula
// 7.1.26 of Abramowitz and Stegun, and its slope is that of the true erfc.
//
// Two scalings save multiplications. With x = damping r, exp(-y^2) is 2^(-x^2). And the bracket is in units of
// MD_DSF_UNIT, in which 2 y / sqrt(pi) is x; so are both shifts.
#include "kernel/pair/coulomb.h"

#define MD_DSF_DAMPING 1.2011224087864498 // damping / alpha: the root of log2(e)
#define MD_DSF_UNIT (M_2_SQRTPI / MD_DSF_DAMPING)

MD_PAIR_OF(lj_cut_coul_dsf, 1, lj_cutsq, force12, force6, coul_cutsq, damping, force_shift, offset, energy_shift) {
    md_real inverse = md_inverse_root(r2), inverse2 = inverse * inverse, r = r2 * inverse, x = c->damping * r;
    md_real gauss = md_exp2(-x * x), t = md_reciprocal(md_fma(x, (md_real)(0.3275911 / MD_DSF_DAMPING), (md_real)1));
    md_real series = md_fma(t, (md_real)(1.061405429 / MD_DSF_UNIT), (md_real)(-1.453152027 / MD_DSF_UNIT));
    series = md_fma(series, t, (md_real)(1.421413741 / MD_DSF_UNIT));
    series = md_fma(series, t, (md_real)(-0.284496736 / MD_DSF_UNIT));
    series = md_fma(series, t, (md_real)(0.254829592 / MD_DSF_UNIT));
    md_real plain = own[0] * (md_real)MD_DSF_UNIT * other[0] * inverse, coulomb = r2 < c->coul_cutsq ? plain : 0;
    md_real shift = c->force_shift * r2, lj = MD_LJ_PART(c, r2, inverse2, energy);
    energy[MD_COULOMB] = coulomb * md_fma(gauss * t, series, md_fma(-c->energy_shift, r, shift));
    return md_fma(coulomb, md_fma(gauss, md_fma(series, t, x), -shift), lj) * inverse2;
}

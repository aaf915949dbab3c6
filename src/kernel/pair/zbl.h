// E = charges / r * phi(screening r) + a t^3 / 3 + b t^4 / 4 + constant, where t = r - inner beyond `inner` and 0
// before it. phi is the universal screening function of Ziegler, Biersack and Littmark (1985).
#define MD_ZBL_TERMS(X) X(0.18175, 3.19980) X(0.50986, 0.94229) X(0.28022, 0.40290) X(0.02817, 0.20162)
// For two atomic numbers, and the length of an angstrom.
#define MD_ZBL_SCREENING(zi, zj, angstrom) ((pow(zi, 0.23) + pow(zj, 0.23)) / (0.46850 * (angstrom)))

MD_PAIR(zbl, charges, screening, inner, a, b, constant) {
    md_real inverse = md_inverse_root(r2), r = r2 * inverse, x = c->screening * r, phi = 0, decline = 0, decay;
    // The first term would underflow a float at usual cutoffs, which sends vector units down a slow path.
#define MD_ZBL_ADD(weight, rate)                                                                                       \
    decay = (md_real)(-(rate)) * x;                                                                                    \
    decay = md_exp(decay > -80 ? decay : -80);                                                                         \
    phi = md_fma((md_real)(weight), decay, phi);                                                                       \
    decline = md_fma((md_real)((weight) * (rate)), decay, decline);
    MD_ZBL_TERMS(MD_ZBL_ADD)
#undef MD_ZBL_ADD
    md_real coulomb = c->charges * inverse, past = r - c->inner, t = past > 0 ? past : 0;
    *energy = coulomb * phi + t * t * t * (c->a * (md_real)(1.0 / 3) + c->b * (md_real)0.25 * t) + c->constant;
    return (coulomb * md_fma(phi, inverse, c->screening * decline) - t * t * md_fma(c->b, t, c->a)) * inverse;
}

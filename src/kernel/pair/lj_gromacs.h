// E = LJ(r) + a t^3 / 3 + b t^4 / 4 + constant, where t = r - inner beyond `inner` and 0 before it
MD_PAIR(lj_gromacs, force12, force6, inner, a, b, constant) {
    md_real inverse = md_inverse_root(r2), inverse2 = inverse * inverse, inverse6 = inverse2 * inverse2 * inverse2;
    md_real past = md_fma(r2, inverse, -c->inner), t = past > 0 ? past : 0;
    *energy =
        MD_LJ_ENERGY(c, inverse6) + t * t * t * (c->a * (md_real)(1.0 / 3) + c->b * (md_real)0.25 * t) + c->constant;
    return MD_LJ_VIRIAL(c, inverse6) * inverse2 - t * t * md_fma(c->b, t, c->a) * inverse;
}

// E = LJ(r - delta) - offset
MD_PAIR(lj_expand, force12, force6, offset, delta) {
    md_real inverse_r = md_inverse_root(r2), inverse = md_reciprocal(md_fma(r2, inverse_r, -c->delta));
    md_real inverse2 = inverse * inverse, inverse6 = inverse2 * inverse2 * inverse2;
    *energy = MD_LJ_ENERGY(c, inverse6) - c->offset;
    return MD_LJ_VIRIAL(c, inverse6) * inverse * inverse_r;
}

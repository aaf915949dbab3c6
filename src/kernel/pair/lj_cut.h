// E = 4 epsilon ((sigma/r)^12 - (sigma/r)^6) - offset
MD_PAIR(lj_cut, force12, force6, offset) {
    md_real inverse2 = md_reciprocal(r2), inverse4 = inverse2 * inverse2, inverse6 = inverse4 * inverse2;
    *energy = md_fma(md_fma(c->force12 * (md_real)(1.0 / 12), inverse6, c->force6 * (md_real)(-1.0 / 6)), inverse6,
                     -c->offset);
    return inverse4 * inverse4 * md_fma(c->force12, inverse6, -c->force6);
}

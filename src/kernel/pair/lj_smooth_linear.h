// Lennard-Jones less its tangent at the cutoff: E = LJ(r) - offset + cutoff_force * r
MD_PAIR(lj_smooth_linear, force12, force6, offset, cutoff_force) {
    md_real inverse = md_inverse_root(r2), inverse2 = inverse * inverse, inverse6 = inverse2 * inverse2 * inverse2;
    *energy = MD_LJ_ENERGY(c, inverse6) - c->offset + c->cutoff_force * r2 * inverse;
    return MD_LJ_VIRIAL(c, inverse6) * inverse2 - c->cutoff_force * inverse;
}

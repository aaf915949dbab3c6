// Lennard-Jones up to its inflection at `inner`, then E = energy0 + slope t - cubic t^3 / 6 with t = r - inner
MD_PAIR(lj_cubic, force12, force6, inner, energy0, slope, cubic) {
    md_real inverse = md_inverse_root(r2), inverse2 = inverse * inverse, inverse6 = inverse2 * inverse2 * inverse2;
    md_real t = md_fma(r2, inverse, -c->inner), bend = c->cubic * t * t;
    md_real near_energy = MD_LJ_ENERGY(c, inverse6), near_force = MD_LJ_VIRIAL(c, inverse6) * inverse;
    md_real far_energy = c->energy0 + t * (c->slope - bend * (md_real)(1.0 / 6));
    md_real far_force = bend * (md_real)0.5 - c->slope;
    *energy = t > 0 ? far_energy : near_energy;
    return (t > 0 ? far_force : near_force) * inverse;
}

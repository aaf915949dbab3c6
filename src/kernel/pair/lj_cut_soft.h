// E = depth (1/D^2 - 1/D) - offset, with D = core + (r/sigma)^6. Atoms may coincide if there is a core.
MD_PAIR(lj_cut_soft, depth, core, per_sigma6, offset) {
    md_real slope = c->per_sigma6 * r2 * r2, inverse = md_reciprocal(md_fma(slope, r2, c->core));
    *energy = c->depth * inverse * (inverse - 1) - c->offset;
    return c->depth * slope * inverse * inverse * md_fma((md_real)12, inverse, (md_real)-6);
}

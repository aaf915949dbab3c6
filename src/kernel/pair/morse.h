// E = depth (exp(-2 alpha (r - r0)) - 2 exp(-alpha (r - r0))) - offset
MD_PAIR(morse, depth, alpha, r0, offset) {
    md_real inverse = md_inverse_root(r2), decay = md_exp(-c->alpha * md_fma(r2, inverse, -c->r0));
    *energy = c->depth * decay * (decay - 2) - c->offset;
    return 2 * c->depth * c->alpha * decay * (decay - 1) * inverse;
}

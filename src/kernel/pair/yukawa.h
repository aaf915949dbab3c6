// E = a exp(-kappa r) / r - offset
MD_PAIR(yukawa, a, kappa, offset) {
    md_real inverse = md_inverse_root(r2), screened = c->a * md_exp(-c->kappa * r2 * inverse) * inverse;
    *energy = screened - c->offset;
    return screened * (c->kappa + inverse) * inverse;
}

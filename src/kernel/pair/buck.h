// E = a exp(-decay r) - dispersion / r^6 - offset
MD_PAIR(buck, a, decay, dispersion, offset) {
    md_real inverse = md_inverse_root(r2), inverse2 = inverse * inverse;
    md_real repulsion = c->a * md_exp(-c->decay * r2 * inverse);
    md_real attraction = c->dispersion * inverse2 * inverse2 * inverse2;
    *energy = repulsion - attraction - c->offset;
    return (c->decay * repulsion - 6 * attraction * inverse) * inverse;
}

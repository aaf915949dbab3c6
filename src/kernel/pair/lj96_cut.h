// E = 4 epsilon ((sigma/r)^9 - (sigma/r)^6) - offset
MD_PAIR(lj96_cut, energy9, energy6, offset) {
    md_real inverse = md_inverse_root(r2), inverse2 = inverse * inverse, inverse3 = inverse2 * inverse;
    md_real inverse6 = inverse3 * inverse3, repulsion = c->energy9 * inverse3;
    *energy = inverse6 * (repulsion - c->energy6) - c->offset;
    return inverse6 * inverse2 * (9 * repulsion - 6 * c->energy6);
}

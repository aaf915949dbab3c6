// E = scale ((sigma/r)^repulsive - (sigma/r)^attractive) - offset
MD_PAIR(mie_cut, scale, sigma2, repulsive, attractive, offset) {
    md_real inverse2 = md_reciprocal(r2), logarithm = (md_real)0.5 * MD_MATH(log)(c->sigma2 * inverse2);
    md_real repulsion = md_exp(c->repulsive * logarithm), attraction = md_exp(c->attractive * logarithm);
    *energy = c->scale * (repulsion - attraction) - c->offset;
    return c->scale * (c->repulsive * repulsion - c->attractive * attraction) * inverse2;
}

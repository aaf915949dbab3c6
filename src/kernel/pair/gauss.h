// E = -a exp(-b r^2) - offset
MD_PAIR(gauss, a, b, offset) {
    md_real well = -c->a * md_exp(-c->b * r2);
    *energy = well - c->offset;
    return 2 * c->b * well;
}

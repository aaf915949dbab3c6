// E = -epsilon ln(1 - exp(-x)) - offset, with x = (r/sigma)^2. `strength` is 2 epsilon / sigma^2, times the factor that
// fix adapt may give to the force alone. The series keeps atoms that nearly coincide from a gap of 0.
MD_PAIR(ufm, per_sigma2, strength, epsilon, offset) {
    md_real x = c->per_sigma2 * r2, decay = md_exp(-x);
    md_real series = x - x * x * ((md_real)0.5 - x * ((md_real)(1.0 / 6) - x * (md_real)(1.0 / 24)));
    md_real gap = x < (md_real)1e-3 ? series : 1 - decay;
    *energy = -c->epsilon * MD_MATH(log)(gap) - c->offset;
    return c->strength * decay * md_reciprocal(gap);
}

// E = a (1 + cos(wavenumber r)). Atoms may coincide.
MD_PAIR(soft, a, wavenumber) {
    md_real inverse = md_inverse_root(r2 + (md_real)1e-30), phase = c->wavenumber * r2 * inverse;
    // Beside a cosine of the same angle, the compiler would make the sine a call that has no vector form.
    *energy = c->a * (1 + MD_MATH(sin)((md_real)(M_PI / 2) - phase));
    return c->a * c->wavenumber * MD_MATH(sin)(phase) * inverse;
}

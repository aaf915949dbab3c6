// Equal bins of r^2 from inner2 on. Each holds two cubics in the position t within it, from 0 to 1: four coefficients
// for force / r, then four for the energy. A pair that is closer than the table starts gives NaN, which ends the run.
MD_PAIR(table, inner2, bins_per_r2, first_bin, last_bin) {
    md_real at = (r2 - c->inner2) * c->bins_per_r2, below_last = at < c->last_bin ? at : c->last_bin;
    int bin = (int)(below_last > 0 ? below_last : 0), k = 8 * ((int)c->first_bin + bin);
    md_real t = at < 0 ? (md_real)NAN : at - (md_real)bin;
    *energy = md_fma(md_fma(md_fma(table[k + 7], t, table[k + 6]), t, table[k + 5]), t, table[k + 4]);
    return md_fma(md_fma(md_fma(table[k + 3], t, table[k + 2]), t, table[k + 1]), t, table[k]);
}

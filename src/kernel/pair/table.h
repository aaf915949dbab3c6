// Cubics over equal bins of r^2 from inner2 on (kernel/cubics.h). All pairs beyond the cutoff read the same piece. A
// pair that is closer than the table starts gives NaN, which ends the run.
#define MD_TABLE_PIECE(find, c, r2, t)                                                                                 \
    find((c)->layout, (MD_LESSER(r2, (c)->cutsq) - (c)->inner2) * (c)->bins_per_r2,                                    \
         ((c)->cutsq - (c)->inner2) * (c)->bins_per_r2, t)

MD_PAIR(table, inner2, bins_per_r2, layout) {
    md_real t, cubic[4];
    int piece = MD_TABLE_PIECE(MD_REAL(md_cubics_find), c, r2, &t);
    MD_REAL(md_cubics_load)(table, MD_REAL(md_cubics_index)(piece, MD_CUBIC_ENERGY), cubic);
    *energy = MD_CUBIC_AT(md_fma, cubic, t);
    MD_REAL(md_cubics_load)(table, MD_REAL(md_cubics_index)(piece, MD_CUBIC_FORCE), cubic);
    return MD_CUBIC_AT(md_fma, cubic, t);
}

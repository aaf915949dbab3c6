// Moments of the displacement r over a lag, averaged over atoms and time origins. In d dimensions the non-Gaussian
// parameter is d <r^4> / ((d + 2) <r^2>^2) - 1, and F_s(k) is <exp(i k.r)> averaged over all directions of k.
#ifndef MD_KERNEL_OP_DYNAMICS_H
#define MD_KERNEL_OP_DYNAMICS_H

#include "kernel/op/diffusion.h"
#include "kernel/type_sets.h"

#include <float.h>

enum { MD_MOST_WAVENUMBERS = 8 };

// The sums of one set of types at one lag.
enum { MD_LAG_ATOMS, MD_LAG_SQUARE, MD_LAG_FOURTH, MD_LAG_SCATTERING };

typedef struct {
    MdCentre about;
    MdTypeSets sets;
    int wavenumbers;
    double wavenumber[MD_MOST_WAVENUMBERS];
    double *sums; // for each copy, lag and set. Copies keep a GPU's warps from adding to the same address
    int copies, size;
    int origin; // a field of unwrapped positions. An x of 0 marks an atom that has none
    int row;    // of the lag that has passed since then, or -1 if that is not wanted
    bool renews;
} MdLagSample;

MD_INLINE void md_add_displacement(const MdLagSample *p, int dimension, const double d[3], double *sums) {
    double square = md_dot(d, d);
    md_table_add(sums + MD_LAG_ATOMS, 1);
    md_table_add(sums + MD_LAG_SQUARE, square);
    md_table_add(sums + MD_LAG_FOURTH, square * square);
    for (int k = 0; k < p->wavenumbers; k++) {
        double phase = p->wavenumber[k] * sqrt(square);
        md_table_add(sums + MD_LAG_SCATTERING + k, dimension == 2 ? j0(phase) : phase > 0 ? sin(phase) / phase : 1);
    }
}

// It is no map, for that would interrupt the persistent kernel.
MD_ATOM_OP(sample_lag, MdLagSample, MD_READ_X | MD_ADDS_UP, MD_READS_MANY(p->about.centre, 3), MD_READS_BOX,
           MD_WRITES_MANY(p->sums, p->copies * p->size)) {
    double r[3], origin[3];
    md_from_centre(&p->about, s, a, r);
    md_get3(s, p->origin, a->i, origin);
    r[0] = r[0] == 0 ? DBL_MIN : r[0];
    double d[3] = {r[0] - origin[0], r[1] - origin[1], r[2] - origin[2]};
    int set = md_type_set(&p->sets, a->type), copy = a->i / 32 % p->copies;
    int first = copy * p->size + (p->row * p->sets.count + set) * (MD_LAG_SCATTERING + p->wavenumbers);
    if (p->row >= 0 && set < p->sets.count && origin[0] != 0)
        md_add_displacement(p, s->box->dimension, d, p->sums + first);
    if (p->renews)
        md_set3(s, p->origin, a->i, r);
}

typedef struct {
    const double *sums;
    const double *lags; // for each row, in steps: its lag, and the spacing of its origins
    int sets, wavenumbers;
    double elapsed, timestep;
    double *table; // rows of the time, the number of origins, and for each set <r^2>, the parameter and each F_s
} MdLagTable;

// For each set of each row.
MD_MAP_OP(lag_table, MdLagTable) {
    int row = i / p->sets, set = i % p->sets, values = 2 + p->wavenumbers;
    const double *sums = p->sums + i * (MD_LAG_SCATTERING + p->wavenumbers), *lag = p->lags + 2 * row;
    double *first = p->table + row * (2 + p->sets * values), *means = first + 2 + set * values;
    double per_atom = sums[MD_LAG_ATOMS] > 0 ? 1 / sums[MD_LAG_ATOMS] : 0;
    means[0] = sums[MD_LAG_SQUARE] * per_atom;
    means[1] = md_non_gaussian(s->box->dimension, means[0], sums[MD_LAG_FOURTH] * per_atom);
    for (int k = 0; k < p->wavenumbers; k++)
        means[2 + k] = sums[MD_LAG_SCATTERING + k] * per_atom;
    if (set == 0) {
        first[0] = lag[0] * p->timestep;
        first[1] = floor((p->elapsed - lag[0]) / lag[1]) + 1;
    }
}

#endif

// The static structure factor. With rho_a(k) the sum of exp(i k.r) over the atoms of set a, and N atoms in all,
//     S_ab = Re(rho_a conj(rho_b)) / N        S = |sum of all rho_a|^2 / N.
// Wave vectors are whole multiples of the box's reciprocal edges. With fractional coordinates in fixed point, a phase
// is then an exact product of integers, whose overflow drops the whole turns.
#ifndef MD_KERNEL_OP_SCATTERING_H
#define MD_KERNEL_OP_SCATTERING_H

#include "kernel/op.h"
#include "kernel/type_sets.h"

enum { MD_WAVE_BATCH = 8, MD_SCATTERER_BATCH = 64 };

// The sums of one bin. The partials follow, in the order 11, 12, ..., 22, ...
enum { MD_BIN_WAVENUMBER, MD_BIN_WAVES, MD_BIN_TOTAL, MD_BIN_PARTIALS };

typedef struct __attribute__((may_alias)) {
    int multiple[3];
} MdWave;

typedef struct __attribute__((aligned(16), may_alias)) {
    uint32_t fraction[3];
    int set; // the atoms of no set form one more; -1 outside the group
} MdScatterer;

typedef struct {
    uint32_t group;
    MdTypeSets sets;
    int scatterers;      // a scratch field
    const MdWave *waves; // whole batches, filled up with zeros. The first is zero too, and so counts the atoms
    int count;
    int shares;      // into which the atoms are divided, to keep a GPU busy
    double *density; // for each set, the real and then the imaginary parts of all waves
    int rank, ranks;
    int bins, columns;
    double width;
    double *pending;
    const double *sums;
    double *table;
} MdScattering;

MD_INLINE double md_wavenumber(const MdBox *box, MdWave wave) {
    double k[3];
    k[0] = wave.multiple[0] / md_box_length(box, 0);
    k[1] = (wave.multiple[1] - box->tilt[MD_XY] * k[0]) / md_box_length(box, 1);
    k[2] = (wave.multiple[2] - box->tilt[MD_XZ] * k[0] - box->tilt[MD_YZ] * k[1]) / md_box_length(box, 2);
    return 2 * M_PI * sqrt(md_dot(k, k));
}

MD_MAP_OP(place_scatterers, MdScattering) {
    MdScatterer atom;
    double x[3], fraction[3];
    md_get3(s, MD_X, i, x);
    md_box_fraction(s->box, x, fraction);
    for (int d = 0; d < 3; d++)
        atom.fraction[d] = (uint32_t)llrint(fraction[d] * 4294967296.0);
    atom.set = md_masks(s)[i] & p->group ? md_type_set(&p->sets, md_types(s)[i]) : -1;
    ((MdScatterer *)md_field_block(s, p->scatterers))[i] = atom;
}

// Of half the angle that is `phase` / 2^32 turns, by Taylor's series, to about 1e-7.
MD_INLINE void md_half_angle(uint32_t phase, float *sine, float *cosine) {
    float x = (float)(int32_t)phase * (float)(M_PI / 4294967296.0), y = x * x;
    *sine = x * (1 + y * (-1.F / 6 + y * (1.F / 120 + y * (-1.F / 5040 + y * (1.F / 362880 - y * (1.F / 39916800))))));
    *cosine = 1.F / 40320 + y * (-1.F / 3628800 + y * (1.F / 479001600));
    *cosine = 1 + y * (-1.F / 2 + y * (1.F / 24 + y * (-1.F / 720 + y * *cosine)));
}

// Laid out for a CPU's vector instructions.
typedef struct {
    uint32_t multiple[3][MD_WAVE_BATCH];
} MdWaveBatch;

// Adds one batch of atoms for one batch of waves: floats are good enough for so few terms.
MD_INLINE void md_scatter(const MdScatterer *atoms, int count, int set, const MdWaveBatch *waves, double *re,
                          double *im) {
    float squares[MD_WAVE_BATCH] = {0}, products[MD_WAVE_BATCH] = {0};
    int members = 0;
    for (int j = 0; j < count; j++) {
        MdScatterer atom = atoms[j];
        if (atom.set != set)
            continue;
        members++;
        for (int w = 0; w < MD_WAVE_BATCH; w++) {
            uint32_t phase = waves->multiple[0][w] * atom.fraction[0] + waves->multiple[1][w] * atom.fraction[1] +
                             waves->multiple[2][w] * atom.fraction[2];
            float sine, cosine;
            md_half_angle(phase, &sine, &cosine);
            squares[w] += sine * sine;
            products[w] += sine * cosine;
        }
    }
    for (int w = 0; w < MD_WAVE_BATCH; w++) {
        re[w] += (float)members - 2 * squares[w];
        im[w] += 2 * products[w];
    }
}

// For each batch of waves of each set of each share. So the lanes of a GPU's warp take the same atoms.
MD_MAP_OP(density_waves, MdScattering) {
    const MdScatterer *atoms = (const MdScatterer *)md_field_block(s, p->scatterers);
    int batches = p->count / MD_WAVE_BATCH, batch = i % batches;
    int set = i / batches % (p->sets.count + 1), share = i / batches / (p->sets.count + 1);
    MdWaveBatch waves;
    double re[MD_WAVE_BATCH] = {0}, im[MD_WAVE_BATCH] = {0}, *density = p->density + 2 * (int64_t)set * p->count;
    for (int w = 0; w < MD_WAVE_BATCH; w++)
        for (int d = 0; d < 3; d++)
            waves.multiple[d][w] = (uint32_t)p->waves[w * batches + batch].multiple[d];
    for (int64_t j = (int64_t)share * MD_SCATTERER_BATCH; j < s->count; j += (int64_t)p->shares * MD_SCATTERER_BATCH)
        md_scatter(atoms + j, md_min(MD_SCATTERER_BATCH, s->count - (int)j), set, &waves, re, im);
    for (int w = 0; w < MD_WAVE_BATCH; w++)
        if (re[w] != 0 || im[w] != 0) {
            md_atomic_add(density + w * batches + batch, re[w]);
            md_atomic_add(density + p->count + w * batches + batch, im[w]);
        }
}

// For each wave, on one of the ranks. It counts in the bin of its length in the present box.
MD_MAP_OP(bin_waves, MdScattering) {
    const double *re = p->density + i, *im = re + p->count;
    double k = md_wavenumber(s->box, p->waves[i]), atoms = 0, total[2] = {0, 0};
    int64_t step = 2 * (int64_t)p->count;
    for (int a = 0; a <= p->sets.count; a++) {
        atoms += p->density[a * step];
        total[0] += re[a * step];
        total[1] += im[a * step];
    }
    if (i % p->ranks != p->rank || k == 0 || !(k / p->width < p->bins) || atoms == 0)
        return;
    double *sums = p->pending + (int)(k / p->width) * p->columns, *partial = sums + MD_BIN_PARTIALS;
    md_table_add(sums + MD_BIN_WAVENUMBER, k);
    md_table_add(sums + MD_BIN_WAVES, 1);
    md_table_add(sums + MD_BIN_TOTAL, (total[0] * total[0] + total[1] * total[1]) / atoms);
    for (int a = 0; a < p->sets.count; a++)
        for (int b = a; b < p->sets.count; b++)
            md_table_add(partial++, (re[a * step] * re[b * step] + im[a * step] * im[b * step]) / atoms);
}

// For each entry. A bin without waves has its centre, and zeros.
MD_MAP_OP(scattering_table, MdScattering) {
    int bin = i / p->columns, column = i % p->columns;
    double waves = p->sums[bin * p->columns + MD_BIN_WAVES];
    if (waves == 0)
        p->table[i] = column == MD_BIN_WAVENUMBER ? (bin + 0.5) * p->width : 0;
    else
        p->table[i] = column == MD_BIN_WAVES ? waves : p->sums[i] / waves;
}

#endif

// Samples of global and per-atom values over time: fix ave/time, ave/atom, ave/correlate, vector and their likes.
#ifndef MD_KERNEL_OP_AVERAGE_H
#define MD_KERNEL_OP_AVERAGE_H

#include "kernel/op.h"
#include "kernel/operand.h"
#include "kernel/window.h"

// A table with a column for each value. Without `adds` and `means` it simply stores the sample.
typedef struct {
    MdBatch batch;
    double *sums;
    int columns;
    bool adds;
    unsigned latest; // a bit for each value of the batch that is reported as it is, not averaged
    double *means;   // on the last sample of a period
    double samples;
    MdWindow window;
} MdSample;

MD_INLINE void md_sample_row(const MdSample *p, const MdView *s, int row) {
    for (int k = 0; k < p->batch.count; k++) {
        int64_t at = (int64_t)row * p->columns + p->batch.first + k;
        double value = md_operand(&p->batch.value[k], s, row), sum = p->adds ? p->sums[at] + value : value;
        p->sums[at] = sum;
        if (p->means)
            p->means[at] =
                p->latest >> k & 1 ? value : md_window_add(&p->window, at, sum / p->samples) / p->window.periods;
    }
}

static inline void md_access_sample(MdAccess *access, const MdSample *p) {
    double *const tables[] = {p->sums, p->means, p->window.total, p->window.oldest};
    MD_READS_OPERANDS(p->batch.value, p->batch.count);
    for (int k = 0; k < 4; k++)
        if (tables[k])
            md_access_add(access, tables[k] + p->batch.first, (size_t)p->batch.count * sizeof(double), NULL, true);
}

MD_SCALAR_OP(sample_scalars, MdSample, md_access_sample(access, p)) {
    md_sample_row(p, s, 0);
}

MD_MAP_OP(sample_vectors, MdSample) {
    md_sample_row(p, s, i);
}

typedef struct {
    MdBatch batch;
    uint32_t group;
    int sums, means; // fields
    bool adds;
    double samples; // on the last sample of a period, else 0
} MdSampleAtoms;

MD_MAP_OP(sample_atoms, MdSampleAtoms) {
    for (int k = 0; k < p->batch.count; k++) {
        double *total = md_reals(s, p->sums, p->batch.first + k) + i;
        double value = md_masks(s)[i] & p->group ? md_operand_or_attribute(&p->batch.value[k], s, i) : 0;
        *total = p->adds ? *total + value : value;
        if (p->samples != 0)
            md_reals(s, p->means, p->batch.first + k)[i] = *total / p->samples;
    }
}

typedef struct {
    const double *history; // a ring of `capacity` samples, each with `values` numbers
    int capacity, values;
    const double *pairs; // for each correlation, the number of its earlier and of its later value
    int pair_count;
    int64_t origin;   // the first sample that counts
    int64_t from, to; // the samples whose products are now added, without the last
    double *sums;     // for each lag and pair
    double *table;    // when output is due: for each lag its time, its number of products, and their means
    double every, prefactor;
} MdCorrelate;

// One lag of one pair, for many samples at once, so that taking a sample needs no launch of its own.
MD_MAP_OP(correlate, MdCorrelate) {
    int lag = i / p->pair_count, pair = i % p->pair_count;
    const double *earlier = p->history + (int)p->pairs[2 * pair], *later = p->history + (int)p->pairs[2 * pair + 1];
    int64_t first = p->from > p->origin + lag ? p->from : p->origin + lag;
    int now = (int)(first % p->capacity), then = (int)((first - lag) % p->capacity);
    double total = p->from == p->origin ? 0 : p->sums[i];
    for (int64_t n = first; n < p->to; n++) {
        total += earlier[(int64_t)then * p->values] * later[(int64_t)now * p->values];
        now = now + 1 == p->capacity ? 0 : now + 1;
        then = then + 1 == p->capacity ? 0 : then + 1;
    }
    p->sums[i] = total;
    if (!p->table)
        return;
    double *row = p->table + (int64_t)lag * (p->pair_count + 2),
           products = fmax(0.0, (double)(p->to - p->origin - lag));
    row[2 + pair] = products > 0 ? p->prefactor * total / products : 0;
    if (pair == 0) {
        row[0] = lag * p->every;
        row[1] = products;
    }
}

typedef struct {
    const double *fine; // two rings, as the history of an MdCorrelate
    double *coarse;
    int capacity, values, block;
    int64_t from; // the first coarse sample to be made
} MdCoarsen;

// For each value of each new coarse sample: the mean of a block of fine ones.
MD_MAP_OP(coarsen, MdCoarsen) {
    int64_t sample = p->from + i / p->values;
    double total = 0;
    for (int64_t n = sample * p->block; n < (sample + 1) * p->block; n++)
        total += p->fine[n % p->capacity * p->values + i % p->values];
    p->coarse[sample % p->capacity * p->values + i % p->values] = total / p->block;
}

typedef struct {
    double *copies; // of a table, one after the other
    int count, size;
    double *into;
    bool adds;
} MdDrainCopies;

// For each entry. Leaves the copies empty.
MD_MAP_OP(drain_copies, MdDrainCopies) {
    double total = p->adds ? p->into[i] : 0;
    for (int64_t c = 0; c < p->count; c++)
        total += p->copies[c * p->size + i];
    for (int64_t c = 0; c < p->count; c++)
        p->copies[c * p->size + i] = 0;
    p->into[i] = total;
}

typedef struct {
    double *into;
    const double *from; // NULL for zeros
} MdCopyValues;

MD_MAP_OP(copy_values, MdCopyValues) {
    p->into[i] = p->from ? p->from[i] : 0;
}

#endif

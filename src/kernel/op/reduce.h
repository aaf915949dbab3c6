// compute reduce.
#ifndef MD_KERNEL_OP_REDUCE_H
#define MD_KERNEL_OP_REDUCE_H

#include "kernel/op/selection.h"

typedef enum { MD_REDUCE_PLAIN, MD_REDUCE_SQUARE, MD_REDUCE_ABSOLUTE } MdReduceTransform;

typedef struct {
    MdBatch batch;
    uint32_t group;
    MdRegionTest region;
    int transform;
    double sign; // 0 for a sum; for an extreme, which is a maximum of the value times this, 1 or -1
    bool mean;
    double *sums; // one for each place of a batch, then the number of atoms
    double *result;
} MdReduce;

MD_INLINE double md_reduce_term(const MdReduce *p, const MdView *s, int k, int i) {
    double value = md_operand_or_attribute(&p->batch.value[k], s, i);
    return p->transform == MD_REDUCE_SQUARE ? value * value : p->transform == MD_REDUCE_ABSOLUTE ? fabs(value) : value;
}

MD_MAP_OP(reduce_atoms, MdReduce) {
    if (!md_atom_selected(p->group, &p->region, s, i))
        return;
    for (int k = 0; k < MD_BATCH; k++)
        if (k < p->batch.count) {
            double term = md_reduce_term(p, s, k, i);
            sum[k] = p->sign != 0 ? fmax(sum[k], p->sign * term) : sum[k] + term;
        }
    sum[MD_BATCH] += 1;
}

// Without atoms LAMMPS gives 1e20 for a minimum, -1e20 for a maximum, and 0 for a largest absolute value.
MD_SCALAR_OP(reduce_result, MdReduce) {
    double atoms = p->sums[MD_BATCH], none = p->sign > 0 && p->transform == MD_REDUCE_ABSOLUTE ? 0 : -1e20;
    for (int k = 0; k < p->batch.count; k++) {
        double sum = p->sums[k];
        p->result[p->batch.first + k] = p->sign != 0           ? p->sign * fmax(sum, none)
                                        : p->mean && atoms > 0 ? sum / atoms
                                                               : sum;
    }
}

// For `replace`: the first value of the batch is wanted from the atom whose second has the extreme.
typedef struct {
    MdReduce reduce;
    const double *extreme;
    const double *minus_id; // the result of find_extreme_atom
} MdReplace;

// A maximum of minus the ID, so that the lowest ID wins a tie.
MD_MAP_OP(find_extreme_atom, MdReplace) {
    const MdReduce *reduce = &p->reduce;
    if (md_atom_selected(reduce->group, &reduce->region, s, i) && md_reduce_term(reduce, s, 1, i) == *p->extreme)
        sum[0] = fmax(sum[0], -(double)md_ids(s)[i]);
}

MD_MAP_OP(value_of_extreme_atom, MdReplace) {
    if (-(double)md_ids(s)[i] == *p->minus_id)
        sum[0] += md_operand_or_attribute(&p->reduce.batch.value[0], s, i);
}

#endif

// Formulas, and the functions of vectors and single atoms that they may call.
#ifndef MD_KERNEL_OP_FORMULA_H
#define MD_KERNEL_OP_FORMULA_H

#include "kernel/formula.h"
#include "kernel/op.h"

MD_SCALAR_OP(formula_scalar, MdProgram, MD_WRITES(p->into), MD_READS_OPERANDS(p->code, p->count)) {
    *p->into = md_program_run(p, s, 0, false, NULL);
}

MD_MAP_OP(formula_vector, MdProgram) {
    p->into[i] = md_program_run(p, s, i, false, NULL);
}

MD_ATOM_OP(formula_atoms, MdProgram, MD_READ_ALL, MD_READS_OPERANDS(p->code, p->count), MD_READS_BOX) {
    md_reals(s, p->field, 0)[a->i] = a->mask & p->group ? md_program_run(p, s, a->i, true, a) : 0;
}

typedef struct {
    MdOperand value;
    int64_t id;
} MdPickAtom;

// The value of one atom, as a sum over all.
MD_MAP_OP(pick_atom, MdPickAtom) {
    if (md_ids(s)[i] == p->id)
        sum[0] += md_operand_or_attribute(&p->value, s, i);
}

typedef enum { MD_FOLD_SUM, MD_FOLD_MIN, MD_FOLD_MAX, MD_FOLD_MEAN, MD_FOLD_TRAPEZOID, MD_FOLD_SLOPE } MdFoldKind;

typedef struct {
    MdOperand vector;
    int length, kind;
} MdFoldVector;

// A weighted sum, or a maximum: of minus the elements for a minimum. The slope is by least squares against the index.
MD_MAP_OP(fold_vector, MdFoldVector) {
    double n = p->length, element = md_operand(&p->vector, s, i);
    if (p->kind == MD_FOLD_MIN || p->kind == MD_FOLD_MAX)
        sum[0] = fmax(sum[0], p->kind == MD_FOLD_MIN ? -element : element);
    else if (p->kind == MD_FOLD_SLOPE)
        sum[0] += element * (12.0 * i - 6 * (n - 1)) / (n * (n * n - 1));
    else if (p->kind == MD_FOLD_TRAPEZOID)
        sum[0] += 0.5 * ((i > 0) + (i < p->length - 1)) * element;
    else
        sum[0] += element;
}

typedef struct {
    double *into;
    MdOperand vector;
    int length;
    bool descending;
} MdSortVector;

// Each element goes to the place given by the number of those before it.
MD_MAP_OP(sort_vector, MdSortVector) {
    double own = md_operand(&p->vector, s, i);
    int place = 0;
    for (int k = 0; k < p->length; k++) {
        double other = md_operand(&p->vector, s, k);
        place += other < own || (other == own && k < i);
    }
    p->into[p->descending ? p->length - 1 - place : place] = own;
}

typedef struct {
    bool largest;
} MdForceSize;

// The largest force component, or the sum of their squares.
MD_MAP_OP(force_size, MdForceSize) {
    double f[3];
    md_get3(s, MD_F, i, f);
    sum[0] = p->largest ? fmax(fmax(sum[0], fabs(f[0])), fmax(fabs(f[1]), fabs(f[2]))) : sum[0] + md_dot(f, f);
}

#endif

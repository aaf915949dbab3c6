// A parameter of a pair style with a variable, as fix adapt and compute fep name them: STYLE NAME I J v_name.
#ifndef MD_PAIR_PARAMETER_H
#define MD_PAIR_PARAMETER_H

#include "pair/pair.h"

typedef struct {
    char style[64], name[64];
    int number; // of the sub-style, or 0
    int first[2], last[2];
    MdValue value;
    // From md_parameter_find
    MdPairTerm *term;
    int param;
    double *original; // its values at that time, by md_pair_index; from the heap
} MdParameter;

// Appends one to a list from the heap.
MdStatus md_parameters_arg(const MdSim *sim, MdArgs *args, MdParameter **list, int *count);
void md_parameters_free(MdParameter *list, int count);
// In the present pair style. Also checks the variable.
MdStatus md_parameter_find(const MdSim *sim, MdParameter *parameter);
// To factor * original + offset. As in LAMMPS, a pair without a pair_coeff of its own is mixed anew all the same.
void md_parameter_set(const MdSim *sim, const MdParameter *parameter, double factor, double offset);
// As md_pair_plan_change, for the terms that they belong to.
MdStatus md_parameters_plan(MdSim *sim, const MdParameter *list, int count);

#endif

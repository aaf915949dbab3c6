// Variables, and formulas that are evaluated at once. To use a variable's value in a command, see expr/value.h.
// Everything that evaluates or reads a file is collective.
#ifndef MD_EXPR_VARIABLE_H
#define MD_EXPR_VARIABLE_H

#include "base/args.h"
#include "system/sim.h"

// An index variable, as -var makes. It may come before md_simulation_start if *sim is zeroed.
MdStatus md_variable_preset(MdSim *sim, const char *name, char **words, int count);
// The `next` command. If a variable has run out, it is deleted and the next `jump` is to be skipped.
MdStatus md_variable_next(MdSim *sim, MdArgs *args, bool *exhausted);
void md_variable_delete(MdSim *sim, const char *name);
// Sets a variable of style internal.
MdStatus md_variable_set(MdSim *sim, const char *name, double value);

// What ${name} stands for. Replaces *text, which is NULL or from the heap.
MdStatus md_variable_text(MdSim *sim, const char *name, char **text);
MdStatus md_formula_value(MdSim *sim, const char *formula, double *value);
// What $(...) stands for, given what is between the parentheses: a formula and perhaps :format.
MdStatus md_formula_text(MdSim *sim, const char *formula, char **text);
// The Boolean expression of `if`, after substitution.
MdStatus md_condition_value(const char *condition, bool *value);

// For `clear`: gives back device memory, and deletes the variables of style atomfile.
void md_variables_release(MdSim *sim);
// At exit, after md_simulation_stop.
void md_variables_free(MdSim *sim);

#endif

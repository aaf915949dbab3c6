// A value that a command names: a number, v_name, c_ID or f_ID with indices, a thermo keyword or an atom attribute.
// It holds names only, so it may be copied, needs no freeing, and outlives what it refers to.
// Everything that plans or gets a value is collective, and checks the value as md_value_check does.
#ifndef MD_EXPR_VALUE_H
#define MD_EXPR_VALUE_H

#include "base/args.h"
#include "expr/keyword.h"
#include "expr/source.h"
#include "kernel/formula.h"

typedef enum {
    MD_VALUE_CONSTANT = 1,
    MD_VALUE_VARIABLE = 2,
    MD_VALUE_COMPUTE = 4,
    MD_VALUE_FIX = 8,
    MD_VALUE_KEYWORD = 16,
    // id type mass q mol radius diameter x xu xs xsu ix vx fx, likewise for y and z, and properties
    MD_VALUE_ATTRIBUTE = 32,
    MD_VALUE_REFERENCE = MD_VALUE_VARIABLE | MD_VALUE_COMPUTE | MD_VALUE_FIX
} MdValueKind;

enum { MD_VALUE_TEXT = 128 };

// Attributes that the device knows only as columns.
enum {
    MD_ATTRIBUTE_CHARGE = MD_ATTRIBUTE_SCALED_UNWRAPPED + 1,
    MD_ATTRIBUTE_MOLECULE,
    MD_ATTRIBUTE_RADIUS,
    MD_ATTRIBUTE_PROPERTY
};

typedef struct {
    MdValueKind kind;         // a zeroed MdValue counts as the constant 0
    char text[MD_VALUE_TEXT]; // as written, for titles and messages
    char id[MD_VALUE_TEXT];   // of a variable, compute or fix; of a property, with its prefix
    char user[32];            // the command, for messages
    int index[2];             // from 1; 0 if absent
    double constant;
    const MdKeyword *keyword;
    MdOperand attribute;
    uint32_t group; // if set after parsing, an atom-style variable is evaluated for these atoms alone, and 0 for others
} MdValue;

// ---- Parsing (value_args.c). `kinds` is a union of MdValueKind.

bool md_attribute_find(const char *name, MdOperand *attribute);
// A *property* is a field that fix property/atom has added under its name: i_name, d_name, or with columns i2_name and
// d2_name. Integers are kept as doubles too.
bool md_is_property(const char *word);
// Whether the word has the form of one of these kinds.
bool md_value_matches(const char *word, unsigned kinds);
MdStatus md_value_parse(const char *word, unsigned kinds, const char *user, MdValue *value);
// Takes a number or v_name.
MdStatus md_value_arg(MdArgs *args, const char *what, MdValue *value);
// Takes the name of a variable that is written without its v_.
MdStatus md_variable_name_arg(MdArgs *args, MdValue *value);
// Takes words for as long as they match, expands [*], [2*], [*3] and [2*3] for values of the given shape, and appends
// to *values, which the caller frees. It does not mind finding none.
MdStatus md_values_arg(MdSim *sim, MdArgs *args, unsigned kinds, MdShape shape, MdValue **values, int *count);
// The same for at least one per-atom reference or attribute, wanted for the atoms of a group.
MdStatus md_atom_values_arg(MdSim *sim, MdArgs *args, uint32_t group, MdValue **values, int *count);
// Fails because a list has no value.
MdStatus md_values_missing(const MdArgs *args);

// ---- Shapes: MD_SCALAR, MD_VECTOR (global) or MD_PER_ATOM. So c_ID[2] is an element of a vector, a column of an
// array or a per-atom column. Numbers and equal-style variables may stand for per-atom values. MD_LOCAL is for
// computes with a row for each bond, angle or pair, which md_operand_row reads.

typedef struct {
    int length;     // of a vector; 0 for a vector-style variable, whose length only md_value_plan_vector gives
    bool extensive; // thermo_modify norm divides it by the number of atoms. Never for keywords, which do so themselves
    bool integer;
} MdValueInfo;

// Fails unless the value exists and has that shape. Plans nothing. `info` may be NULL.
MdStatus md_value_check(const MdSim *sim, const MdValue *value, MdShape shape, MdValueInfo *info);
// Whether it is an attribute, an atom-style variable, or from a compute or fix with per-atom values.
bool md_value_is_per_atom(const MdSim *sim, const MdValue *value);
// For a compute with local values, the most rows that one atom has. Otherwise 0.
int md_value_local_rows(const MdSim *sim, const MdValue *value);
// How many values a wildcard after this reference ranges over.
MdStatus md_value_wildcard_limit(MdSim *sim, const MdValue *stem, MdShape shape, int *limit);

// ---- On the device, without a stall. Pass the operand to an operation planned next, which reads it with md_operand,
// or md_operand_or_attribute if attributes were allowed. What the host knows, such as a function of time, comes back as
// MD_OPERAND_CONSTANT and plans nothing. A variable's operand holds until that variable is planned again.

MdStatus md_value_plan(MdSim *sim, const MdValue *value, MdShape shape, MdOperand *operand);
MdStatus md_value_plan_vector(MdSim *sim, const MdValue *value, MdOperand *operand, int *length);
// Whether it is an atom-style variable. An operation that needs each value once can then run the program itself.
bool md_value_is_program(const MdSim *sim, const MdValue *value);
MdStatus md_value_plan_program(MdSim *sim, const MdValue *value, MdProgram *program);
// The program of an equal-style variable in which the internal variable `bound` stands for a per-atom column.
MdStatus md_value_plan_bound(MdSim *sim, const MdValue *value, const MdValue *bound, MdOperand column,
                             MdProgram *program);
// Plans values[first] and as many of the rest as fit. Vectors must have the length *length, or set it if it is
// negative; for other shapes `length` may be NULL.
MdStatus md_values_plan(MdSim *sim, const MdValue *values, int count, int first, MdShape shape, MdBatch *batch,
                        int *length);
// Before an operation gets it: q, mol and radius become columns, if the atom style has them.
MdStatus md_attribute_resolve(const MdSim *sim, const char *user, MdOperand *attribute);
// Asks that the value's length, or its chunks, stay as they now are up to this step.
void md_value_hold(MdSim *sim, const MdValue *value, int64_t until);

// ---- On the host. These stall the device, unless the host knows the value.

MdStatus md_value_get(MdSim *sim, const MdValue *value, double *number);
// Several scalars for the price of one.
MdStatus md_values_get(MdSim *sim, const MdValue *values, int count, double *numbers);
// Allocates *numbers, one for each owned atom, in the order of md_host_atoms. Call it before md_edit_atoms.
MdStatus md_value_get_atoms(MdSim *sim, const MdValue *value, double **numbers);
// The first `count` values of a global operand.
MdStatus md_operand_read(MdSim *sim, const MdOperand *operand, int count, double *numbers);

#endif

// An input of an operation that the script chose: a constant, device values or a per-atom column (expr/value.h).
#ifndef MD_KERNEL_OPERAND_H
#define MD_KERNEL_OPERAND_H

#include "kernel/view.h"

typedef enum { MD_OPERAND_CONSTANT, MD_OPERAND_ADDRESS, MD_OPERAND_COLUMN, MD_OPERAND_ATTRIBUTE } MdOperandKind;

// Zeroed, it is the constant 0.
typedef struct {
    int16_t kind;
    int16_t field; // of doubles, or an MdAttribute
    int at;        // the column, the axis of an attribute, or the stride between values (0 for a single one)
    union {
        double constant;
        const double *address;
    };
} MdOperand;

// Some of a command's values, from number `first` on, for one operation.
enum { MD_BATCH = 8 };

typedef struct {
    int first, count;
    MdOperand value[MD_BATCH];
} MdBatch;

// The value for atom or element i; a scalar ignores i. Not for atom attributes.
MD_INLINE double md_operand(const MdOperand *operand, const MdView *s, int i) {
    if (operand->kind == MD_OPERAND_CONSTANT)
        return operand->constant;
    if (operand->kind == MD_OPERAND_ADDRESS)
        return operand->address[(int64_t)i * operand->at];
    return operand->kind == MD_OPERAND_COLUMN ? md_reals(s, operand->field, operand->at)[i] : NAN;
}

typedef enum {
    MD_ATTRIBUTE_ID,
    MD_ATTRIBUTE_TYPE,
    MD_ATTRIBUTE_MASS,
    MD_ATTRIBUTE_IN_GROUP, // `at` is the number of the group's bit
    // These have an axis.
    MD_ATTRIBUTE_POSITION,
    MD_ATTRIBUTE_VELOCITY,
    MD_ATTRIBUTE_FORCE,
    MD_ATTRIBUTE_IMAGE,
    MD_ATTRIBUTE_UNWRAPPED,
    MD_ATTRIBUTE_SCALED,
    MD_ATTRIBUTE_SCALED_UNWRAPPED
} MdAttribute;

MD_INLINE double md_derived_position(const MdView *s, int attribute, int axis, int i) {
    double x[3], derived[3];
    md_get3(s, MD_X, i, x);
    if (attribute == MD_ATTRIBUTE_UNWRAPPED)
        md_unwrap(s, i, x, derived);
    else
        md_box_fraction(s->box, x, derived);
    double value = axis == 0 ? derived[0] : axis == 1 ? derived[1] : derived[2];
    return attribute == MD_ATTRIBUTE_SCALED_UNWRAPPED ? value + md_ints(s, MD_IMAGE, axis)[i] : value;
}

// Any operand. Atom operations must not use it, for they hold positions, velocities and forces in registers.
// With the view of md_host_atoms it also gives attributes on the host.
MD_INLINE double md_operand_or_attribute(const MdOperand *operand, const MdView *s, int i) {
    if (operand->kind != MD_OPERAND_ATTRIBUTE)
        return md_operand(operand, s, i);
    switch (operand->field) {
    case MD_ATTRIBUTE_ID:
        return (double)md_ids(s)[i];
    case MD_ATTRIBUTE_TYPE:
        return md_types(s)[i];
    case MD_ATTRIBUTE_MASS:
        return s->mass[md_types(s)[i]];
    case MD_ATTRIBUTE_IN_GROUP:
        return md_masks(s)[i] >> operand->at & 1;
    case MD_ATTRIBUTE_POSITION:
        return md_reals(s, MD_X, operand->at)[i];
    case MD_ATTRIBUTE_VELOCITY:
        return md_reals(s, MD_V, operand->at)[i];
    case MD_ATTRIBUTE_FORCE:
        return md_reals(s, MD_F, operand->at)[i];
    case MD_ATTRIBUTE_IMAGE:
        return md_ints(s, MD_IMAGE, operand->at)[i];
    default:
        return md_derived_position(s, operand->field, operand->at, i);
    }
}

#endif

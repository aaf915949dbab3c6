// The arithmetic of formulas, and the stack machine that runs what the host could not work out (expr/builder.h).
#ifndef MD_KERNEL_FORMULA_H
#define MD_KERNEL_FORMULA_H

#include "kernel/operand.h"
#include "kernel/philox.h"

// An instruction is an MdOperand, which is pushed, or has one of these as its kind.
typedef enum {
    // No argument: noise for each atom, with the seed in `at` and the number of the draw in `field`
    MD_DO_UNIFORM = MD_OPERAND_ATTRIBUTE + 1,
    MD_DO_NORMAL,
    // One
    MD_DO_NEGATE,
    MD_DO_NOT,
    MD_DO_SQRT,
    MD_DO_EXP,
    MD_DO_LN,
    MD_DO_LOG,
    MD_DO_ABS,
    MD_DO_SIGN,
    MD_DO_SIN,
    MD_DO_COS,
    MD_DO_TAN,
    MD_DO_ASIN,
    MD_DO_ACOS,
    MD_DO_ATAN,
    MD_DO_CEIL,
    MD_DO_FLOOR,
    MD_DO_ROUND,
    // Two
    MD_DO_ADD,
    MD_DO_SUBTRACT,
    MD_DO_MULTIPLY,
    MD_DO_DIVIDE,
    MD_DO_MODULO,
    MD_DO_POWER,
    MD_DO_ATAN2,
    MD_DO_EQUAL,
    MD_DO_UNEQUAL,
    MD_DO_LESS,
    MD_DO_AT_MOST,
    MD_DO_GREATER,
    MD_DO_AT_LEAST,
    MD_DO_AND,
    MD_DO_OR,
    MD_DO_XOR,
    // Three
    MD_DO_CHOOSE
} MdOpcode;

typedef enum {
    MD_MATH_OK,
    MD_MATH_DIVIDE,
    MD_MATH_MODULO,
    MD_MATH_POWER,
    MD_MATH_SQRT,
    MD_MATH_LOG,
    MD_MATH_ARC,
    MD_MATH_FAULTS
} MdMathFault;

// A fault travels with the value, so that one in a branch that is not taken does no harm.
typedef struct {
    double value;
    int fault;
} MdOutcome;

MD_INLINE int md_opcode_arguments(int code) {
    return (code >= MD_DO_NEGATE) + (code >= MD_DO_ADD) + (code >= MD_DO_CHOOSE);
}

MD_OUTLINE double md_apply_unary(int code, double a) {
    switch (code) {
    case MD_DO_NEGATE:
        return -a;
    case MD_DO_NOT:
        return a == 0;
    case MD_DO_SQRT:
        return sqrt(a);
    case MD_DO_EXP:
        return exp(a);
    case MD_DO_LN:
        return log(a);
    case MD_DO_LOG:
        return log10(a);
    case MD_DO_ABS:
        return fabs(a);
    case MD_DO_SIGN:
        return a >= 0 ? 1 : -1;
    case MD_DO_SIN:
        return sin(a);
    case MD_DO_COS:
        return cos(a);
    case MD_DO_TAN:
        return tan(a);
    case MD_DO_ASIN:
        return asin(a);
    case MD_DO_ACOS:
        return acos(a);
    case MD_DO_ATAN:
        return atan(a);
    case MD_DO_CEIL:
        return ceil(a);
    case MD_DO_FLOOR:
        return floor(a);
    default: // halves round upwards
        return a - floor(a) >= 0.5 ? ceil(a) : floor(a);
    }
}

MD_OUTLINE double md_apply_binary(int code, double a, double b) {
    switch (code) {
    case MD_DO_ADD:
        return a + b;
    case MD_DO_SUBTRACT:
        return a - b;
    case MD_DO_MULTIPLY:
        return a * b;
    case MD_DO_DIVIDE:
        return a / b;
    case MD_DO_MODULO:
        return fmod(a, b);
    case MD_DO_POWER:
        return b == 2 ? a * a : pow(a, b);
    case MD_DO_ATAN2:
        return atan2(a, b);
    case MD_DO_EQUAL:
        return a == b;
    case MD_DO_UNEQUAL:
        return a != b;
    case MD_DO_LESS:
        return a < b;
    case MD_DO_AT_MOST:
        return a <= b;
    case MD_DO_GREATER:
        return a > b;
    case MD_DO_AT_LEAST:
        return a >= b;
    case MD_DO_AND:
        return a != 0 && b != 0;
    case MD_DO_OR:
        return a != 0 || b != 0;
    default:
        return (a != 0) != (b != 0);
    }
}

MD_INLINE int md_math_fault(int code, double a, double b) {
    switch (code) {
    case MD_DO_DIVIDE:
        return b == 0 ? MD_MATH_DIVIDE : MD_MATH_OK;
    case MD_DO_MODULO:
        return b == 0 ? MD_MATH_MODULO : MD_MATH_OK;
    case MD_DO_POWER:
        return a == 0 && b < 0 ? MD_MATH_POWER : MD_MATH_OK;
    case MD_DO_SQRT:
        return a < 0 ? MD_MATH_SQRT : MD_MATH_OK;
    case MD_DO_LN:
    case MD_DO_LOG:
        return a <= 0 ? MD_MATH_LOG : MD_MATH_OK;
    case MD_DO_ASIN:
    case MD_DO_ACOS:
        return fabs(a) > 1 ? MD_MATH_ARC : MD_MATH_OK;
    default:
        return MD_MATH_OK;
    }
}

// An opcode with at least one argument.
MD_INLINE MdOutcome md_apply(int code, const MdOutcome *argument) {
    MdOutcome a = argument[0];
    if (a.fault)
        return a;
    if (code == MD_DO_CHOOSE)
        return a.value != 0 ? argument[1] : argument[2];
    bool unary = code < MD_DO_ADD;
    bool decided = (code == MD_DO_AND && a.value == 0) || (code == MD_DO_OR && a.value != 0);
    MdOutcome b = unary || decided ? a : argument[1], result;
    result.fault = b.fault ? b.fault : md_math_fault(code, a.value, b.value);
    result.value = unary ? md_apply_unary(code, a.value) : md_apply_binary(code, a.value, b.value);
    return result;
}

enum { MD_PROGRAM_LENGTH = 58, MD_PROGRAM_DEPTH = 12, MD_FAULT_TEXT = 160 };

typedef struct {
    double *into;         // for a scalar or a vector
    int field;            // for per-atom values
    uint32_t group;       // other atoms get 0
    int64_t step;         // for noise
    const char *messages; // on the host: MD_FAULT_TEXT bytes for each MdMathFault
    int count;
    MdOperand code[MD_PROGRAM_LENGTH];
} MdProgram;

MD_OUTLINE double md_program_noise(int kind, uint32_t seed, int64_t step, int64_t id, uint32_t draw) {
    double uniform[4];
    md_philox_uniform(seed, step, id, draw, uniform);
    return kind == MD_DO_UNIFORM ? uniform[0] : md_normal_from(uniform[0], uniform[1]);
}

MD_INLINE double md_program_input(const MdProgram *program, const MdOperand *input, const MdView *s, int i,
                                  const MdAtom *a) {
    if (input->kind < MD_DO_UNIFORM)
        return md_atom_operand(input, s, i, a);
    return md_program_noise(input->kind, (uint32_t)input->at, program->step, md_ids(s)[i], (uint32_t)input->field);
}

MD_INLINE bool md_is_arithmetic(int code) {
    return code >= MD_DO_ADD && code <= MD_DO_DIVIDE;
}

// As md_apply, but short.
MD_INLINE MdOutcome md_arithmetic(int code, MdOutcome a, MdOutcome b) {
    a.fault = a.fault                                ? a.fault
              : b.fault                              ? b.fault
              : code == MD_DO_DIVIDE && b.value == 0 ? MD_MATH_DIVIDE
                                                     : MD_MATH_OK;
    if (code == MD_DO_DIVIDE)
        a.value /= b.value;
    else
        a.value = code == MD_DO_MULTIPLY ? a.value * b.value : a.value + (code == MD_DO_ADD ? b.value : -b.value);
    return a;
}

// `a` is as for md_atom_operand. The top of the stack stays in registers, and an input that enters a sum, a product or
// a quotient at once never reaches the stack.
MD_INLINE double md_program_run(const MdProgram *program, const MdView *s, int i, bool per_atom, const MdAtom *a) {
    MdOutcome below[MD_PROGRAM_DEPTH + 1], top = {0, MD_MATH_OK};
    for (int k = 0, depth = 0, count = program->count; k < count; k++) {
        const MdOperand instruction = program->code[k];
        int code = instruction.kind, next = k + 1 < count ? program->code[k + 1].kind : 0;
        if (code < MD_DO_NEGATE) {
            MdOutcome input = {instruction.constant, MD_MATH_OK};
            if (code != MD_OPERAND_CONSTANT)
                input.value =
                    per_atom ? md_program_input(program, &instruction, s, i, a) : md_operand(&instruction, s, i);
            below[depth] = top;
            top = md_is_arithmetic(next) ? md_arithmetic(next, top, input) : input;
            k += md_is_arithmetic(next);
            depth += !md_is_arithmetic(next);
        } else if (md_is_arithmetic(code)) {
            top = md_arithmetic(code, below[--depth], top);
        } else {
            MdOutcome argument[3] = {top, top, top};
            if (code == MD_DO_CHOOSE)
                argument[1] = below[--depth];
            if (code >= MD_DO_ADD)
                argument[0] = below[--depth];
            top = md_apply(code, argument);
        }
    }
    if (top.fault)
        md_fault(s, program->messages + top.fault * MD_FAULT_TEXT, per_atom ? md_ids(s)[i] : 0);
    return top.value;
}

#endif

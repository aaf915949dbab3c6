#include "expr/builder.h"

#include "base/memory.h"
#include "expr/value.h"
#include "kernel/op/formula.h"

#include <stdio.h>
#include <string.h>

void md_storage_name(MdStorage *storage, const char *kind, const char *name) {
    static const char *const faults[MD_MATH_FAULTS] = {
        [MD_MATH_OK] = "",
        [MD_MATH_DIVIDE] = ": division by zero",
        [MD_MATH_MODULO] = ": modulo by zero",
        [MD_MATH_POWER] = ": zero to a negative power",
        [MD_MATH_SQRT] = ": square root of a negative number",
        [MD_MATH_LOG] = ": logarithm of zero or a negative number",
        [MD_MATH_ARC] = ": asin or acos of a number outside -1 to 1",
    };
    for (int k = 0; k < MD_MATH_FAULTS; k++)
        snprintf(storage->messages[k], MD_FAULT_TEXT, "%s '%.80s'%s", kind, name, faults[k]);
}

void md_storage_release(MdSim *sim, MdStorage *storage) {
    for (int k = 0; k < storage->block_count; k++)
        if (storage->blocks[k].values)
            md_globals_free(sim, storage->blocks[k].values, (size_t)storage->blocks[k].count);
    md_owned_fields_remove(sim, &storage->fields);
    free(storage->blocks);
    storage->blocks = NULL;
    storage->block_count = 0;
}

MdStatus md_builder_values(MdBuilder *builder, int count, double **values) {
    MdStorage *storage = builder->storage;
    if (builder->blocks_used == storage->block_count) {
        MD_TRY(MD_RESIZE(storage->blocks, storage->block_count + 1));
        storage->blocks[storage->block_count++] = (struct MdStoredBlock){0};
    }
    struct MdStoredBlock *block = &storage->blocks[builder->blocks_used++];
    if (block->values && block->count < count) {
        MD_TRY(md_plan_sync(builder->sim));
        md_globals_free(builder->sim, block->values, (size_t)block->count);
        block->values = NULL;
        count *= 2; // a vector that grows with the run must not stall it every time
    }
    if (!block->values) {
        block->count = md_max(count, 1);
        MD_TRY(md_globals_new(builder->sim, (size_t)block->count, &block->values));
    }
    *values = block->values;
    return MD_OK;
}

MdStatus md_builder_field(MdBuilder *builder, int *field) {
    MdStorage *storage = builder->storage;
    if (builder->fields_used == storage->fields.count)
        MD_TRY(md_owned_field_add(builder->sim, &storage->fields, storage->messages[0], 1, MD_FIELD_SCRATCH, field));
    *field = storage->fields.field[builder->fields_used++];
    return MD_OK;
}

static void set_term(MdTerm *term, MdOperand operand) {
    term->fault = MD_MATH_OK;
    term->depth = term->count = 1;
    term->code[0] = operand;
}

MdStatus md_push(MdBuilder *builder, MdOperand operand, MdShape shape, int length) {
    if (builder->count == builder->capacity) {
        MD_TRY(MD_RESIZE(builder->terms, 2 * builder->capacity + 4));
        builder->capacity = 2 * builder->capacity + 4;
    }
    MdTerm *term = &builder->terms[builder->count++];
    term->shape = shape;
    term->length = length;
    set_term(term, operand);
    return MD_OK;
}

MdStatus md_push_constant(MdBuilder *builder, double value) {
    return md_push(builder, (MdOperand){MD_OPERAND_CONSTANT, .constant = value}, MD_SCALAR, 0);
}

MdStatus md_push_address(MdBuilder *builder, const double *address) {
    return md_push(builder, (MdOperand){MD_OPERAND_ADDRESS, .address = address}, MD_SCALAR, 0);
}

MdStatus md_push_copy(MdBuilder *builder, int below) {
    MD_TRY(md_push_constant(builder, 0));
    *md_top(builder) = md_top(builder)[-1 - below];
    return MD_OK;
}

static bool is_constant(const MdTerm *term) {
    return term->count == 1 && term->code[0].kind == MD_OPERAND_CONSTANT;
}

static MdStatus check_fault(const MdBuilder *builder, const MdTerm *term) {
    return term->fault ? md_fail("%s", builder->storage->messages[term->fault]) : MD_OK;
}

static MdProgram program_of(const MdBuilder *builder, const MdTerm *term) {
    MdProgram program = {.group = builder->group,
                         .step = builder->sim->step,
                         .messages = builder->storage->messages[0],
                         .count = term->count};
    memcpy(program.code, term->code, (size_t)term->count * sizeof(MdOperand));
    return program;
}

// Plans the term's program, and leaves the term as an operand for its result.
static MdStatus plan_term(MdBuilder *builder, MdTerm *term) {
    if (term->count == 1 && term->code[0].kind <= MD_OPERAND_COLUMN)
        return check_fault(builder, term);
    MdSim *sim = builder->sim;
    MdProgram program = program_of(builder, term);
    // Without the unused instructions, several programs fit into one pass.
    size_t bytes = offsetof(MdProgram, code) + (size_t)term->count * sizeof(MdOperand);
    if (term->shape == MD_PER_ATOM) {
        MD_TRY(md_builder_field(builder, &program.field));
        set_term(term, (MdOperand){MD_OPERAND_COLUMN, (int16_t)program.field});
        return md_plan_atom_op(sim, md_op_id_formula_atoms, &program, bytes, MD_GROUP_ALL, MD_USES_formula_atoms,
                               MD_NO_SUM);
    }
    MD_TRY(md_builder_values(builder, term->length, &program.into));
    set_term(term, (MdOperand){MD_OPERAND_ADDRESS, .at = term->shape == MD_VECTOR, .address = program.into});
    if (term->shape == MD_VECTOR)
        return md_plan_map(sim, formula_vector, term->length, 0, &program, MD_NO_SUM);
    return md_plan_scalar_op(sim, md_op_id_formula_scalar, &program, bytes);
}

// Plans the longest of the arguments until they fit into one program with their opcode.
static MdStatus make_room(MdBuilder *builder, MdTerm *arguments, int count) {
    for (;;) {
        int length = 1, depth = 0, longest = 0;
        for (int k = 0; k < count; k++) {
            length += arguments[k].count;
            depth = md_max(depth, k + arguments[k].depth);
            longest = arguments[k].count > arguments[longest].count ? k : longest;
        }
        if (length <= MD_PROGRAM_LENGTH && depth <= MD_PROGRAM_DEPTH)
            return MD_OK;
        MD_TRY(plan_term(builder, &arguments[longest]));
    }
}

static MdStatus append_term(const MdBuilder *builder, MdTerm *term, const MdTerm *next, int position) {
    if (term->shape == MD_SCALAR) {
        term->shape = next->shape;
        term->length = next->length;
    } else if (next->shape != MD_SCALAR && next->shape != term->shape) {
        return md_builder_fail(builder, "a global vector cannot be combined with per-atom values");
    } else if (next->shape == MD_VECTOR && next->length != term->length) {
        return md_builder_fail(builder, "vectors of lengths %d and %d cannot be combined", term->length, next->length);
    }
    memcpy(term->code + term->count, next->code, (size_t)next->count * sizeof(MdOperand));
    term->count += next->count;
    term->depth = md_max(term->depth, position + next->depth);
    return MD_OK;
}

// Whether the host knows the result, which then replaces the first argument.
static bool fold(MdTerm *arguments, int count, MdOpcode code) {
    MdOutcome known[3] = {{0}};
    for (int k = 0; k < count; k++) {
        if (!is_constant(&arguments[k]))
            return false;
        known[k] = (MdOutcome){arguments[k].code[0].constant, arguments[k].fault};
    }
    MdOutcome result = md_apply(code, known);
    arguments->code[0].constant = result.value;
    arguments->fault = result.fault;
    return true;
}

MdStatus md_push_result(MdBuilder *builder, MdOpcode code) {
    int count = md_opcode_arguments(code);
    builder->count -= count - 1;
    MdTerm *arguments = md_top(builder);
    if (fold(arguments, count, code))
        return MD_OK;
    for (int k = 0; k < count; k++)
        MD_TRY(check_fault(builder, &arguments[k]));
    MD_TRY(make_room(builder, arguments, count));
    for (int k = 1; k < count; k++)
        MD_TRY(append_term(builder, arguments, &arguments[k], k));
    arguments->code[arguments->count++] = (MdOperand){(int16_t)code};
    return MD_OK;
}

MdStatus md_push_result_with(MdBuilder *builder, MdOpcode code, double constant) {
    if (constant == 1 && (code == MD_DO_MULTIPLY || code == MD_DO_DIVIDE))
        return MD_OK;
    MD_TRY(md_push_constant(builder, constant));
    return md_push_result(builder, code);
}

MdStatus md_pop(MdBuilder *builder, MdShape shape, MdOperand *operand, int *length) {
    static const char *const names[MD_SHAPES] = {
        [MD_SCALAR] = "a single number", [MD_VECTOR] = "a vector", [MD_PER_ATOM] = "a value for each atom"};
    MdTerm *term = &builder->terms[--builder->count];
    if (term->shape != shape && (term->shape != MD_SCALAR || shape == MD_VECTOR))
        return md_builder_fail(builder, "it has %s where %s is needed", names[term->shape], names[shape]);
    MD_TRY(plan_term(builder, term));
    *operand = term->code[0];
    if (length)
        *length = term->length;
    return MD_OK;
}

MdStatus md_pop_program(MdBuilder *builder, MdProgram *program) {
    const MdTerm *term = &builder->terms[--builder->count];
    *program = program_of(builder, term);
    return check_fault(builder, term);
}

MdStatus md_pop_number(MdBuilder *builder, double *number) {
    MdOperand operand;
    MD_TRY(md_pop(builder, MD_SCALAR, &operand, NULL));
    return md_operand_read(builder->sim, &operand, 1, number);
}

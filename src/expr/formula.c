// Runs a formula's bytecode on a builder.
#include "expr/formula.h"

#include "expr/table.h"
#include "expr/value.h"
#include "kernel/op/formula.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

MdStatus md_pop_integer(MdBuilder *builder, const char *what, int64_t least, int64_t most, int64_t *value) {
    double number = 0;
    MD_TRY(md_pop_number(builder, &number));
    if (!(number >= (double)least && trunc(number) <= (double)most))
        return md_builder_fail(builder, "%s must be from %" PRId64 " to %" PRId64 ", not %.15g", what, least, most,
                               number);
    *value = (int64_t)number;
    return MD_OK;
}

static MdStatus pop_index(MdBuilder *builder, int *index) {
    int64_t wide = 0;
    MD_TRY(md_pop_integer(builder, "an index", 1, INT32_MAX, &wide));
    *index = (int)wide;
    return MD_OK;
}

static MdStatus pop_atom_id(MdBuilder *builder, int64_t *id) {
    MdSim *sim = builder->sim;
    MD_TRY(md_pop_integer(builder, "an atom ID", 1, 1LL << 53, id));
    if (*id <= sim->atom_count)
        return MD_OK;
    int64_t largest = 0;
    MD_TRY(md_host_atoms(sim));
    MD_TRY(md_atoms_largest_id(sim, &largest));
    return *id <= largest ? MD_OK : md_builder_fail(builder, "there is no atom with the ID %" PRId64, *id);
}

static MdStatus push_of_atom(MdBuilder *builder, MdOperand value, int64_t id) {
    double *result = NULL;
    MD_TRY(md_builder_values(builder, 1, &result));
    MD_TRY(md_plan_map(builder->sim, pick_atom, MD_OWNED, 0, (&(MdPickAtom){value, id}), MD_SUM(result, 1)));
    return md_push_address(builder, result);
}

static MdStatus push_attribute(MdBuilder *builder, const MdToken *word) {
    int64_t id = 0;
    MdOperand attribute = word->operand;
    MD_TRY(md_sim_needs_box(builder->sim, builder->storage->messages[0]));
    MD_TRY(md_attribute_resolve(builder->sim, builder->storage->messages[0], &attribute));
    if (!word->arguments)
        return md_push(builder, attribute, MD_PER_ATOM, 0);
    MD_TRY(pop_atom_id(builder, &id));
    return push_of_atom(builder, attribute, id);
}

// An index before that of the column is an atom's ID.
static MdStatus push_property(MdBuilder *builder, const MdToken *word) {
    MdValue value;
    MdOperand column;
    int64_t id = 0;
    bool has_column = word->name[0][1] == '2' && word->arguments;
    if (word->arguments - has_column > 1)
        return md_builder_fail(builder, "%s has too many indices", word->name[0]);
    MD_TRY(md_value_parse(word->name[0], MD_VALUE_ATTRIBUTE, builder->storage->messages[0], &value));
    if (has_column)
        MD_TRY(pop_index(builder, &value.index[0]));
    MD_TRY(md_sim_needs_box(builder->sim, builder->storage->messages[0]));
    MD_TRY(md_value_plan(builder->sim, &value, MD_PER_ATOM, &column));
    if (word->arguments == has_column)
        return md_push(builder, column, MD_PER_ATOM, 0);
    MD_TRY(pop_atom_id(builder, &id));
    return push_of_atom(builder, column, id);
}

static MdStatus push_variable(MdBuilder *builder, const MdToken *word) {
    MdVariable *variable = NULL;
    MdOperand operand;
    MD_TRY(md_variable_need(builder->sim, word->name[0] + 2, builder->storage->messages[0], &variable));
    if (!word->arguments)
        return md_push_variable(builder, variable);
    if (word->arguments > 1 || md_variable_shape(variable) == MD_SCALAR)
        return md_builder_fail(builder, "%s has too many indices", word->name[0]);
    if (md_variable_shape(variable) == MD_VECTOR) {
        int index = 0;
        MD_TRY(pop_index(builder, &index));
        MD_TRY(md_variable_plan_element(builder->sim, variable, index, &operand));
        return md_push(builder, operand, MD_SCALAR, 0);
    }
    int64_t id = 0;
    MD_TRY(pop_atom_id(builder, &id));
    MD_TRY(md_variable_plan(builder->sim, variable, MD_GROUP_ALL, &operand, NULL));
    return push_of_atom(builder, operand, id);
}

// The shape of the context, if the source has such values with that many indices, else a scalar.
static MdShape choose_shape(const MdSource *source, MdShape context, int indices) {
    if (context == MD_PER_ATOM && source->field >= 0 && indices == (source->atom_columns > 0))
        return MD_PER_ATOM;
    if (context == MD_VECTOR && (indices == 0 ? source->vector != NULL : indices == 1 && source->array))
        return MD_VECTOR;
    return MD_SCALAR;
}

// c_ID and f_ID. With C_ and F_, the first index is an atom's ID.
static MdStatus push_source(MdBuilder *builder, const MdToken *word) {
    const char *name = word->name[0];
    bool of_atom = isupper((unsigned char)name[0]);
    int64_t id = 0;
    int length = 0;
    MdValue value = {tolower(name[0]) == 'c' ? MD_VALUE_COMPUTE : MD_VALUE_FIX};
    MdSource *source = NULL;
    MdOperand operand;
    if (of_atom && !word->arguments)
        return md_builder_fail(builder, "%s needs an atom's ID in brackets", name);
    for (int k = word->arguments - of_atom - 1; k >= 0; k--)
        MD_TRY(pop_index(builder, &value.index[k]));
    if (of_atom)
        MD_TRY(pop_atom_id(builder, &id));
    snprintf(value.text, sizeof value.text, "%s", name);
    snprintf(value.id, sizeof value.id, "%s", name + 2);
    snprintf(value.user, sizeof value.user, "%.*s", (int)sizeof value.user - 1, builder->storage->messages[0]);
    MD_TRY(md_source_need(builder->sim, (char)tolower(name[0]), name + 2, value.user, &source));
    MdShape shape = of_atom ? MD_PER_ATOM : choose_shape(source, word->context, word->arguments);
    if (shape == MD_VECTOR)
        MD_TRY(md_value_plan_vector(builder->sim, &value, &operand, &length));
    else
        MD_TRY(md_value_plan(builder->sim, &value, shape, &operand));
    return of_atom ? push_of_atom(builder, operand, id) : md_push(builder, operand, shape, length);
}

static MdStatus push_word(MdBuilder *builder, const MdToken *word) {
    switch (word->kind) {
    case MD_TOKEN_CONSTANT:
        return md_push_constant(builder, word->operand.constant);
    case MD_TOKEN_OPCODE:
        return md_push_result(builder, word->opcode);
    case MD_TOKEN_KEYWORD:
        return md_push_keyword(builder, word->keyword);
    case MD_TOKEN_ATTRIBUTE:
        return push_attribute(builder, word);
    case MD_TOKEN_REFERENCE:
        if (md_is_property(word->name[0]))
            return push_property(builder, word);
        return word->name[0][0] == 'v' ? push_variable(builder, word) : push_source(builder, word);
    default:
        return word->function->push(builder, word);
    }
}

MdStatus md_push_formula(MdBuilder *builder, const MdFormula *formula) {
    for (int k = 0; k < formula->count; k++)
        MD_TRY(push_word(builder, &formula->tokens[k]));
    return MD_OK;
}

// The values of variables, as terms, operands and text.
#include "base/format.h"
#include "base/memory.h"
#include "expr/table.h"
#include "expr/value.h"
#include "expr/variable.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static MdStatus push_text(MdBuilder *builder, const MdVariable *variable) {
    MD_SCOPED char *text = NULL;
    double number = 0;
    MD_TRY(md_variable_text(builder->sim, variable->name, &text));
    if (!md_parse_real(text + strspn(text, " "), &number))
        return md_fail("Variable '%s' is '%s', where a number is needed", variable->name, text);
    return md_push_constant(builder, number);
}

// The list lies in the variable's first block, and is sent when that is made.
static MdStatus push_list(MdBuilder *builder, MdVariable *variable) {
    MD_BUILDER(own, builder->sim, &variable->storage);
    bool sent = variable->storage.block_count > 0;
    double *values = NULL;
    MD_TRY(md_builder_values(&own, variable->element_count, &values));
    if (!sent)
        MD_TRY(md_plan_write(own.sim, values, variable->elements, (size_t)variable->element_count * sizeof(double)));
    return md_push(builder, (MdOperand){MD_OPERAND_ADDRESS, .at = 1, .address = values}, MD_VECTOR,
                   variable->element_count);
}

MdStatus md_variable_compile(const MdSim *sim, MdVariable *variable, int depth) {
    MdFormula *formula = &variable->formula;
    if (variable->style < MD_STYLE_EQUAL || variable->elements || formula->count)
        return MD_OK;
    if (md_formula_compile(variable->words[0], md_variable_shape(variable), variable->storage.messages[0], formula) !=
        MD_OK) {
        md_formula_free(formula);
        return MD_ERROR;
    }
    for (int k = 0; k < formula->count && depth > 0; k++) {
        const MdToken *word = &formula->tokens[k];
        MdVariable *other = word->kind == MD_TOKEN_REFERENCE && word->name[0][0] == 'v'
                                ? md_variable_find(sim, word->name[0] + 2)
                                : NULL;
        if (other)
            MD_TRY(md_variable_compile(sim, other, depth - 1));
    }
    return MD_OK;
}

static MdStatus push_own_formula(MdBuilder *builder, MdVariable *variable) {
    const char *owner = variable->storage.messages[0];
    MdShape shape = md_variable_shape(variable);
    MD_TRY(md_variable_compile(builder->sim, variable, 0));
    MD_TRY(md_push_formula(builder, &variable->formula));
    MdShape found = md_top(builder)->shape;
    if (found != MD_SCALAR && found != shape && !(builder->bound && found == MD_PER_ATOM))
        return md_fail("%s: its formula gives %s, which needs the style %s", owner,
                       found == MD_VECTOR ? "a vector" : "a value for each atom",
                       found == MD_VECTOR ? "vector" : "atom");
    return MD_OK;
}

static MdStatus enter(MdSim *sim, MdVariable *variable) {
    if (variable->busy)
        return md_fail("Variable '%s' refers to itself: the definition is circular", variable->name);
    if (sim->variables->nesting == MD_MAX_NESTING)
        return md_fail("Variable '%s': variables are nested more than %d deep", variable->name, MD_MAX_NESTING);
    variable->busy = true;
    sim->variables->nesting++;
    return MD_OK;
}

static MdStatus leave(MdSim *sim, MdVariable *variable, MdStatus status) {
    variable->busy = false;
    sim->variables->nesting--;
    return status;
}

MdStatus md_push_variable(MdBuilder *builder, MdVariable *variable) {
    if (variable == builder->bound)
        return md_push(builder, builder->binding, MD_PER_ATOM, 0);
    if (variable->file)
        return md_push(builder, (MdOperand){MD_OPERAND_COLUMN, (int16_t)variable->file->field}, MD_PER_ATOM, 0);
    if (variable->style < MD_STYLE_TIMER)
        return push_text(builder, variable);
    if (variable->style < MD_STYLE_EQUAL)
        return md_push_constant(builder, variable->number);
    if (variable->elements)
        return push_list(builder, variable);
    MD_TRY(enter(builder->sim, variable));
    return leave(builder->sim, variable, push_own_formula(builder, variable));
}

MdStatus md_variable_plan(MdSim *sim, MdVariable *variable, uint32_t group, MdOperand *operand, int *length) {
    MD_BUILDER(builder, sim, &variable->storage);
    builder.group = group;
    MD_TRY(md_push_variable(&builder, variable));
    return md_pop(&builder, md_variable_shape(variable), operand, length);
}

MdStatus md_variable_plan_element(MdSim *sim, MdVariable *variable, int index, MdOperand *operand) {
    int length = variable->element_count;
    if (!variable->elements)
        MD_TRY(md_variable_plan(sim, variable, MD_GROUP_ALL, operand, &length));
    if (index > length)
        return md_fail("Variable '%s' has %d elements, so none with the index %d", variable->name, length, index);
    if (variable->elements)
        *operand = (MdOperand){MD_OPERAND_CONSTANT, .constant = variable->elements[index - 1]};
    else
        *operand = (MdOperand){MD_OPERAND_ADDRESS, .address = operand->address + (int64_t)(index - 1) * operand->at};
    return MD_OK;
}

static MdStatus get_number(MdSim *sim, MdVariable *variable, double *number) {
    MD_BUILDER(builder, sim, &variable->storage);
    MD_TRY(md_push_variable(&builder, variable));
    return md_pop_number(&builder, number);
}

static MdStatus formatted_text(MdSim *sim, const MdVariable *variable, char **text) {
    MdVariable *other = NULL;
    double number = 0;
    MD_TRY(md_variable_need(sim, variable->words[0], variable->storage.messages[0], &other));
    MD_TRY(get_number(sim, other, &number));
    return md_text_set(text, variable->words[1], number);
}

static MdStatus vector_text(MdSim *sim, MdVariable *variable, char **text) {
    MD_SCOPED double *numbers = NULL;
    MdOperand operand;
    int length = 0;
    MD_TRY(md_variable_plan(sim, variable, MD_GROUP_ALL, &operand, &length));
    MD_TRY(MD_NEW(numbers, length));
    MD_TRY(md_operand_read(sim, &operand, length, numbers));
    MD_TRY(MD_RESIZE(*text, (size_t)length * MD_EXACT_TEXT + sizeof "[]"));
    char *end = stpcpy(*text, "[");
    for (int k = 0; k < length; k++)
        end += sprintf(end, k ? ",%s" : "%s", md_format_exact((char[MD_EXACT_TEXT]){0}, numbers[k]));
    strcpy(end, "]");
    return MD_OK;
}

MdStatus md_variable_text(MdSim *sim, const char *name, char **text) {
    MdVariable *variable = md_variable_find(sim, name);
    double number = 0;
    if (!variable)
        return md_fail("Variable '%s' is not defined", name);
    switch (variable->style) {
    case MD_STYLE_LOOP:
    case MD_STYLE_ULOOP:
        return md_text_set(text, "%0*" PRId64, variable->pad, variable->position);
    case MD_STYLE_GETENV:
        return md_text_set(text, "%s", getenv(variable->words[0]) ? getenv(variable->words[0]) : "");
    case MD_STYLE_FORMAT:
        MD_TRY(enter(sim, variable));
        return leave(sim, variable, formatted_text(sim, variable, text));
    case MD_STYLE_TIMER:
    case MD_STYLE_INTERNAL:
    case MD_STYLE_EQUAL:
        MD_TRY(get_number(sim, variable, &number));
        return md_text_set(text, "%.15g", number);
    case MD_STYLE_VECTOR:
        return vector_text(sim, variable, text);
    case MD_STYLE_ATOM:
    case MD_STYLE_ATOMFILE:
        return md_fail("Variable '%s' has a value for each atom, so it cannot be put into text", name);
    default:
        return md_text_set(text, "%s", variable->words[variable->position]);
    }
}

MdStatus md_formula_value(MdSim *sim, const char *formula, double *value) {
    MD_TRY(md_variables_start(sim));
    char *words[] = {(char *)formula};
    MdVariable nameless = {.name = words[0], .style = MD_STYLE_EQUAL, .words = words};
    md_storage_name(&nameless.storage, "Formula", formula);
    MdStatus status = get_number(sim, &nameless, value);
    // A branch that was not needed for the result may have left work in the queue. So may a formula that has failed,
    // after which a dry pass goes on.
    bool queued = nameless.storage.block_count || nameless.storage.fields.count;
    if (queued && (status == MD_OK || sim->dry) && md_plan_sync(sim) != MD_OK)
        status = MD_ERROR;
    md_formula_free(&nameless.formula);
    md_storage_release(sim, &nameless.storage);
    return status;
}

MdStatus md_formula_text(MdSim *sim, const char *formula, char **text) {
    MD_SCOPED char *bare = NULL, *format = NULL;
    const char *colon = strstr(formula, ":%");
    double number = 0;
    MD_TRY(md_text_set(&bare, "%.*s", (int)(colon ? (size_t)(colon - formula) : strlen(formula)), formula));
    MD_TRY(md_formula_value(sim, bare, &number));
    MD_TRY(md_format_set(&format, colon ? colon + 1 : "%.20g", false, "$(...)"));
    return md_text_set(text, format, number);
}

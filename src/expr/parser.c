// Compiles a formula by recursive descent. As in LAMMPS, all binary operators group from the left, and a leading minus
// binds more tightly than a power. In the dialect of the lepton styles a power groups from the right and binds most
// tightly, all operators are arithmetic, and each name that is no function is a reference.
#include "base/memory.h"
#include "expr/formula.h"
#include "expr/value.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    const char *at, *owner;
    MdFormula *formula;
    int capacity, nesting;
    MdShape context;
    const MdFunction *lepton; // the functions of that dialect, or NULL
} Parser;

enum { POWER = 7, TIGHTEST }; // precedences

int md_match_operator(const char *text, MdOpcode *opcode, int *precedence) {
    static const struct {
        const char *symbol;
        MdOpcode opcode;
        int precedence;
    } operators[] = {
        {"||", MD_DO_OR, 1},      {"|^", MD_DO_XOR, 1},     {"&&", MD_DO_AND, 2},      {"==", MD_DO_EQUAL, 3},
        {"!=", MD_DO_UNEQUAL, 3}, {"<=", MD_DO_AT_MOST, 4}, {">=", MD_DO_AT_LEAST, 4}, {"<", MD_DO_LESS, 4},
        {">", MD_DO_GREATER, 4},  {"+", MD_DO_ADD, 5},      {"-", MD_DO_SUBTRACT, 5},  {"*", MD_DO_MULTIPLY, 6},
        {"/", MD_DO_DIVIDE, 6},   {"%", MD_DO_MODULO, 6},   {"^", MD_DO_POWER, POWER},
    };
    for (int k = 0; k < MD_COUNT(operators); k++) {
        size_t length = strlen(operators[k].symbol);
        if (strncmp(text, operators[k].symbol, length) == 0) {
            *opcode = operators[k].opcode;
            *precedence = operators[k].precedence;
            return (int)length;
        }
    }
    return 0;
}

static char peek(Parser *parser) {
    while (isspace((unsigned char)*parser->at))
        parser->at++;
    return *parser->at;
}

static bool take(Parser *parser, char symbol) {
    bool found = peek(parser) == symbol;
    parser->at += found;
    return found;
}

static MdStatus expected(Parser *parser, const char *what) {
    if (!peek(parser))
        return md_fail("%s: the formula ends where %s is expected", parser->owner, what);
    return md_fail("%s: %s is expected at '%.40s'", parser->owner, what, parser->at);
}

static MdStatus emit(Parser *parser, MdToken word) {
    MdFormula *formula = parser->formula;
    if (formula->count == parser->capacity) {
        MD_TRY(MD_RESIZE(formula->tokens, 2 * parser->capacity + 8));
        parser->capacity = 2 * parser->capacity + 8;
    }
    word.context = parser->context;
    formula->tokens[formula->count++] = word;
    return MD_OK;
}

static MdToken *last_word(const Parser *parser) {
    return &parser->formula->tokens[parser->formula->count - 1];
}

static MdStatus parse_from(Parser *parser, int least_precedence);

static MdStatus parse_in(Parser *parser, MdShape context) {
    MdShape outer = parser->context;
    parser->context = context;
    MD_TRY(parse_from(parser, 0));
    parser->context = outer;
    return MD_OK;
}

static MdStatus parse_indices(Parser *parser, int most, int *count) {
    for (*count = 0; *count < most && take(parser, '['); ++*count) {
        MD_TRY(parse_in(parser, MD_SCALAR));
        if (!take(parser, ']'))
            return expected(parser, "']'");
    }
    return MD_OK;
}

static const MdFunction *find_function(const Parser *parser, const char *name) {
    const MdFunction *tables[] = {md_math_functions, md_schedule_functions, md_group_functions, md_special_functions};
    tables[0] = parser->lepton ? parser->lepton : tables[0];
    for (int k = 0; k < (parser->lepton ? 1 : MD_COUNT(tables)); k++)
        for (const MdFunction *function = tables[k]; function->name; function++)
            if (strcmp(function->name, name) == 0)
                return function;
    return NULL;
}

static MdStatus parse_name_argument(Parser *parser, char **name) {
    peek(parser);
    int length = (int)strcspn(parser->at, ",)");
    while (length && isspace((unsigned char)parser->at[length - 1]))
        length--;
    MD_TRY(md_text_set(name, "%.*s", length, parser->at));
    parser->at += length;
    return MD_OK;
}

// After the opening parenthesis.
static MdStatus parse_call(Parser *parser, const char *name) {
    const MdFunction *function = find_function(parser, name);
    if (!function)
        return md_fail("%s: the function %s() is not supported", parser->owner, name);
    MdToken call = {MD_TOKEN_CALL, .function = function};
    bool names = function->takes == MD_TAKES_NAMES;
    if (names)
        MD_TRY(emit(parser, call));
    for (bool more = peek(parser) != ')'; more; more = take(parser, ',')) {
        if (call.arguments == function->most)
            return md_fail("%s: %s() has too many arguments", parser->owner, name);
        if (names)
            MD_TRY(parse_name_argument(parser, &last_word(parser)->name[last_word(parser)->arguments++]));
        else
            MD_TRY(parse_in(parser, function->takes == MD_TAKES_FORMULAS ? parser->context : MD_VECTOR));
        call.arguments++;
    }
    if (!take(parser, ')'))
        return expected(parser, "')'");
    if (call.arguments < function->least)
        return md_fail("%s: %s() has too few arguments", parser->owner, name);
    int indices = 0;
    MD_TRY(parse_indices(parser, function->takes == MD_TAKES_VECTOR_AND_INDEX, &indices));
    call.arguments += indices;
    return names ? MD_OK : emit(parser, call);
}

static bool find_constant(const char *name, double *value) {
    static const struct {
        const char *name;
        double value;
    } constants[] = {{"PI", M_PI}, {"version", 20250722}, {"yes", 1}, {"on", 1}, {"true", 1}, {"no", 0},
                     {"off", 0},   {"false", 0}};
    for (int k = 0; k < MD_COUNT(constants); k++)
        if (strcmp(constants[k].name, name) == 0) {
            *value = constants[k].value;
            return true;
        }
    return false;
}

static MdStatus parse_name(Parser *parser) {
    MD_SCOPED char *name = NULL;
    int length = (int)strspn(parser->at, MD_NAME_CHARACTERS);
    MD_TRY(md_text_set(&name, "%.*s", length, parser->at));
    parser->at += length;
    MdToken word = {MD_TOKEN_CONSTANT};
    bool refers = md_is_property(name) || (length > 2 && name[1] == '_' && strchr("cCfFv", name[0]));
    if (parser->lepton ? peek(parser) != '(' : refers) {
        word.kind = MD_TOKEN_REFERENCE;
        MD_TRY(parse_indices(parser, parser->lepton ? 0 : 2, &word.arguments));
        MD_TRY(emit(parser, word));
        return md_text_set(&last_word(parser)->name[0], "%s", name);
    }
    if (take(parser, '('))
        return parse_call(parser, name);
    if (md_attribute_find(name, &word.operand)) {
        word.kind = MD_TOKEN_ATTRIBUTE;
        MD_TRY(parse_indices(parser, 1, &word.arguments));
    } else if (md_keyword_find(name)) {
        word = (MdToken){MD_TOKEN_KEYWORD, .keyword = md_keyword_find(name)};
    } else if (!find_constant(name, &word.operand.constant)) {
        return md_fail("%s: '%s' is not a supported thermo keyword, atom attribute or constant", parser->owner, name);
    }
    return emit(parser, word);
}

static MdStatus parse_number(Parser *parser) {
    char *end = NULL;
    double value = strtod(parser->at, &end);
    if (end == parser->at || !isfinite(value) || strspn(parser->at, "0123456789.eE+-") < (size_t)(end - parser->at))
        return expected(parser, "a finite decimal number");
    parser->at = end;
    return emit(parser, (MdToken){MD_TOKEN_CONSTANT, .operand.constant = value});
}

static MdStatus parse_operand(Parser *parser) {
    unsigned char first = (unsigned char)peek(parser);
    int operand = parser->lepton ? POWER : TIGHTEST;
    if (take(parser, '-') || (!parser->lepton && take(parser, '!'))) {
        MD_TRY(parse_from(parser, operand));
        return emit(parser, (MdToken){MD_TOKEN_OPCODE, .opcode = first == '-' ? MD_DO_NEGATE : MD_DO_NOT});
    }
    if (take(parser, '+'))
        return parse_from(parser, operand);
    if (take(parser, '(')) {
        MD_TRY(parse_from(parser, 0));
        return take(parser, ')') ? MD_OK : expected(parser, "')'");
    }
    if (isdigit(first) || first == '.')
        return parse_number(parser);
    return isalpha(first) ? parse_name(parser) : expected(parser, "a number or a name");
}

// An operand and what follows it, up to an operator of lower precedence.
static MdStatus parse_from(Parser *parser, int least_precedence) {
    if (parser->nesting++ > MD_MAX_NESTING)
        return md_fail("%s: the formula is nested more than %d deep", parser->owner, MD_MAX_NESTING);
    MD_TRY(parse_operand(parser));
    MdOpcode opcode = MD_DO_ADD;
    for (int length, precedence; peek(parser) && (length = md_match_operator(parser->at, &opcode, &precedence)) &&
                                 precedence >= least_precedence;) {
        if (parser->lepton && !md_is_arithmetic(opcode) && opcode != MD_DO_POWER)
            return expected(parser, "one of + - * / ^");
        parser->at += length;
        MD_TRY(parse_from(parser, precedence + !(parser->lepton && opcode == MD_DO_POWER)));
        MD_TRY(emit(parser, (MdToken){MD_TOKEN_OPCODE, .opcode = opcode}));
    }
    parser->nesting--;
    return MD_OK;
}

static MdStatus compile(Parser parser) {
    *parser.formula = (MdFormula){0};
    MD_TRY(parse_from(&parser, 0));
    return peek(&parser) ? expected(&parser, "an operator") : MD_OK;
}

MdStatus md_formula_compile(const char *text, MdShape context, const char *owner, MdFormula *formula) {
    return compile((Parser){text, owner, formula, .context = context});
}

MdStatus md_formula_compile_lepton(const char *text, const MdFunction *functions, const char *owner,
                                   MdFormula *formula) {
    return compile((Parser){text, owner, formula, .lepton = functions});
}

void md_formula_free(MdFormula *formula) {
    for (int k = 0; k < formula->count; k++)
        for (int n = 0; n < MD_MAX_NAME_ARGUMENTS; n++)
            free(formula->tokens[k].name[n]);
    free(formula->tokens);
    *formula = (MdFormula){0};
}

#include "expr/lepton.h"

#include "base/memory.h"
#include "expr/formula.h"
#include "expr/variable.h"
#include "kernel/pair.h"

#include <ctype.h>
#include <string.h>

// The energy, a named part, the argument or a variable, in that order. The last two have no tokens.
typedef struct MdLeptonPart {
    char *name;
    MdFormula formula; // the `arguments` of a reference is the number of its part
    MdSloped now;
} Part;

// The functions that variables do not have follow the opcodes.
enum {
    SEC = MD_DO_CHOOSE + 1,
    CSC,
    COT,
    SINH,
    COSH,
    TANH,
    ERF,
    ERFC,
    STEP,
    DELTA,
    SQUARE,
    CUBE,
    RECIPROCAL,
    MIN,
    MAX,
    ZBL
};

#define OF(arguments, name, code)                                                                                      \
    { name, arguments, arguments, NULL, code }
static const MdFunction functions[] = {
    OF(1, "sqrt", MD_DO_SQRT),
    OF(1, "exp", MD_DO_EXP),
    OF(1, "log", MD_DO_LN),
    OF(1, "abs", MD_DO_ABS),
    OF(1, "sin", MD_DO_SIN),
    OF(1, "cos", MD_DO_COS),
    OF(1, "tan", MD_DO_TAN),
    OF(1, "sec", SEC),
    OF(1, "csc", CSC),
    OF(1, "cot", COT),
    OF(1, "asin", MD_DO_ASIN),
    OF(1, "acos", MD_DO_ACOS),
    OF(1, "atan", MD_DO_ATAN),
    OF(1, "sinh", SINH),
    OF(1, "cosh", COSH),
    OF(1, "tanh", TANH),
    OF(1, "erf", ERF),
    OF(1, "erfc", ERFC),
    OF(1, "step", STEP),
    OF(1, "delta", DELTA),
    OF(1, "square", SQUARE),
    OF(1, "cube", CUBE),
    OF(1, "recip", RECIPROCAL),
    OF(1, "ceil", MD_DO_CEIL),
    OF(1, "floor", MD_DO_FLOOR),
    OF(2, "min", MIN),
    OF(2, "max", MAX),
    OF(2, "atan2", MD_DO_ATAN2),
    OF(3, "select", MD_DO_CHOOSE),
    OF(3, "zbl", ZBL),
    {0},
};

// ---- Values and slopes

// The slope of an opcode with one argument at x, where its value is y.
static double unary_slope(int code, double x, double y) {
    switch (code) {
    case MD_DO_NEGATE:
        return -1;
    case MD_DO_SQRT:
        return 0.5 / y;
    case MD_DO_EXP:
        return y;
    case MD_DO_LN:
        return 1 / x;
    case MD_DO_ABS:
        return x < 0 ? -1 : 1;
    case MD_DO_SIN:
        return cos(x);
    case MD_DO_COS:
        return -sin(x);
    case MD_DO_TAN:
        return 1 + y * y;
    case MD_DO_ASIN:
    case MD_DO_ACOS:
        return (code == MD_DO_ASIN ? 1 : -1) / sqrt(1 - x * x);
    case MD_DO_ATAN:
        return 1 / (1 + x * x);
    default:
        return 0;
    }
}

static MdSloped unary(int code, double x) {
    switch (code) {
    case SEC:
        return (MdSloped){1 / cos(x), tan(x) / cos(x)};
    case CSC:
        return (MdSloped){1 / sin(x), -1 / (sin(x) * tan(x))};
    case COT:
        return (MdSloped){1 / tan(x), -1 / (sin(x) * sin(x))};
    case SINH:
        return (MdSloped){sinh(x), cosh(x)};
    case COSH:
        return (MdSloped){cosh(x), sinh(x)};
    case TANH:
        return (MdSloped){tanh(x), 1 / (cosh(x) * cosh(x))};
    case ERF:
        return (MdSloped){erf(x), M_2_SQRTPI * exp(-x * x)};
    case ERFC:
        return (MdSloped){erfc(x), -M_2_SQRTPI * exp(-x * x)};
    case STEP:
        return (MdSloped){x >= 0};
    case DELTA:
        return (MdSloped){x == 0};
    case SQUARE:
        return (MdSloped){x * x, 2 * x};
    case CUBE:
        return (MdSloped){x * x * x, 3 * x * x};
    case RECIPROCAL:
        return (MdSloped){1 / x, -1 / (x * x)};
    default: {
        double y = md_apply_unary(code, x);
        return (MdSloped){y, unary_slope(code, x, y)};
    }
    }
}

// A constant adds no slope, even where the function's is not finite.
static double chain(double outer, MdSloped inner) {
    return inner.slope == 0 ? 0 : outer * inner.slope;
}

// Of x^y, whose value is given, against x.
static double power_slope(double x, double y, double value) {
    return y == 0 ? 0 : y * (x != 0 ? value / x : pow(x, y - 1));
}

static MdSloped binary(int code, MdSloped a, MdSloped b) {
    if (code == MIN || code == MAX)
        return (a.value < b.value) == (code == MIN) ? a : b;
    double x = a.value, y = b.value, value = md_apply_binary(code, x, y);
    switch (code) {
    case MD_DO_MULTIPLY:
        return (MdSloped){value, chain(y, a) + chain(x, b)};
    case MD_DO_DIVIDE:
        return (MdSloped){value, chain(1 / y, a) - chain(value / y, b)};
    case MD_DO_POWER:
        return (MdSloped){value, chain(power_slope(x, y, value), a) + (b.slope == 0 ? 0 : value * log(x) * b.slope)};
    case MD_DO_ATAN2:
        return (MdSloped){value, (y * a.slope - x * b.slope) / (x * x + y * y)};
    default:
        return (MdSloped){value, md_apply_binary(code, a.slope, b.slope)};
    }
}

// As pair_style zbl without its switch. The atomic numbers count as constants.
static MdSloped zbl(const MdLepton *lepton, double zi, double zj, MdSloped r) {
    MdCoeffs_zbl_d c = {.charges = lepton->coulomb * zi * zj, .screening = MD_ZBL_SCREENING(zi, zj, lepton->angstrom)};
    double energy[MD_ENERGIES], force = md_pair_zbl_d(&c, NULL, r.value * r.value, NULL, NULL, energy);
    return (MdSloped){energy[0], chain(-force * r.value, r)};
}

static MdSloped apply(const MdLepton *lepton, int code, int count, const MdSloped *given) {
    if (count == 2)
        return binary(code, given[0], given[1]);
    if (count == 3)
        return code == ZBL ? zbl(lepton, given[0].value, given[1].value, given[2]) : given[given[0].value != 0 ? 1 : 2];
    MdSloped outer = unary(code, given->value);
    return (MdSloped){outer.value, chain(outer.slope, *given)};
}

static MdSloped run(const MdLepton *lepton, const MdFormula *formula) {
    MdSloped *next = lepton->stack;
    for (const MdToken *token = formula->tokens; token < formula->tokens + formula->count; token++, next++)
        if (token->kind == MD_TOKEN_CONSTANT) {
            *next = (MdSloped){token->operand.constant};
        } else if (token->kind == MD_TOKEN_REFERENCE) {
            *next = lepton->parts[token->arguments].now;
        } else {
            bool calls = token->kind == MD_TOKEN_CALL;
            int count = calls ? token->arguments : md_opcode_arguments(token->opcode);
            next -= count;
            *next = apply(lepton, calls ? token->function->which : (int)token->opcode, count, next);
        }
    return *lepton->stack;
}

static bool is_variable(const char *name) {
    return name && strncmp(name, "v_", 2) == 0;
}

MdSloped md_lepton_at(MdLepton *lepton, double argument) {
    for (Part *part = lepton->parts + lepton->count; part-- > lepton->parts;)
        if (!is_variable(part->name))
            part->now = part->formula.count ? run(lepton, &part->formula) : (MdSloped){argument, 1};
    return lepton->parts->now;
}

MdStatus md_lepton_update(MdSim *sim, MdLepton *lepton, bool *changed) {
    MD_SCOPED char *text = NULL;
    for (Part *part = lepton->parts; part < lepton->parts + lepton->count; part++) {
        double value = 0;
        if (!is_variable(part->name))
            continue;
        MD_TRY(md_variable_text(sim, part->name + 2, &text));
        if (!md_parse_real(text, &value))
            return md_fail("The formula '%.80s' needs a number for %s, not '%.40s'", lepton->text, part->name, text);
        *changed |= value != part->now.value;
        part->now.value = value;
    }
    return MD_OK;
}

// ---- Compiling

static MdStatus add_part(MdLepton *lepton, const char *name) {
    MD_TRY(MD_RESIZE(lepton->parts, lepton->count + 1));
    lepton->parts[lepton->count++] = (Part){0};
    return name ? md_text_set(&lepton->parts[lepton->count - 1].name, "%s", name) : MD_OK;
}

static MdStatus parse_parts(MdLepton *lepton, const char *argument, const char *owner) {
    MD_SCOPED char *copy = NULL;
    MD_TRY(md_text_set(&copy, "%s", lepton->text));
    for (char *rest = copy, *text = NULL; (text = strsep(&rest, ";"));) {
        if (lepton->count && !*text)
            continue;
        const char *name = lepton->count ? strsep(&text, "=") : NULL;
        if (name && (!text || !isalpha((unsigned char)*name) || name[strspn(name, MD_NAME_CHARACTERS)]))
            return md_fail("%s: a part of the formula must have the form name = value, unlike '%.40s'", owner, name);
        if (name && (is_variable(name) || strcmp(name, argument) == 0))
            return md_fail("%s: the formula cannot define %s", owner, name);
        MD_TRY(add_part(lepton, name));
        MD_TRY(md_formula_compile_lepton(text, functions, owner, &lepton->parts[lepton->count - 1].formula));
    }
    return add_part(lepton, argument);
}

static MdStatus resolve(MdLepton *lepton, int user, MdToken *reference, const char *owner) {
    const char *name = reference->name[0];
    for (reference->arguments = user + 1; reference->arguments < lepton->count; reference->arguments++)
        if (strcmp(lepton->parts[reference->arguments].name, name) == 0)
            return MD_OK;
    if (!is_variable(name))
        return md_fail("%s: the name '%s' is unknown. Define it to the right of its use, as in 'k*x^2; k = 5'", owner,
                       name);
    lepton->has_variables = true;
    return add_part(lepton, name);
}

static MdStatus compile(MdLepton *lepton, const char *text, const char *argument, const char *owner) {
    MD_TRY(md_text_set(&lepton->text, "%s", text));
    char *end = lepton->text;
    for (; *text; text++)
        if (!isspace((unsigned char)*text) && *text != '"' && *text != '\'')
            *end++ = *text;
    *end = 0;
    MD_TRY(parse_parts(lepton, argument, owner));
    for (int k = 0; k < lepton->count; k++) {
        const MdFormula formula = lepton->parts[k].formula;
        for (int t = 0; t < formula.count; t++)
            if (formula.tokens[t].kind == MD_TOKEN_REFERENCE)
                MD_TRY(resolve(lepton, k, &formula.tokens[t], owner));
    }
    return MD_NEW(lepton->stack, end - lepton->text + 1);
}

MdStatus md_lepton_compile(const MdSim *sim, const char *text, const char *argument, const char *owner,
                           MdLepton *lepton) {
    const MdUnits *units = sim->units;
    *lepton =
        (MdLepton){.coulomb = units->qqr2e * units->proton_charge * units->proton_charge, .angstrom = units->angstrom};
    MdStatus status = compile(lepton, text, argument, owner);
    if (status != MD_OK)
        md_lepton_free(lepton);
    return status;
}

MdStatus md_lepton_check(const char *text, const char *argument, const char *owner) {
    MdLepton lepton = {0};
    MdStatus status = compile(&lepton, text, argument, owner);
    md_lepton_free(&lepton);
    return status;
}

MdStatus md_lepton_describe_variables(MdSim *sim, const char *text, char **values) {
    MD_SCOPED char *name = NULL, *value = NULL;
    for (int length = 0; *text; text += md_max(length, 1)) {
        length = (int)strspn(text, MD_NAME_CHARACTERS);
        if (!is_variable(text))
            continue;
        MD_TRY(md_text_set(&name, "%.*s", length - 2, text + 2));
        MD_TRY(md_variable_text(sim, name, &value));
        MD_TRY(md_text_set(values, "%s %s", *values, value));
    }
    return MD_OK;
}

void md_lepton_free(MdLepton *lepton) {
    for (int k = 0; k < lepton->count; k++) {
        free(lepton->parts[k].name);
        md_formula_free(&lepton->parts[k].formula);
    }
    free(lepton->parts);
    free(lepton->stack);
    free(lepton->text);
    *lepton = (MdLepton){0};
}

// The Boolean expression of `if`: numbers and words, comparisons, logical operators and parentheses.
#include "expr/formula.h"
#include "expr/variable.h"

#include <string.h>

static const char BLANKS[] = " \t\r\n";

typedef struct {
    const char *whole, *at;
    int nesting;
} Condition;

typedef struct {
    const char *word; // NULL for a number
    size_t length;
    double number;
} Side;

static MdStatus refuse(const Condition *condition, const char *reason) {
    return md_fail("if: the condition '%.200s' %s", condition->whole, reason);
}

static bool take(Condition *condition, char symbol) {
    condition->at += strspn(condition->at, BLANKS);
    bool found = *condition->at == symbol;
    condition->at += found && symbol;
    return found;
}

static MdStatus evaluate_from(Condition *condition, int least_precedence, Side *left);

static MdStatus evaluate_side(Condition *condition, Side *side) {
    enum { TIGHTEST = 8 };
    if (take(condition, '!')) {
        MD_TRY(evaluate_from(condition, TIGHTEST, side));
        side->number = side->number == 0;
        return side->word ? refuse(condition, "negates a word") : MD_OK;
    }
    if (take(condition, '(')) {
        MD_TRY(evaluate_from(condition, 0, side));
        return take(condition, ')') ? MD_OK : refuse(condition, "lacks a closing parenthesis");
    }
    char *end = NULL;
    *side = (Side){condition->at, strcspn(condition->at, " \t\r\n()=!<>&|"), strtod(condition->at, &end)};
    condition->at += side->length;
    if (end == condition->at && strspn(side->word, "0123456789+-.eE") == side->length)
        side->word = NULL;
    return side->length ? MD_OK : refuse(condition, "lacks a number or a word");
}

static MdStatus combine(const Condition *condition, MdOpcode opcode, Side *left, const Side *right) {
    if (opcode < MD_DO_EQUAL)
        return refuse(condition, "has arithmetic, which must be inside $(...)");
    if (!left->word && !right->word) {
        left->number = md_apply_binary(opcode, left->number, right->number);
        return MD_OK;
    }
    if (!left->word || !right->word)
        return refuse(condition, "compares a word with a number. For a formula, write $(...)");
    if (opcode != MD_DO_EQUAL && opcode != MD_DO_UNEQUAL)
        return refuse(condition, "compares words by other than == or !=");
    bool same = left->length == right->length && memcmp(left->word, right->word, left->length) == 0;
    *left = (Side){.number = same == (opcode == MD_DO_EQUAL)};
    return MD_OK;
}

static MdStatus evaluate_from(Condition *condition, int least_precedence, Side *left) {
    if (condition->nesting++ > MD_MAX_NESTING)
        return refuse(condition, "is nested too deeply");
    MD_TRY(evaluate_side(condition, left));
    MdOpcode opcode = MD_DO_EQUAL;
    for (int length, precedence; !take(condition, '\0') &&
                                 (length = md_match_operator(condition->at, &opcode, &precedence)) &&
                                 precedence >= least_precedence;) {
        Side right;
        condition->at += length;
        MD_TRY(evaluate_from(condition, precedence + 1, &right));
        MD_TRY(combine(condition, opcode, left, &right));
    }
    condition->nesting--;
    return MD_OK;
}

MdStatus md_condition_value(const char *text, bool *value) {
    Condition condition = {text, text};
    Side result;
    MD_TRY(evaluate_from(&condition, 0, &result));
    if (!take(&condition, '\0'))
        return refuse(&condition, "lacks an operator");
    *value = result.number != 0;
    return result.word ? refuse(&condition, "is a word, where a number or a comparison is needed") : MD_OK;
}

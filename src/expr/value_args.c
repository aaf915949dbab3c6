// From the words of a command to values.
#include "base/memory.h"
#include "expr/value.h"

#include <stdio.h>
#include <string.h>

bool md_attribute_find(const char *name, MdOperand *attribute) {
    static const char *const patterns[] = {
        [MD_ATTRIBUTE_ID] = "id",         [MD_ATTRIBUTE_TYPE] = "type",
        [MD_ATTRIBUTE_MASS] = "mass",     [MD_ATTRIBUTE_POSITION] = "?",
        [MD_ATTRIBUTE_VELOCITY] = "v?",   [MD_ATTRIBUTE_FORCE] = "f?",
        [MD_ATTRIBUTE_IMAGE] = "i?",      [MD_ATTRIBUTE_UNWRAPPED] = "?u",
        [MD_ATTRIBUTE_SCALED] = "?s",     [MD_ATTRIBUTE_SCALED_UNWRAPPED] = "?su",
        [MD_ATTRIBUTE_CHARGE] = "q",      [MD_ATTRIBUTE_MOLECULE] = "mol",
        [MD_ATTRIBUTE_RADIUS] = "radius", [MD_ATTRIBUTE_DIAMETER] = "diameter",
    };
    for (int k = 0; k < MD_COUNT(patterns); k++)
        for (int axis = 0; axis < 3 && patterns[k]; axis++) {
            char spelt[16];
            snprintf(spelt, sizeof spelt, "%s", patterns[k]);
            if (strchr(spelt, '?'))
                *strchr(spelt, '?') = (char)('x' + axis);
            if (strcmp(spelt, name) == 0) {
                *attribute = (MdOperand){MD_OPERAND_ATTRIBUTE, (int16_t)k, axis};
                return true;
            }
        }
    return false;
}

bool md_is_property(const char *word) {
    return (word[0] == 'i' || word[0] == 'd') && word[1 + (word[1] == '2')] == '_';
}

// Fills in what needs no further parsing. The kind stays 0 if the word is of none of these.
static MdValue classify(const char *word, unsigned kinds) {
    MdValue value = {0};
    if (md_is_property(word))
        value = (MdValue){kinds & MD_VALUE_ATTRIBUTE, .attribute = {MD_OPERAND_ATTRIBUTE, MD_ATTRIBUTE_PROPERTY}};
    else if (word[0] && word[1] == '_')
        value.kind = kinds & (word[0] == 'v'   ? MD_VALUE_VARIABLE
                              : word[0] == 'c' ? MD_VALUE_COMPUTE
                              : word[0] == 'f' ? MD_VALUE_FIX
                                               : 0);
    else if (kinds & MD_VALUE_CONSTANT && md_parse_real(word, &value.constant))
        value.kind = MD_VALUE_CONSTANT;
    else if (kinds & MD_VALUE_KEYWORD && (value.keyword = md_keyword_find(word)))
        value.kind = MD_VALUE_KEYWORD;
    else if (kinds & MD_VALUE_ATTRIBUTE && md_attribute_find(word, &value.attribute))
        value.kind = MD_VALUE_ATTRIBUTE;
    return value;
}

bool md_value_matches(const char *word, unsigned kinds) {
    return classify(word, kinds).kind != 0;
}

static MdStatus parse_reference(MdValue *value) {
    const char *at = value->text + (md_is_property(value->text) ? 0 : 2);
    size_t length = strspn(at, MD_NAME_CHARACTERS);
    memcpy(value->id, at, length);
    at += length;
    for (int k = 0; k < 2 && *at == '['; k++) {
        size_t digits = strspn(at + 1, "0123456789");
        if (digits > 9 || at[digits + 1] != ']' || (value->index[k] = atoi(at + 1)) < 1)
            break;
        at += digits + 2;
    }
    if (!length || *at)
        return md_fail("%s: '%s' must be a name with at most two indices from 1, such as c_name[2]", value->user,
                       value->text);
    return MD_OK;
}

MdStatus md_value_parse(const char *word, unsigned kinds, const char *user, MdValue *value) {
    *value = classify(word, kinds);
    if (!value->kind)
        return md_fail("%s: the value '%s' is not supported here", user, word);
    if (strlen(word) >= MD_VALUE_TEXT)
        return md_fail("%s: '%.40s...' is longer than the limit of %d characters", user, word, MD_VALUE_TEXT - 1);
    strcpy(value->text, word);
    snprintf(value->user, sizeof value->user, "%s", user);
    return value->kind & MD_VALUE_REFERENCE || md_is_property(value->text) ? parse_reference(value) : MD_OK;
}

MdStatus md_variable_name_arg(MdArgs *args, MdValue *value) {
    MD_SCOPED char *reference = NULL;
    const char *name = NULL;
    MD_TRY(md_args_id(args, "the variable", &name));
    MD_TRY(md_text_set(&reference, "v_%s", name));
    return md_value_parse(reference, MD_VALUE_VARIABLE, args->command, value);
}

MdStatus md_value_arg(MdArgs *args, const char *what, MdValue *value) {
    const char *word = md_args_peek(args);
    double number = 0;
    if (md_value_matches(word, MD_VALUE_VARIABLE))
        args->next++;
    else
        MD_TRY(md_args_real(args, what, &number));
    return md_value_parse(word, MD_VALUE_CONSTANT | MD_VALUE_VARIABLE, args->command, value);
}

static MdStatus append_value(const char *word, unsigned kinds, const char *user, MdValue **values, int *count) {
    MD_TRY(MD_RESIZE(*values, *count + 1));
    MD_TRY(md_value_parse(word, kinds, user, &(*values)[*count]));
    ++*count;
    return MD_OK;
}

static MdStatus append_range(MdSim *sim, const char *word, const char *user, MdShape shape, MdValue **values,
                             int *count) {
    MD_SCOPED char *text = NULL, *range = NULL;
    const char *bracket = strrchr(word, '[');
    MdValue stem;
    int limit = 0, first = 0, last = 0;
    MD_TRY(md_text_set(&text, "%.*s", (int)(bracket - word), word));
    MD_TRY(md_text_set(&range, "%.*s", (int)strlen(bracket) - 2, bracket + 1));
    MD_TRY(md_value_parse(text, MD_VALUE_REFERENCE | MD_VALUE_ATTRIBUTE, user, &stem));
    MD_TRY(md_value_wildcard_limit(sim, &stem, shape, &limit));
    MD_TRY(md_args_range(&(MdArgs){user, &range, 1}, "the index", limit, &first, &last));
    for (int k = first; k <= last; k++) {
        MD_TRY(md_text_set(&text, "%s[%d]", stem.text, k));
        MD_TRY(append_value(text, stem.kind, user, values, count));
    }
    return MD_OK;
}

MdStatus md_values_arg(MdSim *sim, MdArgs *args, unsigned kinds, MdShape shape, MdValue **values, int *count) {
    for (; md_value_matches(md_args_peek(args), kinds); args->next++) {
        const char *word = md_args_peek(args), *bracket = strrchr(word, '[');
        if (bracket && strchr(bracket, '*') && word[strlen(word) - 1] == ']')
            MD_TRY(append_range(sim, word, args->command, shape, values, count));
        else
            MD_TRY(append_value(word, kinds, args->command, values, count));
    }
    return MD_OK;
}

MdStatus md_values_missing(const MdArgs *args) {
    if (!md_args_more(args))
        return md_fail("%s: a value is missing", args->command);
    return md_fail("%s: the value '%s' is not supported here", args->command, md_args_peek(args));
}

MdStatus md_atom_values_arg(MdSim *sim, MdArgs *args, uint32_t group, MdValue **values, int *count) {
    int first = *count;
    MD_TRY(md_values_arg(sim, args, MD_VALUE_REFERENCE | MD_VALUE_ATTRIBUTE, MD_PER_ATOM, values, count));
    for (int k = first; k < *count; k++)
        (*values)[k].group = group;
    return *count > first ? MD_OK : md_values_missing(args);
}

#include "expr/substitute.h"

#include "base/memory.h"
#include "expr/variable.h"

#include <string.h>

size_t md_quote_length(const char *text) {
    return strncmp(text, "\"\"\"", 3) == 0 ? 3 : *text == '"' || *text == '\'';
}

MdStatus md_find_unquoted(const char *text, size_t from, char wanted, size_t *position) {
    const char *at = text + from;
    while (*at && *at != wanted) {
        size_t quote = md_quote_length(at);
        const char *end = quote ? memmem(at + quote, strlen(at + quote), at, quote) : at + 1;
        if (!end)
            return md_fail("The quotation mark %.*s is not closed", (int)quote, at);
        at = end + quote;
    }
    *position = (size_t)(at - text);
    return MD_OK;
}

// The bracket that closes the one at the start of the text, or NULL.
static const char *closing(const char *text) {
    if (*text == '{')
        return strchr(text, '}');
    for (int depth = 0; *text; text++) {
        depth += (*text == '(') - (*text == ')');
        if (depth == 0)
            return text;
    }
    return NULL;
}

MdStatus md_look_up(void *context, const char *what, bool is_formula, char **text) {
    return is_formula ? md_formula_text(context, what, text) : md_variable_text(context, what, text);
}

// Replaces what starts with the $ at *position, and moves that past the value.
static MdStatus replace(char **text, size_t *position, MdLookUp *look_up, void *context) {
    size_t dollar = *position;
    const char *first = *text + dollar + 1;
    bool bracketed = *first == '{' || *first == '(';
    const char *last = bracketed ? closing(first) : first;
    if (!last || !*last)
        return last ? md_fail("A variable's name is missing after $") : md_fail("$%c is not closed", *first);

    MD_SCOPED char *what = NULL, *value = NULL;
    MD_TRY(md_text_set(&what, "%.*s", bracketed ? (int)(last - first - 1) : 1, first + bracketed));
    MD_TRY(look_up(context, what, *first == '(', &value));
    if (dollar + strlen(value) + strlen(last + 1) > MD_LONGEST_LINE)
        return md_fail("With its variables, the command is longer than the limit of %d characters", MD_LONGEST_LINE);
    *position += strlen(value);
    return md_text_set(text, "%.*s%s%s", (int)dollar, *text, value, last + 1);
}

MdStatus md_substitute(char **text, MdLookUp *look_up, void *context) {
    for (size_t at = 0; strchr(*text + at, '$');) {
        MD_TRY(md_find_unquoted(*text, at, '$', &at));
        if ((*text)[at])
            MD_TRY(replace(text, &at, look_up, context));
    }
    return MD_OK;
}

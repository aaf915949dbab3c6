#include "base/args.h"

#include "base/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

bool md_parse_real(const char *word, double *value) {
    if (!word[0] || word[strspn(word, "0123456789+-.eE")])
        return false;
    char *end = NULL;
    *value = strtod(word, &end);
    return !*end && isfinite(*value);
}

bool md_parse_integer(const char *word, int64_t *value) {
    char *end = NULL;
    errno = 0;
    *value = strtoll(word, &end, 10);
    if (end != word && !*end)
        return errno == 0;
    double real = 0;
    if (!md_parse_real(word, &real) || real != floor(real) || fabs(real) > 0x1p53)
        return false;
    *value = (int64_t)real;
    return true;
}

bool md_args_more(const MdArgs *args) {
    return args->next < args->count;
}

const char *md_args_peek(const MdArgs *args) {
    return md_args_more(args) ? args->word[args->next] : "";
}

bool md_args_take(MdArgs *args, const char *word) {
    if (!md_args_more(args) || strcmp(args->word[args->next], word) != 0)
        return false;
    args->next++;
    return true;
}

MdStatus md_args_word(MdArgs *args, const char *what, const char **word) {
    if (!md_args_more(args))
        return md_fail("%s: %s is missing", args->command, what);
    *word = args->word[args->next++];
    return MD_OK;
}

// Fails over the word just taken.
static MdStatus refuse(const MdArgs *args, const char *what, const char *wanted) {
    const char *word = args->word[args->next - 1];
    bool comma = strchr(word, ',') && !word[strspn(word, "0123456789+-.,eE")];
    return md_fail("%s: %s must be %s, not '%s'%s", args->command, what, wanted, word,
                   comma ? " (write numbers with a decimal point and no comma)" : "");
}

MdStatus md_args_real(MdArgs *args, const char *what, double *value) {
    const char *word = NULL;
    MD_TRY(md_args_word(args, what, &word));
    return md_parse_real(word, value) ? MD_OK : refuse(args, what, "a number");
}

MdStatus md_args_reals(MdArgs *args, const char *what, int count, double *values) {
    for (int k = 0; k < count; k++)
        MD_TRY(md_args_real(args, what, &values[k]));
    return MD_OK;
}

MdStatus md_args_positive(MdArgs *args, const char *what, double *value) {
    MD_TRY(md_args_real(args, what, value));
    return *value > 0 ? MD_OK : refuse(args, what, "positive");
}

MdStatus md_args_nonnegative(MdArgs *args, const char *what, double *value) {
    MD_TRY(md_args_real(args, what, value));
    return *value >= 0 ? MD_OK : refuse(args, what, "zero or positive");
}

MdStatus md_args_long(MdArgs *args, const char *what, int64_t least, int64_t most, int64_t *value) {
    const char *word = NULL;
    MD_TRY(md_args_word(args, what, &word));
    if (!md_parse_integer(word, value))
        return refuse(args, what, "an integer");
    if (*value < least || *value > most)
        return md_fail("%s: %s must be from %" PRId64 " to %" PRId64 ", not %s", args->command, what, least, most,
                       word);
    return MD_OK;
}

MdStatus md_args_int(MdArgs *args, const char *what, int least, int most, int *value) {
    int64_t wide = 0;
    MD_TRY(md_args_long(args, what, least, most, &wide));
    *value = (int)wide;
    return MD_OK;
}

static int position_in(const char *choices, const char *word) {
    for (int position = 0; *choices; position++) {
        size_t length = strcspn(choices, " ");
        if (strlen(word) == length && strncmp(choices, word, length) == 0)
            return position;
        choices += length + (choices[length] == ' ');
    }
    return -1;
}

MdStatus md_args_bool(MdArgs *args, const char *what, bool *value) {
    const char *word = NULL;
    MD_TRY(md_args_word(args, what, &word));
    int position = position_in("no yes off on false true 0 1", word);
    if (position < 0)
        return refuse(args, what, "yes or no");
    *value = position % 2;
    return MD_OK;
}

MdStatus md_args_choice(MdArgs *args, const char *what, const char *choices, int *position) {
    const char *word = NULL;
    MD_TRY(md_args_word(args, what, &word));
    int found = position_in(choices, word);
    if (found < 0)
        return md_fail("%s: %s '%s' is not supported; choose from: %s", args->command, what, word, choices);
    *position = found;
    return MD_OK;
}

MdStatus md_args_range(MdArgs *args, const char *what, int most, int *first, int *last) {
    const char *word = NULL;
    MD_TRY(md_args_word(args, what, &word));
    if (!word[0] || word[strspn(word, "0123456789*")] || strchr(word, '*') != strrchr(word, '*'))
        return refuse(args, what, "a number or a range such as 1*3");
    char *end = NULL;
    long from = word[0] == '*' ? 1 : strtol(word, &end, 10);
    const char *star = strchr(word, '*');
    long to = !star ? from : star[1] ? strtol(star + 1, &end, 10) : most;
    if (from < 1 || to > most || from > to)
        return md_fail("%s: %s %s is outside 1 to %d", args->command, what, word, most);
    *first = (int)from;
    *last = (int)to;
    return MD_OK;
}

MdStatus md_args_id(MdArgs *args, const char *what, const char **id) {
    MD_TRY(md_args_word(args, what, id));
    return **id && !(*id)[strspn(*id, MD_NAME_CHARACTERS)] ? MD_OK
                                                           : refuse(args, what, "letters, digits and underscores");
}

MdStatus md_args_join(const MdArgs *args, int first, char **text) {
    size_t length = 1;
    for (int k = first; k < args->count; k++)
        length += strlen(args->word[k]) + 1;
    MD_TRY(MD_RESIZE(*text, length));
    char *end = stpcpy(*text, "");
    for (int k = first; k < args->count; k++)
        end = stpcpy(stpcpy(end, k > first ? " " : ""), args->word[k]);
    return MD_OK;
}

MdStatus md_args_unknown(const MdArgs *args) {
    if (!md_args_more(args))
        return md_fail("%s: a keyword is missing", args->command);
    return md_fail("%s: keyword '%s' is not supported", args->command, md_args_peek(args));
}

MdStatus md_args_end(const MdArgs *args) {
    return md_args_more(args) ? md_args_unknown(args) : MD_OK;
}

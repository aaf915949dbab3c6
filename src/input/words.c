#include "input/words.h"

#include "base/memory.h"
#include "base/typography.h"
#include "expr/substitute.h"

#include <ctype.h>
#include <string.h>

MdStatus md_words_split(const char *text, MdWords *words) {
    int count = 0;
    MD_TRY(md_text_set(&words->text, "%s", text));
    MD_TRY(MD_NEW(words->all, strlen(text) / 2 + 1));
    for (char *at = words->text; *(at += strspn(at, MD_BLANKS));) {
        size_t quote = md_quote_length(at);
        char *end = quote ? memmem(at + quote, strlen(at + quote), at, quote) : at + strcspn(at, MD_BLANKS);
        if (!end)
            return md_fail("The quotation mark %.*s is not closed", (int)quote, at);
        if (end[quote] && !isspace((unsigned char)end[quote]))
            return md_fail("A space must follow the closing quotation mark of %.*s", (int)(end + quote - at), at);
        words->all[count++] = at + quote;
        at = end + quote + (end[quote] != '\0');
        *end = '\0';
    }
    if (count)
        words->args = (MdArgs){words->all[0], words->all + 1, count - 1};
    return MD_OK;
}

void md_words_free(MdWords *words) {
    free(words->text);
    free(words->all);
}

static MdStatus cut_comment(char *text) {
    size_t comment = 0;
    MD_TRY(md_find_unquoted(text, 0, '#', &comment));
    text[comment] = '\0';
    return MD_OK;
}

// Also within the words that commands such as `print` search for variables.
static MdStatus check_quotes(const char *text) {
    MD_WORDS(words);
    MD_TRY(md_words_split(text, &words));
    for (int k = 0; k < words.args.count; k++)
        if (strchr(words.args.word[k], '$'))
            MD_TRY(md_find_unquoted(words.args.word[k], 0, '\0', &(size_t){0}));
    return MD_OK;
}

MdStatus md_words_bare(const char *line, char **bare, bool *typographic) {
    MD_TRY(md_text_set(bare, "%s", line));
    size_t first = md_typography_replace(*bare, true);
    MdStatus status = cut_comment(*bare);
    *typographic = first < strlen(*bare);
    if (!*typographic || (status == MD_OK && check_quotes(*bare) == MD_OK))
        return status;
    // Plain quotation marks would not pair up, so these are part of the text, like an apostrophe.
    md_error_clear();
    MD_TRY(md_text_set(bare, "%s", line));
    md_typography_replace(*bare, false);
    return cut_comment(*bare);
}

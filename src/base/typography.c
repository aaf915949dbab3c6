#include "base/typography.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

// The plain form of the character that starts the text, and its length in bytes; 0 if it has none.
static int plain_form(const char *text, char *plain) {
    static const struct {
        char plain;
        const char *forms; // a space follows each
    } table[] = {
        {' ', "\u00a0 \u2000 \u2001 \u2002 \u2003 \u2004 \u2005 \u2006 \u2007 \u2008 \u2009 \u200a \u200b \u202f "
              "\u2060 \u2063 \ufeff "},
        {'+', "\u02d6 \u2064 "},
        {'-', "\u02d7 \u2212 "},
        {'\'', "\u2018 \u2019 "},
        {'"', "\u201c \u201d "},
    };
    for (int k = 0; k < MD_COUNT(table); k++)
        for (const char *form = table[k].forms, *end; (end = strchr(form, ' ')); form = end + 1)
            if (strncmp(text, form, (size_t)(end - form)) == 0) {
                *plain = table[k].plain;
                return (int)(end - form);
            }
    return 0;
}

size_t md_typography_replace(char *text, bool quotes) {
    size_t first = SIZE_MAX;
    char *to = text;
    while (*to && isascii(*to))
        to++;
    for (const char *from = to; *from; to++) {
        char plain = 0;
        int length = isascii(*from) ? 0 : plain_form(from, &plain);
        if (length && (quotes || !strchr("'\"", plain))) {
            first = first == SIZE_MAX ? (size_t)(to - text) : first;
            *to = plain;
            from += length;
        } else {
            *to = *from++;
        }
    }
    *to = '\0';
    return first;
}

#include "base/format.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

const char *md_format_next_conversion(const char *text) {
    while ((text = strchr(text, '%')) && text[1] == '%')
        text += 2;
    return text;
}

static const char *skip_digits(const char *text) {
    size_t digits = strspn(text, "0123456789");
    return text + (digits < 3 ? digits : 3);
}

MdStatus md_format_set(char **format, const char *given, bool integer, const char *user) {
    const char *start = md_format_next_conversion(given);
    if (start) {
        const char *size = skip_digits(start + 1 + strspn(start + 1, "-+ #0"));
        if (*size == '.')
            size = skip_digits(size + 1);
        const char *letter = size + strspn(size, "l");
        if (*letter && strchr(integer ? "di" : "eEfFgG", *letter) && !md_format_next_conversion(letter))
            return integer ? md_text_set(format, "%.*s%s%s", (int)(size - given), given, PRId64, letter + 1)
                           : md_text_set(format, "%.*s%s", (int)(size - given), given, letter);
    }
    return md_fail("%s: the format '%s' must have one conversion for %s", user, given,
                   integer ? "an integer, such as %8d" : "a real number, such as %.6g");
}

char *md_format_exact(char text[MD_EXACT_TEXT], double number) {
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, MD_EXACT_TEXT, "%.*g", digits, number);
        if (strtod(text, NULL) == number)
            break;
    }
    return text;
}

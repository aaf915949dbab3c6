#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local MdError first;

MdError *md_error(void) {
    return &first;
}

void md_error_set(const char *format, ...) {
    if (first.message[0])
        return;
    va_list values;
    va_start(values, format);
    vsnprintf(first.message, sizeof first.message, format, values);
    va_end(values);
    for (char *c = first.message; *c; c++)
        if (*c == '\n' || *c == '\r')
            *c = ' ';
}

void md_error_locate(const char *file, long line, const char *text) {
    if (!first.place[0])
        snprintf(first.place, sizeof first.place, "%s:%ld: %s", file, line, text);
}

void md_error_clear(void) {
    first.message[0] = first.place[0] = '\0';
    first.lasts = false;
}

MdStatus md_fail_within(const char *format, ...) {
    MdError cause = first;
    char context[MD_ERROR_LENGTH];
    va_list values;
    va_start(values, format);
    vsnprintf(context, sizeof context, format, values);
    va_end(values);
    first.message[0] = '\0';
    return md_fail("%s: %s", context, cause.message);
}

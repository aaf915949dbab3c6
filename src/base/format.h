// Number formats that a script supplies.
#ifndef MD_BASE_FORMAT_H
#define MD_BASE_FORMAT_H

#include "base/error.h"

#include <stdbool.h>

// The first % that is not one of a pair, or NULL.
const char *md_format_next_conversion(const char *text);

// Checks that `given` has exactly one conversion, of the right kind and at most 999 characters wide. Replaces *format,
// which is NULL or from the heap, by a printf format for one int64_t or one double. `user` starts the message.
MdStatus md_format_set(char **format, const char *given, bool integer, const char *user);

enum { MD_EXACT_TEXT = 32 };
// Writes the number with as few digits as give it back, and returns `text`.
char *md_format_exact(char text[MD_EXACT_TEXT], double number);

#endif

// A cursor over the words of one command. Readers take the next word, or fail with a message that names the command,
// `what` was expected and the word found.
#ifndef MD_BASE_ARGS_H
#define MD_BASE_ARGS_H

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

#define MD_NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

typedef struct {
    const char *command; // for messages: "velocity", "fix nve"
    char **word;
    int count, next;
} MdArgs;

// Whole words as finite decimal numbers. An integer may be spelt as any number with an integral value, such as 1e5.
bool md_parse_real(const char *word, double *value);
bool md_parse_integer(const char *word, int64_t *value);

bool md_args_more(const MdArgs *args);
// The next word without taking it; "" at the end.
const char *md_args_peek(const MdArgs *args);
// Takes the next word if it is this one.
bool md_args_take(MdArgs *args, const char *word);

MdStatus md_args_word(MdArgs *args, const char *what, const char **word);
MdStatus md_args_real(MdArgs *args, const char *what, double *value);
MdStatus md_args_reals(MdArgs *args, const char *what, int count, double *values);
MdStatus md_args_positive(MdArgs *args, const char *what, double *value);
MdStatus md_args_nonnegative(MdArgs *args, const char *what, double *value);
MdStatus md_args_long(MdArgs *args, const char *what, int64_t least, int64_t most, int64_t *value);
MdStatus md_args_int(MdArgs *args, const char *what, int least, int most, int *value);
MdStatus md_args_bool(MdArgs *args, const char *what, bool *value);
// One of the space-separated `choices`, as its position.
MdStatus md_args_choice(MdArgs *args, const char *what, const char *choices, int *position);
// N, *, *N, N* or M*N within 1..most.
MdStatus md_args_range(MdArgs *args, const char *what, int most, int *first, int *last);
// Letters, digits and underscores.
MdStatus md_args_id(MdArgs *args, const char *what, const char **id);

// Replaces *text, which is NULL or from the heap, by the words from `first` on, with a blank between each two.
MdStatus md_args_join(const MdArgs *args, int first, char **text);

// Fails, naming the next word as an unsupported keyword.
MdStatus md_args_unknown(const MdArgs *args);
// Fails if any word is left.
MdStatus md_args_end(const MdArgs *args);

#endif

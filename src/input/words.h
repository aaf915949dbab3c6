// From the line of a command to its words.
#ifndef MD_INPUT_WORDS_H
#define MD_INPUT_WORDS_H

#include "base/args.h"

#define MD_BLANKS " \t\n\v\f\r"

typedef struct {
    MdArgs args; // its command is NULL if there is no word
    char *text, **all;
} MdWords;

// Replaces *bare, which is NULL or from the heap, by the line without its comment and with plain characters for
// typographic ones. Says whether there were any.
MdStatus md_words_bare(const char *line, char **bare, bool *typographic);
// A word that starts with a quotation mark runs to the matching one.
MdStatus md_words_split(const char *text, MdWords *words);
void md_words_free(MdWords *words);

// Declares words that last to the end of the scope.
#define MD_WORDS(name) __attribute__((cleanup(md_words_free))) MdWords name = {0}

#endif

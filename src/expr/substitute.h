// Replacing $x, ${name} and $(formula) in text.
#ifndef MD_EXPR_SUBSTITUTE_H
#define MD_EXPR_SUBSTITUTE_H

#include "system/sim.h"

enum { MD_LONGEST_LINE = 1 << 20 }; // of a command, before and after substitution

// The length of the quotation mark at the start of the text: 3, 1 or 0.
size_t md_quote_length(const char *text);
// The position of the first `wanted` character outside quotes, from `from` on, or that of the end of the text.
MdStatus md_find_unquoted(const char *text, size_t from, char wanted, size_t *position);

// Gives the text for a variable's name or, if `is_formula`, for what stands in $(...).
typedef MdStatus MdLookUp(void *context, const char *what, bool is_formula, char **text);
// The true values; the context is the simulation.
MdLookUp md_look_up;

// Collective. Replaces *text, which is from the heap. What stands in quotes is left alone, and so is what is put in.
MdStatus md_substitute(char **text, MdLookUp *look_up, void *context);

#endif

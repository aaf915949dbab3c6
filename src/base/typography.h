// Text that was pasted from a document has spaces, signs and quotation marks that only look like the plain ones.
#ifndef MD_BASE_TYPOGRAPHY_H
#define MD_BASE_TYPOGRAPHY_H

#include <stdbool.h>
#include <stddef.h>

// Replaces those that LAMMPS replaces, in UTF-8 text and in place; quotation marks only if `quotes`. Gives the position
// of the first, or SIZE_MAX if there is none.
size_t md_typography_replace(char *text, bool quotes);

#endif

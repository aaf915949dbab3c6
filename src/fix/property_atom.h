// What data files need to know of fix property/atom. Its values are the fields that it owns, in the script's order.
#ifndef MD_FIX_PROPERTY_ATOM_H
#define MD_FIX_PROPERTY_ATOM_H

#include "expr/source.h"

bool md_fix_adds_properties(const MdSource *source);

// Both take the name of such a field. The second gives the word by which the script has asked for it.
bool md_property_is_integer(const char *name);
const char *md_property_keyword(const char *name);

#endif

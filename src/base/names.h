// Finding a command or a style by its name, and saying why there is none.
#ifndef MD_BASE_NAMES_H
#define MD_BASE_NAMES_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

// Whether the name fits one of the space-separated shell patterns.
bool md_name_matches(const char *patterns, const char *name);

// The length of a style's name without an accelerator suffix such as /gpu or /kk.
size_t md_name_stem(const char *name);

// Whether it is known as a style of LAMMPS that mdrun lacks.
bool md_name_is_absent(const char *command, const char *name);

// `entries` is an array of `count` pointers to structs that start with their name. `command` is the one that chooses
// the style, such as "fix", or NULL to look for a command.
MdStatus md_name_find(const char *command, const char *name, const void *entries, int count, int *position);

#endif

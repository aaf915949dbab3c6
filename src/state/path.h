// File names in which * stands for a step.
#ifndef MD_STATE_PATH_H
#define MD_STATE_PATH_H

#include "base/error.h"

#include <stdint.h>

// Both replace *path, which is NULL or from the heap. A name without * is taken as it is.
MdStatus md_path_for_step(char **path, const char *name, int64_t step);
// Collective: the existing file with the highest step.
MdStatus md_path_latest(char **path, const char *name);

#endif

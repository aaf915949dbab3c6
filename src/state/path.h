// File names in which * stands for a step.
#ifndef MD_STATE_PATH_H
#define MD_STATE_PATH_H

#include "comm/comm.h"

#include <stdint.h>

// These replace *path, which is NULL or from the heap. A name without * is taken as it is.
MdStatus md_path_for_step(char **path, const char *name, int64_t step);
// Collective: the existing file with the highest step. A % stays, and matches "base".
MdStatus md_path_latest(MdComm *comm, char **path, const char *name);

// Visits the existing files that match a name with *, in which % stands for "base". Those that an MdReplaceGuard has
// put beside one have the step -1.
typedef MdStatus MdPathVisitor(const char *path, int64_t step, void *context);
MdStatus md_path_each_match(const char *pattern, MdPathVisitor *visit, void *context);

#endif

// Replaces a file as a whole: a kill, a crash or a full disk leaves either the old content or the new. Not collective.
#ifndef MD_IO_REPLACE_H
#define MD_IO_REPLACE_H

#include "base/error.h"

typedef struct {
    char *draft;  // the file to write
    char *target; // NULL if nothing is left to rename: it is done, or the draft is a device or a pipe
} MdReplacement;

MdStatus md_replace_begin(MdReplacement *replacement, const char *path);
// After the draft has been closed.
MdStatus md_replace_commit(MdReplacement *replacement);
// Always, and also on a zeroed struct. Removes a draft that was not committed.
void md_replace_end(MdReplacement *replacement);

#endif

// Replaces a file as a whole: a kill, a crash or a full disk leaves either the old content or the new. The new file has
// the permissions of the old, and a symbolic link stays one. Not collective.
#ifndef MD_IO_REPLACE_H
#define MD_IO_REPLACE_H

#include "base/error.h"

#include <stdbool.h>

// With a guard, an existing file stays unless `may_replace` allows otherwise. The new file then takes the first name of
// PATH.2, PATH.3, ... that it may. Two writers never take the same.
typedef struct {
    bool (*may_replace)(const char *path, const void *context);
    const void *context;
    char *taken; // that other name, for the caller to free; NULL if there was no need
} MdReplaceGuard;

// Zero it to start.
typedef struct {
    MdReplaceGuard *guard; // may be set before md_replace_begin
    bool skips_sync;       // likewise. The promise then holds for a kill, but not for a crash, until md_replace_sync
    bool keeps_draft;      // md_replace_end leaves it, committed or not
    char *draft;           // the file to write. It is empty, and no other writer has its name
    char *target;          // NULL if nothing is left to rename: it is done, or the draft is a device or a pipe
    int descriptor;        // of the draft, while there is a target
} MdReplacement;

MdStatus md_replace_begin(MdReplacement *replacement, const char *path);
// After the draft has been written.
MdStatus md_replace_commit(MdReplacement *replacement);
// Before that, it can put the draft on the disk under a known name, in the folder of the file that it is to replace.
MdStatus md_replace_stage(MdReplacement *replacement, const char *name);
// Replaces *staged, which is NULL or from the heap, by the path that such a draft of `path` has.
MdStatus md_replace_staged_path(const char *path, const char *name, char **staged);
// Puts a file and its name on the disk, if it is still there.
MdStatus md_replace_sync(const char *path);
// Always, and also on a zeroed struct. Removes a draft that was not committed.
void md_replace_end(MdReplacement *replacement);

#endif

// A side file keeps what has to leave a dump before a run can append to it. It never replaces another file.
#ifndef MD_IO_DUMP_SIDE_FILE_H
#define MD_IO_DUMP_SIDE_FILE_H

#include "io/replace.h"

typedef struct {
    MdReplaceGuard guard; // to write it with
    char *name;           // set it first; a number is added if it is taken
} MdSideFile;

MdSideFile md_side_file(void);
// Once it is committed. Gives it the mode of the dump, and returns the name that it got.
const char *md_side_file_settle(const MdSideFile *side, const char *dump_path);
void md_side_file_free(MdSideFile *side);

#endif

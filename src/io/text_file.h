// A text file that rank 0 writes, such as that of `print`. Every rank may call these; on the others they do nothing.
#ifndef MD_IO_TEXT_FILE_H
#define MD_IO_TEXT_FILE_H

#include "base/args.h"
#include "system/sim.h"

#include <stdio.h>

// Zero it to start.
typedef struct MdTextFile {
    FILE *stream; // NULL where nothing is written
    char *path;
    const char *ending; // written when it is closed; may be NULL
    bool inherited;     // it is standard output or the like, which others write too
} MdTextFile;

// Takes the keyword `file` or `append` if one is next, and then tells which. The path follows.
bool md_text_file_take(MdArgs *args, bool *append);
// md_text_file_release is due even after a failure.
MdStatus md_text_file_open(const MdSim *sim, MdTextFile *file, const char *path, bool append);
void md_text_file_print(MdTextFile *file, const char *format, ...) MD_PRINTF(2);
// Reports any write that has failed so far.
MdStatus md_text_file_flush(MdTextFile *file);
// With `sync` it waits for the disk, and also reports what only fsync tells of.
MdStatus md_text_file_close(MdTextFile *file, bool sync);
// Closes it, if need be, with no report.
void md_text_file_release(MdTextFile *file);

#endif

// A text file of any size, plain or gzipped, as lines of words. Rank 0 reads it in blocks and every rank sees every
// line, so all calls but the last two are collective.
#ifndef MD_IO_LINES_H
#define MD_IO_LINES_H

#include "base/args.h"
#include "comm/comm.h"

#include <stddef.h>
#include <string.h>

enum { MD_LONGEST_FILE_LINE = 65535 };

typedef struct {
    const char *path;
    int64_t number; // of the current line, from 1
    bool ended;     // there is no current line
    MdArgs words;   // of the current line; they last until the next. The caller sets words.command
    char *comment;  // what follows '#' on it, or ""

    MdComm *comm;
    struct gzFile_s *file;
    char *block;
    size_t next, filled;
    bool drained;
} MdLines;

// Editors on Windows start a UTF-8 file with this mark. 0 if the text has none.
static inline size_t md_byte_order_mark_length(const char *text) {
    return strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

// Close it also if this fails. `path` must outlive it.
MdStatus md_lines_open(MdComm *comm, MdLines *lines, const char *path);
MdStatus md_lines_next(MdLines *lines);
// The next line that has a word.
MdStatus md_lines_next_words(MdLines *lines);

// Puts the file and the current line's number before the message of the failure that has just occurred.
MdStatus md_lines_blame(const MdLines *lines);
#define md_lines_fail(lines, ...) (md_error_set(__VA_ARGS__), md_lines_blame(lines))
void md_lines_close(MdLines *lines);

#endif

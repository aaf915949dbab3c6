// The text of a script, line by line.
#ifndef MD_INPUT_READER_H
#define MD_INPUT_READER_H

#include "comm/comm.h"

#include <stdbool.h>

typedef struct {
    char *name;       // for messages
    char *text;       // all of it, on every rank
    const char *next; // the first line not yet read
    long lines_read;
} MdReader;

// Collective. Reads a file, or standard input if `path` is NULL. md_reader_close is due even after a failure.
MdStatus md_reader_open(MdComm *comm, MdReader *reader, const char *path);
MdStatus md_reader_copy(MdReader *copy, const MdReader *original);
void md_reader_rewind(MdReader *reader);
bool md_reader_more(const MdReader *reader);
// One command, with the lines that & or triple quotes join to it. Replaces *line, which is NULL or from the heap.
MdStatus md_reader_line(MdReader *reader, char **line);
void md_reader_close(MdReader *reader);

#endif

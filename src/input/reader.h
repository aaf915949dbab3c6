// The text of a script, line by line. A file is read at once; the text of a pipe or a terminal grows as it arrives.
#ifndef MD_INPUT_READER_H
#define MD_INPUT_READER_H

#include "comm/comm.h"

#include <stdbool.h>
#include <stdio.h>

typedef struct {
    char *name;       // for messages
    char *text;       // all that has arrived, on every rank
    const char *next; // the first line not yet read
    long lines_read;

    FILE *file;       // on rank 0
    size_t length;    // of the text from it
    bool may_grow;    // its end has not come
    bool lacks_start; // lines that were read have been dropped to make room
    int nap;          // milliseconds for which the next md_reader_receive may wait
} MdReader;

// Collective. Opens a file, or standard input if `path` is NULL. md_reader_close is due even after a failure.
MdStatus md_reader_open(MdComm *comm, MdReader *reader, const char *path);
// Collective. They add what arrives: within a moment, within a tenth of a second, or up to the end.
MdStatus md_reader_receive(MdComm *comm, MdReader *reader);
MdStatus md_reader_receive_briefly(MdComm *comm, MdReader *reader);
MdStatus md_reader_receive_all(MdComm *comm, MdReader *reader);
// Of the text so far.
MdStatus md_reader_copy(MdReader *copy, const MdReader *original);
MdStatus md_reader_rewind(MdReader *reader);
// Whether there is another line, or one may still come.
bool md_reader_more(const MdReader *reader);
// Takes one command, with the lines that & or triple quotes join to it, if all of it has arrived. Replaces *line, which
// is NULL or from the heap.
MdStatus md_reader_line(MdReader *reader, char **line, bool *taken);
void md_reader_close(MdReader *reader);

#endif

// LAMMPS's binary layout of dump atom and dump custom (text.c), in the machine's byte order. A frame is a header and
// then *chunks*, each of which is a count and so many doubles.
#ifndef MD_IO_DUMP_BINARY_H
#define MD_IO_DUMP_BINARY_H

#include "io/dump/dump.h"
#include "io/sink.h"

#include <stdio.h>

enum { MD_BINARY_BYTE_ORDER = 1, MD_BINARY_REVISION = 2 };

bool md_binary_dump_named(const char *path);
// Whether a frame starts with this number, which is minus the length of the word that follows it.
bool md_binary_dump_starts(int64_t first);

// `units` may be NULL. `titles` are those of the columns, between spaces.
void md_binary_dump_put_header(MdSink *sink, const MdDump *dump, const MdDumpFrame *frame, const char *units,
                               bool shows_time, const char *titles);
// `piece` must outlive the result.
MdSinkLines md_binary_dump_rows(MdSink *sink, const MdPiece *piece);

// How many of the file's `size` bytes belong to whole frames. Fails if it is another kind of file.
MdStatus md_binary_dump_measure(FILE *file, int64_t size, int64_t *whole);

#endif

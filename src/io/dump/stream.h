// One shard of a dump that is written from start to end: a file, or with * in its name one for each frame. Names that
// end in .gz are compressed.
#ifndef MD_IO_DUMP_STREAM_H
#define MD_IO_DUMP_STREAM_H

#include "io/dump/dump.h"
#include "io/dump/repair.h"
#include "io/sink.h"

#include <sys/types.h>

typedef struct {
    int pad;  // digits of the step in a name
    int keep; // how many of the newest files, if positive
    MdFraming framing;
    int threads;

    MdSink *sink; // NULL while closed
    int descriptor;
    char *path;
    int64_t frames;
    off_t whole; // bytes up to the end of the last frame
    bool in_frame;
    bool was_cut;   // on opening, since it ended in an unfinished frame
    bool inherited; // it is standard output or the like, which others write too
    int64_t *kept_steps;
    int kept;
} MdDumpStream;

// Does nothing if it is open.
MdStatus md_dump_stream_open(MdDumpStream *file, const MdDump *dump, int64_t step);
// After the first, print the header to file->sink.
MdStatus md_dump_stream_begin_frame(MdDumpStream *file, const MdDump *dump, int64_t step);
MdStatus md_dump_stream_write(MdDumpStream *file, const MdSinkLines *lines, int64_t step);
MdStatus md_dump_stream_end_frame(MdDumpStream *file, const MdDump *dump, int64_t step);
// Reports a loss that only fsync or close tells of. Does nothing if it is closed.
MdStatus md_dump_stream_close(MdDumpStream *file);
// Cuts off a frame that has not ended.
void md_dump_stream_free(MdDumpStream *file);

#endif

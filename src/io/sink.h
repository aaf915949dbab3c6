// Text on its way to a file, plain or compressed. Several threads print and compress its lines, and the bytes of the
// file do not depend on how many.
//
// The message of a failure is only its cause, such as "No space left on device". After one, only md_sink_free is due.
#ifndef MD_IO_SINK_H
#define MD_IO_SINK_H

#include "base/error.h"
#include "comm/comm.h"

enum { MD_SINK_PLAIN = -1, MD_SINK_USUAL_LEVEL = 6 };

typedef struct MdSink MdSink;

typedef struct {
    int count;
    size_t usual_bytes, most_bytes; // of a line. The first is an estimate
    // Gives the end of the line. It is called on several threads at once.
    char *(*print)(char *to, const void *context, int line);
    const void *context;
} MdSinkLines;

// How many threads this rank should give to a sink. `while_running` leaves a processor to the thread that steps.
int md_sink_threads(const MdComm *comm, bool while_running);

// `level` is that of gzip, or MD_SINK_PLAIN. The descriptor stays the caller's.
MdStatus md_sink_new(int descriptor, int level, MdSink **sink);
// The text is held until md_sink_write_lines or md_sink_flush, which also reports a failure of this one.
void md_sink_print(MdSink *sink, const char *format, ...) MD_PRINTF(2);
// The same for any bytes.
void md_sink_put(MdSink *sink, const void *bytes, size_t length);
// The calling thread is one of the `threads`, and the only one that writes.
MdStatus md_sink_write_lines(MdSink *sink, const MdSinkLines *lines, int threads);
// Makes the file whole: all text since the last such call is then one gzip member.
MdStatus md_sink_flush(MdSink *sink);
// It writes nothing, and takes NULL too.
void md_sink_free(MdSink *sink);

#endif

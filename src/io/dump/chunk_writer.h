// Writes doubles into a series, a whole chunk at a time. HDF5's own conversions and checksum would take longer than all
// the rest of a frame, so where a dataset has no other filter, the chunk is made here as it will be in the file.
#ifndef MD_IO_DUMP_CHUNK_WRITER_H
#define MD_IO_DUMP_CHUNK_WRITER_H

#include "io/dump/series.h"

// Zero it to start.
typedef struct {
    hid_t series; // 0 or less while there is none
    hid_t transfer;
    hsize_t size[3];
    int64_t chunk_lines, columns; // at least 1
    int type;
    void *bytes; // of a chunk; NULL if HDF5 has to make it
} MdChunkWriter;

// Once `series` is set. The writer owns it.
MdStatus md_chunk_writer_start(MdChunkWriter *writer);
// As md_series_write.
MdStatus md_chunk_writer_put(MdChunkWriter *writer, MdSeriesPart part, const double *values);
void md_chunk_writer_release(MdChunkWriter *writer);

#endif

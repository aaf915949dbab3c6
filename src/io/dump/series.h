// HDF5 datasets that gain one row with each frame. A row is a number, a vector or a matrix. Each chunk has a
// checksum and lies within one row, so a new row never touches the data of an old one.
#ifndef MD_IO_DUMP_SERIES_H
#define MD_IO_DUMP_SERIES_H

#include "io/hdf5.h"

typedef struct {
    hid_t type;
    hsize_t lines, columns; // of a row; 0 for an axis that it does not have
    hsize_t chunk_lines;    // of a large row, which is written in such parts and can be compressed; else 0
    int compression;
    const char *unit; // may be NULL
    bool constant;    // it is a vector of `lines` values, and has no rows
} MdSeriesShape;

// Creates the groups on its path too. What is never written reads as NaN, or as an impossible integer.
MdStatus md_series_create(hid_t file, const char *path, const MdSeriesShape *shape, hid_t *series);
// Creates a constant vector, or with a count of 0 a scalar, which has no checksum.
MdStatus md_series_write_constant(hid_t file, const char *path, hid_t type, int count, const void *values);
// Fails unless its rows have this shape.
MdStatus md_series_open(hid_t file, const char *path, int64_t lines, int64_t columns, hid_t *series);
// Its rows for axis 0, its lines for 1 and its columns for 2; 0 for an axis that it does not have.
int64_t md_series_size(hid_t series, int axis);

// `count` lines of a row from line `first` on, or with a count of 0 the whole row. A dataset without rows has row -1.
typedef struct {
    int64_t row, first, count;
} MdSeriesPart;

MdStatus md_series_resize(hid_t series, int64_t rows);
// The properties to write with. Release them.
hid_t md_series_transfer(void);
// Makes that row the last.
MdStatus md_series_write(hid_t series, MdSeriesPart part, hid_t type, const void *values);
MdStatus md_series_read(hid_t series, MdSeriesPart part, hid_t type, void *values);
// Makes a series of the same kind, without attributes, from those rows from `first` up to `end` that this one has.
MdStatus md_series_copy(hid_t series, int64_t first, int64_t end, hid_t file, const char *path, hid_t *copy);

#endif

// HDF5 datasets that gain one row with each frame. A row is a number, a vector or a matrix.
#ifndef MD_IO_DUMP_SERIES_H
#define MD_IO_DUMP_SERIES_H

#include "io/hdf5.h"

typedef struct {
    hid_t type;
    hsize_t lines, columns; // of a row; 0 for an axis that it does not have
    hsize_t chunk_lines;    // of a large row, which is written in such parts and can be compressed; else 0
    int compression;
    const char *unit; // may be NULL
} MdSeriesShape;

// Creates the groups on its path too. Real numbers that are never written read as NaN.
MdStatus md_series_create(hid_t file, const char *path, const MdSeriesShape *shape, hid_t *series);
// Fails unless its rows have this shape.
MdStatus md_series_open(hid_t file, const char *path, int64_t lines, int64_t columns, hid_t *series);
// Its rows for axis 0, its lines for 1 and its columns for 2; 0 for an axis that it does not have.
int64_t md_series_size(hid_t series, int axis);

// `count` lines of a row from line `first` on, or with a count of 0 the whole row. A dataset without rows has row -1.
typedef struct {
    int64_t row, first, count;
} MdSeriesPart;

// Makes that row the last.
MdStatus md_series_write(hid_t series, MdSeriesPart part, hid_t type, const void *values);
MdStatus md_series_read(hid_t series, MdSeriesPart part, hid_t type, void *values);

#endif

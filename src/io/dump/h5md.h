// Dump style h5md: h5md.c has its arguments, and h5md_write.c what the writer thread does.
#ifndef MD_IO_DUMP_H5MD_H
#define MD_IO_DUMP_H5MD_H

#include "io/dump/dump.h"
#include "io/dump/h5md_layout.h"
#include "io/hdf5_driver.h"

// Elements with the same interval share a clock: the datasets `step` and `time` of the first of them.
typedef struct {
    hid_t step, time;
    int64_t rows;
    int64_t covered; // the last step that an earlier run has left in the file, or -1
    bool existed, due;
} MdH5mdClock;

typedef struct MdH5mdSeries {
    char name[MD_VALUE_TEXT];
    int column, columns; // of a row
    MdQuantity quantity;
    bool integer;
    int every; // frames; 0 for the first alone

    struct MdH5mdSeries *leader; // has the clock
    MdH5mdClock clock;
    hid_t value;
    double *chunk;
} MdH5mdSeries;

typedef struct {
    hid_t value;
    int source; // in MdDumpFrame.observed; -1 once the thermo line has no such column
} MdH5mdObservable;

// Several dumps write into one file with `file_from`.
typedef struct {
    int users;
    char *path, *author, *script;
    const MdDump *owner;  // the dump that named it, while that exists
    MdHdf5Driver *driver; // NULL until the first frame
} MdH5mdFile;

typedef struct {
    MdDump dump;
    const MdSim *sim; // the writer reads only what is constant during a run
    MdH5mdFile *file;
    char *group;
    MdH5mdSeries *series; // the box and the observables follow the first
    int series_count;
    bool has_box, single_precision, run_began;

    // Of the writer thread
    int64_t atoms, frames;
    int chunk_atoms, filled;
    hid_t ids, edges, origin;
    bool ids_stored;
    double *id_chunks; // one of this frame, and one from the file
    MdH5mdObservable *observables;
    int observable_count;
} MdH5md;

MdStatus md_h5md_write(MdDump *dump, const MdPiece *piece);
// Releases what the writer thread has opened and allocated, but not the file.
void md_h5md_release(MdH5md *h5md);

#endif

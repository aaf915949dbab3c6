// Dump style h5md: h5md.c has its arguments; h5md_open.c and h5md_write.c run in the writer thread.
#ifndef MD_IO_DUMP_H5MD_H
#define MD_IO_DUMP_H5MD_H

#include "io/dump/chunk_writer.h"
#include "io/dump/dump.h"
#include "io/dump/h5md_atoms.h"
#include "io/hdf5_driver.h"

// Elements with the same interval share a clock: the datasets `step` and `time` of the first of them.
typedef struct {
    hid_t step;
    MdChunkWriter time;
    int64_t rows;
    int64_t covered; // the step that the run starts from, if that is the last in the file; else -1
    bool existed, due;
} MdH5mdClock;

typedef struct MdH5mdSeries {
    char name[MD_VALUE_TEXT];
    int column, columns; // of a row
    MdQuantity quantity;
    bool integer;
    bool for_ase; // the types again, as atomic numbers
    int every;    // frames; 0 for the first alone

    struct MdH5mdSeries *leader; // has the clock
    MdH5mdClock clock;
    MdChunkWriter value;
    double *chunk;
} MdH5mdSeries;

typedef struct {
    MdChunkWriter value;
    int source; // in MdDumpFrame.observed; -1 once the thermo line has no such column
} MdH5mdObservable;

// Several dumps write into one file with `file_from`.
typedef struct {
    int users;
    char *path, *author, *script;
    const MdDump *owner;  // the dump that named it, while that exists
    MdHdf5Driver *driver; // NULL until the first frame
    MdH5mdContent content;
    char *symbols[MD_MAX_TYPES + 1]; // of the chemical elements, by type; NULL where they are not known
    uint8_t atomic_numbers[MD_MAX_TYPES + 1];
    int64_t start;  // the step from which the first run with one of its dumps began, or -1
    bool restarted; // whether a restart file gave that step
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
    MdH5mdAtoms atoms;
    int64_t frames;
    int filled; // atoms in the series' chunks
    MdChunkWriter edges, origin, periodic;
    MdH5mdObservable *observables;
    int observable_count;
} MdH5md;

// At the first frame, and at the first of each run.
MdStatus md_h5md_open(MdH5md *h5md, const MdDumpFrame *frame);
MdStatus md_h5md_open_observables(MdH5md *h5md);
// Whether VMD and ZnH5MD are told of its group: that is the one which particles/trajectory stands for.
bool md_h5md_describes_species(const MdH5md *h5md);
MdStatus md_h5md_write(MdDump *dump, const MdPiece *piece);
// Releases what the writer thread has opened and allocated, but not the file.
void md_h5md_release(MdH5md *h5md);

#endif

// Reading trajectories frame by frame: text and binary dumps, xyz files and mdrun's H5MD files. Of a single file every
// rank sees every atom, a block at a time. The shards of a set are divided among the ranks. All calls but the last are
// collective.
#ifndef MD_IO_DUMP_READER_H
#define MD_IO_DUMP_READER_H

#include "io/dump/h5md_base.h"
#include "system/sim.h"

// The numbers of one atom. Positions, velocities, forces and images take three each.
enum {
    MD_READ_ID,
    MD_READ_TYPE,
    MD_READ_POSITION,
    MD_READ_VELOCITY = 5,
    MD_READ_FORCE = 8,
    MD_READ_IMAGE = 11,
    MD_READ_CHARGE = 14,
    MD_READ_FIELDS
};
extern const char *const md_dump_field_names[MD_READ_FIELDS];

typedef double MdDumpAtom[MD_READ_FIELDS];

typedef enum { MD_FORMAT_NATIVE, MD_FORMAT_XYZ, MD_FORMAT_H5MD } MdDumpFormat;

typedef struct {
    int format; // MdDumpFormat; a native file that is HDF5 counts as H5MD
    bool wanted[MD_READ_FIELDS];
    const char *label[MD_READ_FIELDS]; // the title of its column, or NULL for the usual ones
    bool scaled, unwrapped;            // for positions whose title does not tell
    int files;                         // that a text dump with % has; 0 if it is not given
} MdDumpRequest;

typedef struct MdDumpReader MdDumpReader;

struct MdDumpReader {
    // Goes to the next frame, whether or not the atoms of this one have been read.
    MdStatus (*next)(MdDumpReader *reader);
    // The wanted fields of the frame's next `count` atoms. Of a set it reads this rank's, and is not collective.
    MdStatus (*read)(MdDumpReader *reader, int count, MdDumpAtom *atoms);
    void (*close)(MdDumpReader *reader);
    const char *path;
    const MdDumpRequest *request;
    bool is_set;
    int64_t own_atoms; // of a set: those of the current frame that this rank reads

    // Of the current frame
    bool ended; // there is none
    int64_t step, atoms;
    bool has_box, scaled, unwrapped;
    MdBox box;
};

// The path and the request must outlive the reader. Close it also if this fails.
MdStatus md_dump_reader_open(const MdSim *sim, const char *path, const MdDumpRequest *request, MdDumpReader **reader);
// Accepts a pointer to NULL, and leaves one.
void md_dump_reader_close(MdDumpReader **reader);

// For the readers. The first finds the wanted fields among the remaining words, and notes how positions are given.
MdStatus md_dump_find_columns(MdDumpReader *reader, const MdArgs *titles, int column_of[MD_READ_FIELDS]);
// Turns the bounds around a tilted box, which a dump has, into the box.
void md_dump_untilt_bounds(MdBox *box);

// For md_dump_reader_open. These read one file, among the ranks of `comm`. The first hands a binary one to the second.
MdStatus md_text_reader_open(const MdSim *sim, MdComm *comm, const char *path, const MdDumpRequest *request,
                             MdDumpReader **reader);
MdStatus md_binary_reader_open(MdComm *comm, const char *path, const MdDumpRequest *request, MdDumpReader **reader);
MdStatus md_h5md_reader_open(const MdSim *sim, MdComm *comm, const char *path, const MdDumpRequest *request,
                             MdH5mdMember member, MdDumpReader **reader);
// The set has `files` shards with atoms. `member` is that of an H5MD base, or zero for text.
MdStatus md_set_reader_open(const MdSim *sim, const char *path, const MdSetName *name, int files,
                            const MdDumpRequest *request, MdH5mdMember member, MdDumpReader **reader);

#endif

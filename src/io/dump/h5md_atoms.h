// What an H5MD file stores once for each atom of a particle group: its ID, its type (`species`) and its mass.
#ifndef MD_IO_DUMP_H5MD_ATOMS_H
#define MD_IO_DUMP_H5MD_ATOMS_H

#include "io/dump/h5md_layout.h"
#include "io/dump/rows.h"

enum { MD_H5MD_ID, MD_H5MD_TYPE, MD_H5MD_MASS, MD_H5MD_PROPERTIES };

typedef struct {
    int column;             // of a row. Only the first frame of a run need have it
    hid_t dataset;          // 0 if the file has none
    uint32_t stored, found; // checksums of the file's values and of this frame's
    bool differs;           // in this frame
    bool changed;           // in any frame
} MdH5mdProperty;

typedef struct {
    MdH5mdProperty properties[MD_H5MD_PROPERTIES];
    hid_t group; // in /particles
    int64_t count;
    int64_t set_count; // of all shards, if the file is one; else 0
    int chunk;         // atoms
    bool is_new;
    double *values;
    bool has_type[MD_MAX_TYPES + 1]; // known only for a new group
} MdH5mdAtoms;

// Finds the group, or makes it for `count` atoms. The caller has set the columns and `set_count`.
MdStatus md_h5md_atoms_open(MdH5mdAtoms *atoms, const MdH5mdContent *file, const MdSim *sim, const char *group,
                            int64_t count);
// Takes each piece of a frame; `first` rows came before it.
MdStatus md_h5md_atoms_take(MdH5mdAtoms *atoms, const MdSim *sim, const MdRows *rows, int64_t first);
// Fails if the frame has other atoms than the file, and finds which properties differ.
MdStatus md_h5md_atoms_compare(MdH5mdAtoms *atoms, int row_width);
// Takes `species` and `mass` out of the group if they do.
MdStatus md_h5md_atoms_end_frame(const MdSim *sim, MdH5mdAtoms *atoms, const char *path);
void md_h5md_atoms_release(MdH5mdAtoms *atoms);

#endif

// What the parts of read_data share.
#ifndef MD_STATE_DATA_READER_H
#define MD_STATE_DATA_READER_H

#include "io/lines.h"
#include "state/data.h"

typedef struct {
    int64_t id;
    int64_t line;         // of the file; 0 for an atom that was there before
    int slot;             // in the host copy
    int velocity_section; // the last that had a line for it, from 1
} MdDataAtom;

typedef struct {
    MdSim *sim;
    MdDataOptions options;
    MdLines lines;

    // From the header
    int64_t atom_count;
    int types;
    int64_t bonded_count[MD_BONDED_KINDS];
    int bonded_types[MD_BONDED_KINDS];
    MdBox box;
    bool rotates; // the file gives three edge vectors, which `rotation` turns into the usual orientation
    double rotation[3][3];

    MdLabels labels;      // by the file's numbers
    int charge, molecule; // fields, or -1
    MdDataAtom *index;    // of the IDs that this rank looks after; sorted once the atoms are read
    int64_t indexed, index_capacity;
    int velocity_sections; // so far
    int64_t dropped_images, dropped_spins, repeated_velocities;
    const struct MdSource *fix; // whose section is being read
    MdBonded *bonded;           // this rank's lines of the current section
    int64_t gathered;
} MdDataReader;

// Reads up to the title of the first section, and makes or widens the simulation box.
MdStatus md_data_header(MdDataReader *reader);

// Takes a type of the file, as a number or a label, and gives the type in the simulation.
MdStatus md_data_type(MdDataReader *reader, int *type);
MdStatus md_data_bonded_type(MdDataReader *reader, MdBondedKind kind, int *type);

// Each takes the current line of its section.
MdStatus md_data_atom(MdDataReader *reader);
MdStatus md_data_velocity(MdDataReader *reader);
MdStatus md_data_properties(MdDataReader *reader);
MdStatus md_data_bond(MdDataReader *reader);
MdStatus md_data_angle(MdDataReader *reader);
MdStatus md_data_label(MdDataReader *reader);
// After the last line of a section of labels. A new label goes to the first type, from the offset on, that has none.
MdStatus md_data_merge_labels(MdDataReader *reader, MdTypeKind kind);
// Collective, after the last line of Bonds or Angles.
MdStatus md_data_store_bonded(MdDataReader *reader, MdBondedKind kind);
// Collective, after the last line of Atoms.
MdStatus md_data_index_atoms(MdDataReader *reader);

#endif

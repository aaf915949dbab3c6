// LAMMPS data files. The calls are collective, and stream: no rank holds more than its share of the atoms.
#ifndef MD_STATE_DATA_H
#define MD_STATE_DATA_H

#include "system/sim.h"

typedef enum {
    MD_DATA_NEW,   // the file defines the box
    MD_DATA_ADD,   // its atoms join those there are
    MD_DATA_APPEND // the same, with IDs that follow the largest in use
} MdDataMode;

// The keyword fix of read_data.
typedef struct {
    const struct MdSource *fix;
    const char *header, *title; // the first is part of the header lines to skip, or NULL
} MdDataFix;

typedef struct {
    MdDataMode mode;
    int64_t id_offset, molecule_offset;
    int type_offset, extra_types;
    int bonded_offset[MD_BONDED_KINDS], extra_bonded[MD_BONDED_KINDS]; // of types
    double shift[3];
    uint32_t group; // that the atoms join, or 0
    bool skips_coeffs;
    MdDataFix *fixes;
    int fix_count;
} MdDataOptions;

MdStatus md_data_read(MdSim *sim, const char *path, const MdDataOptions *options);

typedef enum { MD_COEFFS_II, MD_COEFFS_IJ, MD_COEFFS_NONE } MdDataCoeffs;

// For each kind of type whose labels are complete.
typedef struct {
    bool listed; // in sections of their own
    bool used;   // in place of numbers
} MdDataLabels;

// After md_edit_atoms. `with_fixes` adds a section for each fix property/atom.
MdStatus md_data_write(MdSim *sim, const char *path, MdDataCoeffs coeffs, MdDataLabels labels, bool with_fixes);
// The same coefficients as commands.
MdStatus md_data_write_coeffs(MdSim *sim, const char *path);

#endif

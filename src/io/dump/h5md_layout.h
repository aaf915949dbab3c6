// What writers and readers of H5MD trajectories share, and the parts of a file that never change.
// docs/trajectories.md describes the layout. Messages from here do not name the file: the caller adds that.
#ifndef MD_IO_DUMP_H5MD_LAYOUT_H
#define MD_IO_DUMP_H5MD_LAYOUT_H

#include "io/dump/series.h"
#include "system/sim.h"

enum { MD_H5MD_FORMAT_VERSION = 1 };

typedef enum { MD_NUMBER, MD_LENGTH, MD_TIME, MD_VELOCITY, MD_FORCE } MdQuantity;

typedef struct {
    const char *name; // NULL for none
    double factor;    // from the simulation's unit to the file's
} MdH5mdUnit;

MdH5mdUnit md_h5md_unit(const MdUnits *units, MdQuantity quantity);

// The per-atom elements that H5MD names.
typedef struct {
    const char *name, *columns;
    MdQuantity quantity;
    bool integer;
} MdH5mdElement;

enum { MD_H5MD_POSITION, MD_H5MD_IMAGE, MD_H5MD_ELEMENTS = 5 };
extern const MdH5mdElement md_h5md_elements[MD_H5MD_ELEMENTS];

MdStatus md_h5md_describe_file(hid_t file, const MdSim *sim, const char *author, const char *script);
// Fails unless mdrun has written the file, in a format that it knows and in the units of the simulation.
MdStatus md_h5md_check_file(hid_t file, const MdSim *sim);
// Makes a particle group with its box, and the dataset for its IDs.
MdStatus md_h5md_describe_group(hid_t file, const MdSim *sim, const char *group, int64_t atoms);

#endif

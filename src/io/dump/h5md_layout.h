// What writers and readers of H5MD trajectories share, and the parts of a file that never change.
// docs/formats.md describes the layout. Messages from here do not name the file: the caller adds that.
#ifndef MD_IO_DUMP_H5MD_LAYOUT_H
#define MD_IO_DUMP_H5MD_LAYOUT_H

#include "io/dump/series.h"
#include "system/sim.h"

// Version 3 adds only what the files of a set need, and version 4 only bonds. A file has the lowest that it can.
enum { MD_H5MD_SINGLE_VERSION = 2, MD_H5MD_SET_VERSION = 3, MD_H5MD_BONDS_VERSION = 4, MD_H5MD_FORMAT_VERSION = 4 };

// A file that is appended to keeps its version.
typedef struct {
    hid_t id;
    int version;
} MdH5mdContent;

typedef enum { MD_NUMBER, MD_LENGTH, MD_TIME, MD_VELOCITY, MD_FORCE, MD_MASS } MdQuantity;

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

enum { MD_H5MD_POSITION, MD_H5MD_IMAGE, MD_H5MD_SPECIES = 4, MD_H5MD_ELEMENTS };
extern const MdH5mdElement md_h5md_elements[MD_H5MD_ELEMENTS];

enum { MD_H5MD_PATH_BYTES = 1024 };
// The path that particles/trajectory stands for.
void md_h5md_main_group(hid_t file, char path[MD_H5MD_PATH_BYTES]);
// Where a file has the frames of the element of this name.
const char *md_h5md_stored_name(const MdH5mdContent *file, const char *name);
// An attribute with the kind of string that the version has.
MdStatus md_h5md_write_text(const MdH5mdContent *file, hid_t object, const char *name, const char *text);

// In a set, each per-atom dataset tells how many atoms all shards have together. Otherwise that number is 0.
MdStatus md_h5md_set_atoms_write(hid_t dataset, int64_t atoms);
MdStatus md_h5md_set_atoms_read(hid_t dataset, int64_t *atoms);

// The first takes the version, and the second sets it. It fails unless mdrun has written the file, in a format that it
// knows and in the units of the simulation.
MdStatus md_h5md_describe_file(const MdH5mdContent *file, const MdSim *sim, const char *author, const char *script);
MdStatus md_h5md_check_file(MdH5mdContent *file, const MdSim *sim);
// Makes a particle group with its box.
MdStatus md_h5md_describe_group(const MdH5mdContent *file, const MdSim *sim, const char *group);
MdStatus md_h5md_fail_on_count(int64_t stored_atoms, int64_t atoms);

#endif

// An HDF5 file driver with which a file grows in commits. Whenever the process dies or the disk fills, and to a reader
// at any moment, it is an ordinary file in the state of a commit. A new file takes the place of an old one only with
// its first commit.
#ifndef MD_IO_HDF5_DRIVER_H
#define MD_IO_HDF5_DRIVER_H

#include "io/hdf5.h"
#include "io/replace.h"

#include <stdbool.h>

typedef struct MdHdf5Driver MdHdf5Driver;

typedef enum {
    MD_HDF5_REPLACE,
    MD_HDF5_APPEND,  // continues a file that this driver has made, if there is one
    MD_HDF5_SHORTEN, // likewise, but only to make datasets shorter. Close the file after one commit
} MdHdf5Mode;

// The guard is for a new file, and may be NULL. Close *driver even on failure.
MdStatus md_hdf5_driver_open(const char *path, MdHdf5Mode mode, MdReplaceGuard *guard, MdHdf5Driver **driver);
hid_t md_hdf5_driver_file(const MdHdf5Driver *driver);
// Whether it has nothing committed.
bool md_hdf5_driver_is_new(const MdHdf5Driver *driver);
// Reports the first write that has failed since the last commit, with its cause alone.
MdStatus md_hdf5_driver_commit(MdHdf5Driver *driver);
// Drops what is not committed, and closes all objects of the file. Reports, with its cause alone, a loss that only
// fsync or close tells of. Accepts a pointer to NULL, and leaves one.
MdStatus md_hdf5_driver_close(MdHdf5Driver **driver);

#endif

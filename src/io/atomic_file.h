// An HDF5 file that grows in commits. Whenever the process dies or the disk fills, and to a reader at any moment, it is
// an ordinary file in the state of a commit. A new file takes the place of an old one only with its first commit.
#ifndef MD_IO_ATOMIC_FILE_H
#define MD_IO_ATOMIC_FILE_H

#include "io/hdf5.h"

#include <stdbool.h>

typedef struct MdAtomicFile MdAtomicFile;

// With `append`, it continues a file that this code has made, if there is one. Close *file even on failure.
MdStatus md_atomic_file_open(const char *path, bool append, MdAtomicFile **file);
hid_t md_atomic_file_id(const MdAtomicFile *file);
// Whether it has nothing committed.
bool md_atomic_file_is_new(const MdAtomicFile *file);
// Reports the first write that has failed since the last commit, with its cause alone.
MdStatus md_atomic_file_commit(MdAtomicFile *file);
// Drops what is not committed, and closes all objects of the file. Accepts NULL.
void md_atomic_file_close(MdAtomicFile *file);

#endif

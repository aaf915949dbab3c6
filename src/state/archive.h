// The container of a restart: an HDF5 file of named arrays that only rank 0 touches. Each array carries the CRC-32 of
// its values, and HDF5 checks its own structures. All calls but two are collective, and those that pass
// data both write and read, so that a caller lists the content once.
#ifndef MD_STATE_ARCHIVE_H
#define MD_STATE_ARCHIVE_H

#include "io/hdf5.h"
#include "io/replace.h"
#include "system/sim.h"

typedef struct {
    const char *path;
    MdComm *comm;
    bool writes;
    bool locks;  // HDF5, on rank 0 until it is closed
    int version; // of a file that is read
    hid_t file;
    MdReplacement replacement;
} MdArchive;

// Close it also if these fail. `path` must outlive it, and so must `guard` unless it is NULL.
MdStatus md_archive_create(const MdSim *sim, MdArchive *archive, const char *path, MdReplaceGuard *guard);
MdStatus md_archive_open(const MdSim *sim, MdArchive *archive, const char *path);
// Gives a new file its name. Until then, an older one of that name is untouched.
MdStatus md_archive_commit(MdArchive *archive);
// Not collective.
void md_archive_close(MdArchive *archive);

typedef enum { MD_ARCHIVE_CHAR, MD_ARCHIVE_INT, MD_ARCHIVE_LONG, MD_ARCHIVE_REAL } MdArchiveType;

// Values that all ranks share.
MdStatus md_archive_values(MdArchive *archive, const char *name, MdArchiveType type, int64_t count, void *values);
// Reading replaces *text, which is NULL or from the heap.
MdStatus md_archive_text(MdArchive *archive, const char *name, char **text);
// A field of the host copy, one row for each atom, in rank order. To read, set each rank's count first.
MdStatus md_archive_field(MdArchive *archive, const char *name, const MdView *host, int field);

// Not collective. Whether `path` is a restart file that can be read. If it has an
// integer of that name, *value becomes that.
bool md_archive_peek(const char *path, const char *name, int64_t *value);

// Fails, calling the file damaged because of the named content.
MdStatus md_archive_damaged(const MdArchive *archive, const char *name);

#endif

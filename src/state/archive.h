// The container of a restart: named arrays in HDF5 files. Each array carries the CRC-32 of its values, and HDF5 checks
// its own structures. Rank 0 has the base, with the values that all ranks share. The atoms are in the shards, or in a
// single file beside those values.
//
// All calls are collective unless they say otherwise. Those that pass data both write and read, so that a caller lists
// the content once.
#ifndef MD_STATE_ARCHIVE_H
#define MD_STATE_ARCHIVE_H

#include "io/shards.h"
#include "state/archive_array.h"
#include "system/sim.h"

// Zero it to start.
typedef struct {
    MdSetName name;
    MdComm *comm;
    bool writes;
    int version;
    MdArchiveFile base;

    int64_t set;         // the ID in all files of a set; 0 for a single file
    MdShards shards;     // there may be more than ranks, if it is read
    int64_t *atoms;      // of each shard
    MdArchiveFile shard; // that this rank writes
} MdArchive;

// Where a restart goes.
typedef struct {
    const char *folder; // that the name counts from, or NULL
    const char *name;   // with % for a set
    MdShardRule rule;
    MdReplaceGuard *guard; // acts on rank 0; may be NULL
} MdArchiveTarget;

// Close it also if these fail. The first is for the atoms that the host copy has now. The second takes a single file or
// a base, which may have % for "base".
MdStatus md_archive_create(MdSim *sim, MdArchive *archive, const MdArchiveTarget *target);
MdStatus md_archive_open(const MdSim *sim, MdArchive *archive, const char *name);
// Gives new files their names. Until then, an older restart of that name is untouched.
MdStatus md_archive_commit(MdArchive *archive);
// Not collective.
void md_archive_close(MdArchive *archive);

// Values that all ranks share.
MdStatus md_archive_values(MdArchive *archive, const char *name, MdArchiveType type, int64_t count, void *values);
// Reading replaces *text, which is NULL or from the heap.
MdStatus md_archive_text(MdArchive *archive, const char *name, char **text);
// Not collective. How many of the archive's `atoms` this rank is to read.
MdStatus md_archive_share(MdArchive *archive, int64_t atoms, int64_t *share);
// A field of the host copy, one row for each atom, in rank order. To read, set each rank's count to its share first.
MdStatus md_archive_field(MdArchive *archive, const char *name, const MdView *host, int field);

// Not collective. Fails, calling the file damaged because of the named content.
MdStatus md_archive_damaged(const MdArchive *archive, const char *name);

#endif

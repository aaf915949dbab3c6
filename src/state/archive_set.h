// The part of an archive that only a set of shards has.
#ifndef MD_STATE_ARCHIVE_SET_H
#define MD_STATE_ARCHIVE_SET_H

#include "state/archive.h"

// Collective. The first two follow the making or opening of the base, and the third its md_archive_file_finish.
MdStatus md_archive_set_create(MdArchive *archive);
MdStatus md_archive_set_open(MdArchive *archive);
MdStatus md_archive_set_commit(MdArchive *archive);

// Not collective. Fails unless it is that shard of this set. Release the file also then.
MdStatus md_archive_shard_open(const MdArchive *archive, int shard, MdArchiveFile *file);

#endif

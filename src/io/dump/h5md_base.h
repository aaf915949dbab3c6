// The base of a set of H5MD shards: a small file with the structure of shard 0, whose virtual datasets join the shards.
// Messages from here do not name the file that is read: the caller adds that.
#ifndef MD_IO_DUMP_H5MD_BASE_H
#define MD_IO_DUMP_H5MD_BASE_H

#include "io/hdf5_driver.h"
#include "io/shards.h"

// What /parameters/set says of a file.
typedef struct {
    int64_t id;
    int shards; // 0 if the file belongs to no set
    int shard;  // or MD_SHARD_BASE
} MdH5mdMember;

MdStatus md_h5md_member_write(hid_t file, MdH5mdMember member);
MdStatus md_h5md_member_read(hid_t file, MdH5mdMember *member);
// Fails unless the file is that shard of that set.
MdStatus md_h5md_member_check(hid_t file, MdH5mdMember member);

// Replaces the base by one that shows the frames of shard 0, but not those at its end that are later than `step`. It
// does not wait for the disk. `uncommitted` is NULL or the driver of shard 0, which then commits just before.
MdStatus md_h5md_base_write(hid_t shard_0, const MdSetName *name, int64_t step, MdHdf5Driver *uncommitted);

#endif

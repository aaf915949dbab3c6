// Output in several files. With % in its name, an output is a *set* of shards: neighbouring ranks share a shard, and
// the first of them writes it. A name without % is the case of one shard.
#ifndef MD_IO_SHARDS_H
#define MD_IO_SHARDS_H

#include "base/args.h"
#include "base/log.h"
#include "comm/comm.h"

#include <string.h>

// What the keywords nfile and fileper ask for. At most one is not 0; with neither, each rank has a shard.
typedef struct {
    int files, ranks_per_file;
} MdShardRule;

typedef struct {
    int count, ranks;
    int ranks_per_file; // 0 if the ranks are spread evenly
} MdShards;

enum { MD_SHARD_BASE = -1 }; // the file that describes a set

static inline bool md_shards_named(const char *name) {
    return strchr(name, '%') != NULL;
}

// Takes nfile or fileper with its number if one is next, and tells whether. `name` is that of the output.
MdStatus md_shard_rule_take(MdLog *log, MdArgs *args, const char *name, MdShardRule *rule, bool *taken);
MdShards md_shards_for(const MdComm *comm, const char *name, MdShardRule rule);
int md_shard_of_rank(const MdShards *shards, int rank);
// For the shard after the last, the number of ranks.
int md_shard_first_rank(const MdShards *shards, int shard);
// The shard that this rank writes, or -1.
int md_shard_written_by(const MdShards *shards, int rank);

// Where part `k` starts, if `total` things are divided evenly into `parts`. The first part is among the largest.
int64_t md_even_start(int64_t total, int parts, int k);
// The same for the atoms of a sorted frame. With fewer atoms than shards, the last shards are empty.
int64_t md_shard_first_atom(int64_t atoms, int shards, int shard);

// Replaces *path, which is NULL or from the heap, by the name with the shard's number or "base" for its first %.
MdStatus md_shard_path(char **path, const char *name, int shard);

// A name with its % resolved, so that the folder may have any character.
typedef struct {
    char *base; // the path of the base, or of a single file
    int mark;   // where "base" stands in it for the %; -1 for a single file
} MdSetName;

// Replaces *set, which is zeroed or made. `folder` goes before the name, unless it is NULL.
MdStatus md_set_name_make(MdSetName *set, const char *folder, const char *name);
// For a base that was named without %: finds the mark with which shard 0 exists, or else takes the last "base".
MdStatus md_set_name_find_mark(MdSetName *set);
// As md_shard_path.
MdStatus md_set_name_shard(const MdSetName *set, int shard, char **path);
void md_set_name_free(MdSetName *set);

// Collective. A random number, not 0, which marks the files of one set.
MdStatus md_shards_new_id(MdComm *comm, int64_t *id);

#endif

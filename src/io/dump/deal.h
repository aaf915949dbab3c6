// Deals the rows of a frame out to the ranks that write its shards, in order and in pieces of bounded size.
#ifndef MD_IO_DUMP_DEAL_H
#define MD_IO_DUMP_DEAL_H

#include "io/dump/rows.h"
#include "io/shards.h"

typedef struct {
    MdComm *comm;
    MdShards shards;
    bool in_ranges;   // the shards hold equal parts of the sorted frame; else each holds the rows of its ranks
    int64_t atoms;    // of all ranks
    int64_t first_id; // if the rows are in the order of consecutive IDs; else 0
    int64_t largest_id;
    // Gets the next piece of this rank's shard, of whose `atoms` rows `first` came before. A shard has at least one,
    // and only that of an empty shard is empty. The rows are not sorted, and it takes their values, also on failure.
    MdStatus (*take)(void *context, MdRows rows, int64_t first, int64_t atoms);
    void *context;
} MdDeal;

// Collective. `mine` is sorted.
MdStatus md_deal_rows(const MdDeal *deal, const MdRows *mine);

#endif

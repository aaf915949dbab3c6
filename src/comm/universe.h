// The *universe* of -partition: what its partitions, each a simulation of its own, tell each other.
//
// A process holds one partition, or a part of one, or several on threads. Of each partition only the first rank takes
// part. Nothing here waits for a partition that has ended.
#ifndef MD_COMM_UNIVERSE_H
#define MD_COMM_UNIVERSE_H

#include "backend.h"
#include "base/log.h"
#include "comm/comm.h"

#include <signal.h>

typedef struct MdUniverse MdUniverse; // comm/open.h makes one

// Zeroed, it is the only one. A dry pass has the first two, but no universe.
typedef struct {
    int index, count;
    MdUniverse *universe;
    int first_rank;     // that it has in the universe, or would have if there were enough
    int in_process;     // partitions, this one included
    MdDeviceInfo card;  // of this process
    int ranks_on_card;  // the most on any GPU, of all partitions
    bool shares_folder; // with the others of its process
    int halts;          // of all partitions, that it has asked for or heeded
} MdPartition;

static inline int md_partition_count(const MdPartition *partition) {
    return partition->count ? partition->count : 1;
}

// As a signal, it says that another partition has failed.
enum { MD_SIGNAL_OF_FAILURE = SIGABRT };

// Answers other processes, so it must be called often. It gives the signal that is to stop all partitions, or 0.
int md_universe_poll(const MdPartition *partition);

// The rest are collective over `comm`, the ranks of the partition.

// To the main screen and log.
MdStatus md_universe_print(MdComm *comm, const MdPartition *partition, const char *text);
// How often any partition has drawn from this counter before.
MdStatus md_universe_draw(MdComm *comm, const MdPartition *partition, int counter, int64_t *draws);
// With `asks`, it tells the others to halt. Without, it says whether one of them has asked since the last such call.
MdStatus md_universe_halt(MdComm *comm, MdPartition *partition, bool asks, bool *halts);

enum { MD_SHARED_VALUES = 6 };
typedef struct {
    double value[MD_SHARED_VALUES];
} MdShare;

// Waits for the share of every partition, and puts them into `all`. *absent is -1, or a partition that has ended
// without giving its own.
MdStatus md_universe_share(MdComm *comm, const MdPartition *partition, const MdShare *mine, MdShare *all, int *absent);

// ---- For the code that starts partitions

// On the first rank of a partition, last of all. `error` is empty if it has not failed. A failure or a signal stops the
// others.
void md_universe_leave(const MdPartition *partition, const MdError *error, int signal);
// On the thread that has opened it: serves the others until all partitions have left. On the first process it fails
// with the first of their errors.
MdStatus md_universe_finish(MdUniverse *universe);
// It accepts NULL.
void md_universe_close(MdUniverse *universe);

#endif

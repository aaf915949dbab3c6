// Tells which rank has an ID, though no rank knows all. Each ID has a *home*, the rank that keeps its entry.
#ifndef MD_COMM_DIRECTORY_H
#define MD_COMM_DIRECTORY_H

#include "comm/comm.h"

// Zero it to start.
typedef struct {
    MdComm *comm;
    struct MdDirectoryEntry *entries;
    int64_t count;
} MdDirectory;

int md_directory_home(const MdComm *comm, int64_t id);
// Collective. Each rank gives the IDs that it has. Free it also if this fails.
MdStatus md_directory_make(MdDirectory *directory, MdComm *comm, const int64_t *ids, int count);
// Collective. The rank of each ID, or -1.
MdStatus md_directory_find(const MdDirectory *directory, const int64_t *ids, int count, int *ranks);
void md_directory_free(MdDirectory *directory);

// As md_comm_route, for rows in any order: row k goes to ranks[k], or nowhere if that is -1.
MdStatus md_directory_send(MdComm *comm, const void *rows, size_t row_bytes, const int *ranks, int count,
                           void **received, int64_t *received_rows);

#endif

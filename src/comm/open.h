// Making a communicator from one of MPI. All other code needs only comm/comm.h.
#ifndef MD_COMM_OPEN_H
#define MD_COMM_OPEN_H

#include "comm/universe.h"
#include "kernel/orderless.h"

#include <mpi.h>

// What each rank puts into an agreement. It has one size, so a failed rank can join without knowing what it is for.
enum { MD_BALLOT_VALUES = 20 };

typedef struct {
    int lowest_failed;
    int news;       // the bits of all ranks
    int64_t latest; // the maximum
    int count;      // of values to reduce on the way
    int sums;       // the first values, which are sums of doubles whatever `op` says
    MdCommOp op;
    bool integers;
    union {
        MdOrderless sum;
        double real;
        int64_t integer;
    } value[MD_BALLOT_VALUES];
} MdBallot;

struct MdComm {
    int rank, size, node_rank, node_load;
    bool has_mpi;
    MdTraffic traffic;
    int told;
    MdNews heard;

    // Of several ranks only
    MPI_Comm world;
    MPI_Comm failures; // keeps agreements apart from whatever collective a healthy rank is in
    MPI_Group everyone, node_mates;
    MPI_Datatype ballot_type;
    MPI_Op ballot_op;
    int64_t sent_less_received; // messages; over all ranks, those that are under way
    bool is_stuck;              // some could not be received after a failure
    bool agreed;                // on a failure
    MdBallot failed_ballot;     // outlives an agreement that never completes
};

#define MD_ALONE ((MdComm){.size = 1, .node_load = 1})

// Collective. A single rank sends nothing through MPI; with MPI_COMM_NULL it makes no call of MPI at all.
MdStatus md_comm_open(MdComm *comm, MPI_Comm given);
// Collective.
void md_comm_close(MdComm *comm);

// Collective over the ranks of all partitions. The first has the main log. `signal` is that of md_universe_poll, and
// others may set it too. md_universe_close is due even after a failure.
MdStatus md_universe_open(MdUniverse **universe, MdComm *comm, bool has_first_rank, int count, MdLog *log, int *signal);

#endif

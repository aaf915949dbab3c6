// Communication among all ranks, and how they agree on a failure.
//
// A rank that fails makes no further call here: it returns to the library's entry, which calls
// md_comm_agree_on_failure. Every collective below starts with the matching agreement, so the other ranks get MD_ERROR
// and the message from their next one, and return as well. Clean-up code must therefore never communicate.
#ifndef MD_COMM_COMM_H
#define MD_COMM_COMM_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { MD_COMM_SUM, MD_COMM_MAX, MD_COMM_MIN, MD_COMM_OR /* of the bits of integers */ } MdCommOp;

typedef struct {
    int rank;
    void *data;
    size_t bytes;
} MdMessage;

typedef struct MdComm MdComm; // comm/open.h

int md_comm_rank(const MdComm *comm);
int md_comm_size(const MdComm *comm);
// This rank's position among the processes of its node, and how many ranks work there. Both count all partitions.
int md_comm_node_rank(const MdComm *comm);
int md_comm_node_load(const MdComm *comm);
// The ranks of this communicator on this node.
int md_comm_node_size(const MdComm *comm);
bool md_comm_on_this_node(const MdComm *comm, int other);
// Whether several threads may call MPI at once.
bool md_comm_allows_threads(const MdComm *comm);

// Whether messages may be in CUDA device memory. Before version 5, Open MPI tells only how it was built, not whether
// the support is switched on.
typedef enum { MD_CUDA_UNSUPPORTED, MD_CUDA_BUILT_IN, MD_CUDA_WORKS } MdCudaSupport;
MdCudaSupport md_comm_cuda_support(const MdComm *comm);

// What communication has cost this rank. The calls below count their waiting and their messages; src/domain/ adds its
// own work. Zero it to start a measurement.
typedef struct {
    double exchange_seconds; // choosing, packing and unpacking atoms
    double wait_seconds;     // inside MPI
    double bytes, messages;  // sent to single ranks
} MdTraffic;

MdTraffic *md_comm_traffic(MdComm *comm);
// The time between these two, less any waiting inside MPI, counts as exchange.
double md_comm_begin_exchange(const MdComm *comm);
void md_comm_end_exchange(MdComm *comm, double began);

// Flags that travel with every agreement, and so with every collective, at no cost of their own.
typedef struct {
    int flags;          // that any rank had set at the last agreement
    int64_t agreements; // so far. Both are the same on all ranks
} MdNews;

void md_comm_tell(MdComm *comm, int flags);
MdNews md_comm_news(const MdComm *comm);

// Collective: fails if any rank has.
MdStatus md_comm_agree(MdComm *comm);
// The same after work that takes some ranks much longer than others, such as writing a file. A rank that has failed
// passes that status, and waits for the others without a time limit.
MdStatus md_comm_agree_after(MdComm *comm, MdStatus status);

typedef enum {
    MD_FAILURE_SHARED, // all ranks hold the same error, and no message is under way
    MD_FAILURE_MINE,   // some ranks never answered: this one must report and abort
    MD_FAILURE_OTHERS  // likewise, but a lower rank reports
} MdFailure;

MdFailure md_comm_agree_on_failure(MdComm *comm);
// The same with no time limit, where the others are sure to come.
void md_comm_await_failure(MdComm *comm);
// After MD_FAILURE_SHARED, on all ranks: lets collectives succeed again.
void md_comm_resume(MdComm *comm);
// Waits for all ranks, none of which may fail on its way. It also works after MD_FAILURE_SHARED.
void md_comm_barrier(const MdComm *comm);

// Collectives. Reductions are in place and give every rank the same bits; a small one travels with its agreement.
MdStatus md_comm_reduce(MdComm *comm, double *values, int count, MdCommOp op);
MdStatus md_comm_reduce_long(MdComm *comm, int64_t *values, int count, MdCommOp op);
// Sums and then maxima, with the bits of kernel/orderless.h, and the maximum of `latest`. Up to 20 travel together.
MdStatus md_comm_combine(MdComm *comm, double *values, int sums, int maxima, int64_t *latest);
// Whether all ranks have the same values.
MdStatus md_comm_compare(MdComm *comm, const int64_t *values, int count, bool *same);
// The sum of `value` over the lower ranks, and over all.
MdStatus md_comm_prefix(MdComm *comm, int64_t value, int64_t *before, int64_t *total);
MdStatus md_comm_broadcast(MdComm *comm, void *data, size_t bytes, int root);
// `all` receives each rank's `bytes`, in rank order.
MdStatus md_comm_gather_all(MdComm *comm, const void *mine, size_t bytes, void *all);
// One number for and from each rank.
MdStatus md_comm_transpose(MdComm *comm, const int *send, int *receive);

// Sends and receives, at most one each way for a peer, and waits for all. It has no agreement of its own, so that the
// halo of each step costs no collective. If it has to wait and a rank has failed, it joins the agreement and fails.
MdStatus md_comm_exchange(MdComm *comm, const MdMessage *sends, int send_count, const MdMessage *receives,
                          int receive_count);

// Collective. `rows` holds counts[r] rows for each rank r in turn; *received is allocated and filled in rank order.
MdStatus md_comm_route(MdComm *comm, const void *rows, const int *counts, size_t row_bytes, void **received,
                       int64_t *received_rows);

#endif

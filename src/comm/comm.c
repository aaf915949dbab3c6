#include "comm/comm.h"

#include "base/clock.h"
#include "base/memory.h"

#include <limits.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

// MPI's default handler ends the job when a call fails, so return codes carry no information here.

enum { TAG_DATA, TAG_FAILED };
enum { LARGEST_PIECE = 1 << 30 }; // MPI counts are ints
static const double PATIENCE = 3; // seconds for which a failed rank waits for the others

// What each rank puts into an agreement. It has one size, so a failed rank can join without knowing what it is for.
enum { BALLOT_VALUES = 12 };

typedef struct {
    int lowest_failed; // or the number of ranks
    int count;         // of values to reduce on the way
    MdCommOp op;
    bool integers;
    union {
        double real;
        int64_t integer;
    } value[BALLOT_VALUES];
} Ballot;

static int rank, size = 1, node_rank;
static MPI_Group everyone, node_mates;
static MPI_Comm failures; // keeps agreements apart from whatever collective a healthy rank is in
static MPI_Comm world;
static MPI_Datatype ballot_type;
static MPI_Op ballot_op;
static bool agreed;
static MdTraffic traffic;

static void merge_ballot(const Ballot *from, Ballot *into) {
    if (from->lowest_failed < into->lowest_failed)
        into->lowest_failed = from->lowest_failed;
    for (int k = 0; k < into->count && into->lowest_failed == size; k++) {
        bool larger = into->integers ? from->value[k].integer > into->value[k].integer
                                     : from->value[k].real > into->value[k].real;
        if (into->op == MD_COMM_SUM && into->integers)
            into->value[k].integer += from->value[k].integer;
        else if (into->op == MD_COMM_OR)
            into->value[k].integer |= from->value[k].integer;
        else if (into->op == MD_COMM_SUM)
            into->value[k].real += from->value[k].real;
        else if (!into->integers && isunordered(from->value[k].real, into->value[k].real))
            into->value[k].real = NAN; // in either order, so that all ranks agree
        else if (larger == (into->op == MD_COMM_MAX))
            into->value[k] = from->value[k];
    }
}

static void merge_ballots(void *from, void *into, int *count, __attribute__((unused)) MPI_Datatype *type) {
    for (int k = 0; k < *count; k++)
        merge_ballot((const Ballot *)from + k, (Ballot *)into + k);
}

void md_comm_start(void) {
    world = MPI_COMM_WORLD;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_dup(MPI_COMM_WORLD, &failures);
    MPI_Type_contiguous(sizeof(Ballot) / sizeof(int64_t), MPI_INT64_T, &ballot_type);
    MPI_Type_commit(&ballot_type);
    MPI_Op_create(merge_ballots, true, &ballot_op);
    MPI_Comm node;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &node_rank);
    MPI_Comm_group(node, &node_mates);
    MPI_Comm_group(MPI_COMM_WORLD, &everyone);
    MPI_Comm_free(&node);
}

void md_comm_isolate(bool alone) {
    world = alone ? MPI_COMM_SELF : MPI_COMM_WORLD;
    MPI_Comm_size(world, &size);
}

int md_comm_rank(void) {
    return rank;
}

int md_comm_size(void) {
    return size;
}

int md_comm_node_rank(void) {
    return node_rank;
}

bool md_comm_on_this_node(int other) {
    int there = MPI_UNDEFINED;
    MPI_Group_translate_ranks(everyone, 1, &other, node_mates, &there);
    return there != MPI_UNDEFINED;
}

MdCudaSupport md_comm_cuda_support(void) {
// Open MPI defines its macro even as 0, and the library that runs may not be the one that was built against.
#if defined(MPIX_CUDA_AWARE_SUPPORT) || defined(MPIX_GPU_SUPPORT_CUDA)
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0, major = 0;
    MPI_Get_library_version(library, &length);
    bool build_constant = sscanf(library, "Open MPI v%d", &major) == 1 && major < 5;
    if (MPIX_Query_cuda_support())
        return build_constant ? MD_CUDA_BUILT_IN : MD_CUDA_WORKS;
#endif
    return MD_CUDA_UNSUPPORTED;
}

MdTraffic *md_comm_traffic(void) {
    return &traffic;
}

double md_comm_begin_exchange(void) {
    return md_clock() - traffic.wait_seconds;
}

void md_comm_end_exchange(double began) {
    traffic.exchange_seconds += md_clock() - traffic.wait_seconds - began;
}

static void wait_for(MPI_Request *requests, int count) {
    double began = md_clock();
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    traffic.wait_seconds += md_clock() - began;
}

static void share_message(int from) {
    MPI_Bcast(md_error(), sizeof(MdError), MPI_BYTE, from, failures);
    agreed = true;
}

static MdStatus vote(Ballot *ballot) {
    if (size == 1)
        return MD_OK;
    if (agreed)
        return MD_ERROR;
    ballot->lowest_failed = size;
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, ballot, 1, ballot_type, ballot_op, failures, &request);
    wait_for(&request, 1);
    if (ballot->lowest_failed == size)
        return MD_OK;
    share_message(ballot->lowest_failed);
    return MD_ERROR;
}

MdStatus md_comm_agree(void) {
    return vote(&(Ballot){0});
}

static bool completes_within(MPI_Request *request, double seconds) {
    int done = 0;
    for (double end = md_clock() + seconds; !done && md_clock() < end; usleep(100))
        MPI_Test(request, &done, MPI_STATUS_IGNORE);
    return done;
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): requests stay open on purpose, since the job is about to abort
MdFailure md_comm_agree_on_failure(void) {
    if (size == 1 || agreed)
        return MD_FAILURE_SHARED;
    static Ballot ballot; // outlives an agreement that never completes
    ballot.lowest_failed = rank;
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, &ballot, 1, ballot_type, ballot_op, failures, &request);
    if (completes_within(&request, PATIENCE)) {
        share_message(ballot.lowest_failed);
        return MD_FAILURE_SHARED;
    }
    for (int higher = rank + 1; higher < size; higher++)
        MPI_Isend(NULL, 0, MPI_BYTE, higher, TAG_FAILED, failures, &request);
    MPI_Irecv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, TAG_FAILED, failures, &request);
    return completes_within(&request, PATIENCE / 3) ? MD_FAILURE_OTHERS : MD_FAILURE_MINE;
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

static MdStatus reduce(void *values, int count, MPI_Datatype type, MdCommOp op) {
    if (size == 1 || !count)
        return md_comm_agree();
    if (count <= BALLOT_VALUES) {
        Ballot ballot = {.count = count, .op = op, .integers = type == MPI_INT64_T};
        memcpy(ballot.value, values, (size_t)count * sizeof *ballot.value);
        MD_TRY(vote(&ballot));
        memcpy(values, ballot.value, (size_t)count * sizeof *ballot.value);
        return MD_OK;
    }
    MD_TRY(md_comm_agree());
    MPI_Op operation = op == MD_COMM_SUM   ? MPI_SUM
                       : op == MD_COMM_MAX ? MPI_MAX
                       : op == MD_COMM_MIN ? MPI_MIN
                                           : MPI_BOR;
    MPI_Allreduce(MPI_IN_PLACE, values, count, type, operation, world);
    return MD_OK;
}

MdStatus md_comm_reduce(double *values, int count, MdCommOp op) {
    return reduce(values, count, MPI_DOUBLE, op);
}

MdStatus md_comm_reduce_long(int64_t *values, int count, MdCommOp op) {
    return reduce(values, count, MPI_INT64_T, op);
}

MdStatus md_comm_prefix(int64_t value, int64_t *before, int64_t *total) {
    *total = value;
    MD_TRY(md_comm_reduce_long(total, 1, MD_COMM_SUM));
    MPI_Scan(&value, before, 1, MPI_INT64_T, MPI_SUM, world);
    *before -= value;
    return MD_OK;
}

static int piece_at(size_t offset, size_t bytes) {
    return bytes - offset < LARGEST_PIECE ? (int)(bytes - offset) : LARGEST_PIECE;
}

MdStatus md_comm_broadcast(void *data, size_t bytes, int root) {
    MD_TRY(md_comm_agree());
    for (size_t offset = 0; offset < bytes && size > 1; offset += LARGEST_PIECE)
        MPI_Bcast((char *)data + offset, piece_at(offset, bytes), MPI_BYTE, root, world);
    return MD_OK;
}

MdStatus md_comm_gather_all(const void *mine, size_t bytes, void *all) {
    MD_TRY(md_comm_agree());
    MPI_Allgather(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, world);
    return MD_OK;
}

MdStatus md_comm_transpose(const int *send, int *receive) {
    MD_TRY(md_comm_agree());
    MPI_Alltoall(send, 1, MPI_INT, receive, 1, MPI_INT, world);
    return MD_OK;
}

MdStatus md_comm_exchange(const MdMessage *sends, int send_count, const MdMessage *receives, int receive_count) {
    size_t pieces = 0;
    for (int k = 0; k < receive_count + send_count; k++)
        pieces += 1 + (k < receive_count ? receives[k] : sends[k - receive_count]).bytes / LARGEST_PIECE;
    MD_SCOPED MPI_Request *requests = NULL;
    MD_TRY(MD_NEW(requests, pieces));
    int open = 0;
    for (int k = 0; k < receive_count + send_count; k++) {
        MdMessage message = k < receive_count ? receives[k] : sends[k - receive_count];
        for (size_t offset = 0; offset < message.bytes; offset += LARGEST_PIECE) {
            char *data = (char *)message.data + offset;
            int bytes = piece_at(offset, message.bytes);
            if (k < receive_count)
                MPI_Irecv(data, bytes, MPI_BYTE, message.rank, TAG_DATA, world, &requests[open++]);
            else
                MPI_Isend(data, bytes, MPI_BYTE, message.rank, TAG_DATA, world, &requests[open++]);
        }
    }
    for (int k = 0; k < send_count; k++) {
        traffic.bytes += (double)sends[k].bytes;
        traffic.messages += sends[k].bytes > 0;
    }
    wait_for(requests, open);
    return MD_OK;
}

static void lay_out(MdMessage *messages, const void *rows, const int *counts, size_t row_bytes) {
    char *next = (char *)rows;
    for (int r = 0; r < size; r++) {
        messages[r] = (MdMessage){r, next, (size_t)counts[r] * row_bytes};
        if (counts[r])
            next += messages[r].bytes;
    }
}

MdStatus md_comm_exchange_rows(const void *rows, const int *sent, void *into, const int *received, size_t row_bytes) {
    MD_SCOPED MdMessage *messages = NULL;
    MD_TRY(MD_NEW(messages, 2 * size));
    lay_out(messages, rows, sent, row_bytes);
    lay_out(messages + size, into, received, row_bytes);
    return md_comm_exchange(messages, size, messages + size, size);
}

MdStatus md_comm_route(const void *rows, const int *counts, size_t row_bytes, void **received, int64_t *received_rows) {
    MD_SCOPED int *incoming = NULL;
    MD_TRY(MD_NEW(incoming, size));
    MD_TRY(md_comm_transpose(counts, incoming));
    *received_rows = 0;
    for (int r = 0; r < size; r++)
        *received_rows += incoming[r];
    MD_TRY(md_reallocate(received, (size_t)*received_rows, row_bytes));
    MD_TRY(md_comm_agree());
    return md_comm_exchange_rows(rows, counts, *received, incoming, row_bytes);
}

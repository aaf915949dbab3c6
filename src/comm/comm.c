#include "comm/comm.h"

#include "base/clock.h"
#include "base/memory.h"

#include <limits.h>
#include <mpi.h>
#include <unistd.h>

// MPI's default handler ends the job when a call fails, so return codes carry no information here.

enum { TAG_DATA, TAG_FAILED };
enum { LARGEST_PIECE = 1 << 30 }; // MPI counts are ints
static const double PATIENCE = 3; // seconds for which a failed rank waits for the others

static int rank, size = 1, node_rank;
static MPI_Comm failures; // keeps agreements apart from whatever collective a healthy rank is in
static MPI_Comm world;
static bool agreed;
static MdTraffic traffic;

void md_comm_start(void) {
    world = MPI_COMM_WORLD;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_dup(MPI_COMM_WORLD, &failures);
    MPI_Comm node;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &node_rank);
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

MdTraffic *md_comm_traffic(void) {
    return &traffic;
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

MdStatus md_comm_agree(void) {
    if (size == 1)
        return MD_OK;
    if (agreed)
        return MD_ERROR;
    int lowest_failed = size;
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, &lowest_failed, 1, MPI_INT, MPI_MIN, failures, &request);
    wait_for(&request, 1);
    if (lowest_failed == size)
        return MD_OK;
    share_message(lowest_failed);
    return MD_ERROR;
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
    static int lowest_failed; // outlives an agreement that never completes
    lowest_failed = rank;
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, &lowest_failed, 1, MPI_INT, MPI_MIN, failures, &request);
    if (completes_within(&request, PATIENCE)) {
        share_message(lowest_failed);
        return MD_FAILURE_SHARED;
    }
    for (int higher = rank + 1; higher < size; higher++)
        MPI_Isend(NULL, 0, MPI_BYTE, higher, TAG_FAILED, failures, &request);
    MPI_Irecv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, TAG_FAILED, failures, &request);
    return completes_within(&request, PATIENCE / 3) ? MD_FAILURE_OTHERS : MD_FAILURE_MINE;
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

static MdStatus reduce(void *values, int count, MPI_Datatype type, MdCommOp op) {
    if (size == 1)
        return MD_OK;
    MD_TRY(md_comm_agree());
    MPI_Op operation = op == MD_COMM_SUM ? MPI_SUM : op == MD_COMM_MAX ? MPI_MAX : MPI_MIN;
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

MdStatus md_comm_route(const void *rows, const int *counts, size_t row_bytes, void **received, int64_t *received_rows) {
    MD_SCOPED int *incoming = NULL;
    MD_SCOPED MdMessage *messages = NULL;
    MD_TRY(MD_NEW(incoming, size));
    MD_TRY(MD_NEW(messages, 2 * size));
    MD_TRY(md_comm_transpose(counts, incoming));
    *received_rows = 0;
    for (int r = 0; r < size; r++)
        *received_rows += incoming[r];
    MD_TRY(md_reallocate(received, (size_t)*received_rows, row_bytes));
    lay_out(messages, rows, counts, row_bytes);
    lay_out(messages + size, *received, incoming, row_bytes);
    MD_TRY(md_comm_agree());
    return md_comm_exchange(messages, size, messages + size, size);
}

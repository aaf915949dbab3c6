#include "comm/open.h"

#include "base/clock.h"
#include "base/memory.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

// MPI ends the job when a call fails, so return codes carry no information here.

enum { TAG_DATA, TAG_FAILED };
enum { NOBODY = INT_MAX };
enum { LARGEST_PIECE = 1 << 30 }; // MPI counts are ints
// In seconds. A failed rank waits for the others to agree, then calls them, and waits again. A rank that waits in an
// exchange listens for such a call.
static const double BEFORE_CALLING = 0.1, PATIENCE = 3, BEFORE_LISTENING = 0.01;

static void merge_ballot(const MdBallot *from, MdBallot *into) {
    if (from->lowest_failed < into->lowest_failed)
        into->lowest_failed = from->lowest_failed;
    into->news |= from->news;
    into->latest = from->latest > into->latest ? from->latest : into->latest;
    for (int k = 0; k < into->count && into->lowest_failed == NOBODY; k++) {
        double sign = into->op == MD_COMM_MAX ? 1 : -1;
        if (k < into->sums)
            md_orderless_add(&into->value[k].sum, from->value[k].sum);
        else if (!into->integers)
            into->value[k].real = sign * md_orderless_max(sign * into->value[k].real, sign * from->value[k].real) + 0.0;
        else if (into->op == MD_COMM_SUM)
            into->value[k].integer += from->value[k].integer;
        else if (into->op == MD_COMM_OR)
            into->value[k].integer |= from->value[k].integer;
        else if ((from->value[k].integer > into->value[k].integer) == (into->op == MD_COMM_MAX))
            into->value[k].integer = from->value[k].integer;
    }
}

static void merge_ballots(void *from, void *into, int *count, __attribute__((unused)) MPI_Datatype *type) {
    for (int k = 0; k < *count; k++)
        merge_ballot((const MdBallot *)from + k, (MdBallot *)into + k);
}

static MPI_Comm duplicate(MPI_Comm given) {
    MPI_Comm own;
    MPI_Comm_dup(given, &own);
    MPI_Comm_set_errhandler(own, MPI_ERRORS_ARE_FATAL);
    return own;
}

MdStatus md_comm_open(MdComm *comm, MPI_Comm given) {
    *comm = MD_ALONE;
    if (given == MPI_COMM_NULL)
        return MD_OK;
    int started = 0, ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (!started || ended)
        return md_fail("MPI is not running: call MPI_Init first, or give MPI_COMM_NULL");
    comm->has_mpi = true;
    MPI_Comm_size(given, &comm->size);
    if (comm->size == 1)
        return MD_OK;
    comm->world = duplicate(given);
    comm->failures = duplicate(given);
    MPI_Comm_rank(comm->world, &comm->rank);
    MPI_Type_contiguous(sizeof(MdBallot) / sizeof(int64_t), MPI_INT64_T, &comm->ballot_type);
    MPI_Type_commit(&comm->ballot_type);
    MPI_Op_create(merge_ballots, true, &comm->ballot_op);
    MPI_Comm node;
    MPI_Comm_split_type(comm->world, MPI_COMM_TYPE_SHARED, comm->rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &comm->node_rank);
    MPI_Comm_size(node, &comm->node_load);
    MPI_Comm_group(node, &comm->node_mates);
    MPI_Comm_group(comm->world, &comm->everyone);
    MPI_Comm_free(&node);
    return MD_OK;
}

void md_comm_close(MdComm *comm) {
    if (comm->size == 1)
        return;
    MPI_Group_free(&comm->everyone);
    MPI_Group_free(&comm->node_mates);
    MPI_Op_free(&comm->ballot_op);
    MPI_Type_free(&comm->ballot_type);
    MPI_Comm_free(&comm->failures);
    MPI_Comm_free(&comm->world);
}

int md_comm_rank(const MdComm *comm) {
    return comm->rank;
}

int md_comm_size(const MdComm *comm) {
    return comm->size;
}

int md_comm_node_rank(const MdComm *comm) {
    return comm->node_rank;
}

int md_comm_node_load(const MdComm *comm) {
    return comm->node_load;
}

int md_comm_node_size(const MdComm *comm) {
    int size = 1;
    if (comm->size > 1)
        MPI_Group_size(comm->node_mates, &size);
    return size;
}

bool md_comm_on_this_node(const MdComm *comm, int other) {
    int there = MPI_UNDEFINED;
    MPI_Group_translate_ranks(comm->everyone, 1, &other, comm->node_mates, &there);
    return there != MPI_UNDEFINED;
}

bool md_comm_allows_threads(const MdComm *comm) {
    int level = MPI_THREAD_SINGLE;
    if (comm->has_mpi)
        MPI_Query_thread(&level);
    return level == MPI_THREAD_MULTIPLE;
}

MdCudaSupport md_comm_cuda_support(const MdComm *comm) {
    if (!comm->has_mpi)
        return MD_CUDA_UNSUPPORTED;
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

MdTraffic *md_comm_traffic(MdComm *comm) {
    return &comm->traffic;
}

double md_comm_begin_exchange(const MdComm *comm) {
    return md_clock() - comm->traffic.wait_seconds;
}

void md_comm_end_exchange(MdComm *comm, double began) {
    comm->traffic.exchange_seconds += md_clock() - comm->traffic.wait_seconds - began;
}

// Receives and drops the messages that no exchange will take any more, so that every send completes.
static void drain(MdComm *comm) {
    for (int64_t under_way = 1; under_way > 0;) {
        MPI_Status message;
        int found = 0, bytes = 0;
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm->world, &found, &message);
        if (!found) {
            MPI_Allreduce(&comm->sent_less_received, &under_way, 1, MPI_INT64_T, MPI_SUM, comm->failures);
            continue;
        }
        MPI_Get_count(&message, MPI_BYTE, &bytes);
        MD_SCOPED void *data = md_allocate((size_t)bytes, 1);
        comm->is_stuck = !data;
        if (comm->is_stuck)
            return;
        MPI_Recv(data, bytes, MPI_BYTE, message.MPI_SOURCE, message.MPI_TAG, comm->world, MPI_STATUS_IGNORE);
        comm->sent_less_received--;
    }
}

static void share_failure(MdComm *comm, int from) {
    int lasts = md_error()->lasts;
    MPI_Bcast(md_error(), sizeof(MdError), MPI_BYTE, from, comm->failures);
    MPI_Allreduce(MPI_IN_PLACE, &lasts, 1, MPI_INT, MPI_LOR, comm->failures);
    md_error()->lasts = lasts;
    comm->agreed = true;
    drain(comm);
}

void md_comm_tell(MdComm *comm, int flags) {
    comm->told = flags;
}

MdNews md_comm_news(const MdComm *comm) {
    return comm->size == 1 ? (MdNews){comm->told} : comm->heard;
}

static MdStatus cast(MdComm *comm, MdBallot *ballot) {
    if (comm->size == 1)
        return MD_OK;
    if (comm->agreed)
        return MD_ERROR;
    ballot->news = comm->told;
    double began = md_clock();
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, ballot, 1, comm->ballot_type, comm->ballot_op, comm->failures, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    comm->traffic.wait_seconds += md_clock() - began;
    if (ballot->lowest_failed != NOBODY) {
        share_failure(comm, ballot->lowest_failed);
        return MD_ERROR;
    }
    comm->heard = (MdNews){ballot->news, comm->heard.agreements + 1};
    return MD_OK;
}

MdStatus md_comm_agree(MdComm *comm) {
    return cast(comm, &(MdBallot){NOBODY});
}

void md_comm_await_failure(MdComm *comm) {
    (void)cast(comm, &(MdBallot){comm->rank}); // it can only fail
}

MdStatus md_comm_agree_after(MdComm *comm, MdStatus status) {
    if (status == MD_OK)
        return md_comm_agree(comm);
    md_comm_await_failure(comm);
    return MD_ERROR;
}

static bool completes_within(MPI_Request *request, double seconds) {
    int done = 0;
    for (double end = md_clock() + seconds; !done && md_clock() < end; usleep(100))
        MPI_Test(request, &done, MPI_STATUS_IGNORE);
    return done;
}

static void call_everyone(MdComm *comm) {
    for (int other = 0; other < comm->size; other++) {
        if (other == comm->rank)
            continue;
        MPI_Request request;
        MPI_Isend(NULL, 0, MPI_BYTE, other, TAG_FAILED, comm->world, &request);
        MPI_Request_free(&request);
        comm->sent_less_received++;
    }
}

static bool has_called(const MdComm *comm, int other) {
    int found = 0;
    MPI_Iprobe(other, TAG_FAILED, comm->world, &found, MPI_STATUS_IGNORE);
    return found;
}

MdFailure md_comm_agree_on_failure(MdComm *comm) {
    if (comm->size > 1 && !comm->agreed) {
        MdBallot *ballot = &comm->failed_ballot;
        *ballot = (MdBallot){comm->rank};
        MPI_Request request;
        MPI_Iallreduce(MPI_IN_PLACE, ballot, 1, comm->ballot_type, comm->ballot_op, comm->failures, &request);
        bool answered = completes_within(&request, BEFORE_CALLING);
        if (!answered)
            call_everyone(comm);
        if (answered || completes_within(&request, PATIENCE))
            share_failure(comm, ballot->lowest_failed);
    }
    for (int lower = 0; lower < comm->rank && !comm->agreed; lower++)
        if (has_called(comm, lower))
            return MD_FAILURE_OTHERS;
    return comm->size == 1 || (comm->agreed && !comm->is_stuck) ? MD_FAILURE_SHARED : MD_FAILURE_MINE;
}

void md_comm_resume(MdComm *comm) {
    comm->agreed = false;
}

void md_comm_barrier(const MdComm *comm) {
    if (comm->size > 1)
        MPI_Barrier(comm->failures);
}

static void fill_ballot(MdBallot *ballot, const void *values) {
    for (int k = 0; k < ballot->count; k++)
        if (k < ballot->sums)
            ballot->value[k].sum = md_orderless(((const double *)values)[k]);
        else
            memcpy(&ballot->value[k], (const int64_t *)values + k, sizeof(int64_t));
}

static void read_ballot(const MdBallot *ballot, void *values) {
    for (int k = 0; k < ballot->count; k++)
        if (k < ballot->sums)
            ((double *)values)[k] = md_orderless_value(&ballot->value[k].sum);
        else
            memcpy((int64_t *)values + k, &ballot->value[k], sizeof(int64_t));
}

// The first ballot is the agreement, and any others follow it.
MdStatus md_comm_combine(MdComm *comm, double *values, int sums, int maxima, int64_t *latest) {
    if (comm->size == 1)
        return MD_OK;
    int count = md_max((sums + maxima + MD_BALLOT_VALUES - 1) / MD_BALLOT_VALUES, 1);
    MD_SCOPED MdBallot *ballots = NULL;
    MD_TRY(MD_NEW(ballots, count));
    for (int n = 0, first = 0; n < count; n++, first += MD_BALLOT_VALUES) {
        ballots[n] = (MdBallot){NOBODY, .latest = *latest, .count = md_min(sums + maxima - first, MD_BALLOT_VALUES),
                                .sums = sums - first, .op = MD_COMM_MAX};
        if (ballots[n].count)
            fill_ballot(&ballots[n], values + first);
    }
    MD_TRY(cast(comm, ballots));
    if (count > 1)
        MPI_Allreduce(MPI_IN_PLACE, ballots + 1, count - 1, comm->ballot_type, comm->ballot_op, comm->world);
    for (int n = 0; n < count && ballots[n].count; n++)
        read_ballot(&ballots[n], values + (ptrdiff_t)n * MD_BALLOT_VALUES);
    *latest = ballots->latest;
    return MD_OK;
}

static MdStatus reduce(MdComm *comm, void *values, int count, MPI_Datatype type, MdCommOp op) {
    if (comm->size == 1 || !count)
        return md_comm_agree(comm);
    if (count <= MD_BALLOT_VALUES) {
        bool integers = type == MPI_INT64_T;
        MdBallot ballot = {NOBODY, .count = count, .sums = op == MD_COMM_SUM && !integers ? count : 0, op, integers};
        fill_ballot(&ballot, values);
        MD_TRY(cast(comm, &ballot));
        read_ballot(&ballot, values);
        return MD_OK;
    }
    MD_TRY(md_comm_agree(comm));
    MPI_Op operation = op == MD_COMM_SUM   ? MPI_SUM
                       : op == MD_COMM_MAX ? MPI_MAX
                       : op == MD_COMM_MIN ? MPI_MIN
                                           : MPI_BOR;
    MPI_Allreduce(MPI_IN_PLACE, values, count, type, operation, comm->world);
    return MD_OK;
}

MdStatus md_comm_reduce(MdComm *comm, double *values, int count, MdCommOp op) {
    return reduce(comm, values, count, MPI_DOUBLE, op);
}

MdStatus md_comm_reduce_long(MdComm *comm, int64_t *values, int count, MdCommOp op) {
    return reduce(comm, values, count, MPI_INT64_T, op);
}

MdStatus md_comm_compare(MdComm *comm, const int64_t *values, int count, bool *same) {
    *same = true;
    for (int k = 0; k < count; k++) {
        int64_t bounds[] = {values[k], -values[k]};
        MD_TRY(md_comm_reduce_long(comm, bounds, MD_COUNT(bounds), MD_COMM_MAX));
        *same &= bounds[0] == -bounds[1];
    }
    return MD_OK;
}

MdStatus md_comm_prefix(MdComm *comm, int64_t value, int64_t *before, int64_t *total) {
    *total = value;
    MD_TRY(md_comm_reduce_long(comm, total, 1, MD_COMM_SUM));
    *before = value;
    if (comm->size > 1)
        MPI_Scan(&value, before, 1, MPI_INT64_T, MPI_SUM, comm->world);
    *before -= value;
    return MD_OK;
}

static int piece_at(size_t offset, size_t bytes) {
    return bytes - offset < LARGEST_PIECE ? (int)(bytes - offset) : LARGEST_PIECE;
}

MdStatus md_comm_broadcast(MdComm *comm, void *data, size_t bytes, int root) {
    MD_TRY(md_comm_agree(comm));
    for (size_t offset = 0; offset < bytes && comm->size > 1; offset += LARGEST_PIECE)
        MPI_Bcast((char *)data + offset, piece_at(offset, bytes), MPI_BYTE, root, comm->world);
    return MD_OK;
}

MdStatus md_comm_gather_all(MdComm *comm, const void *mine, size_t bytes, void *all) {
    MD_TRY(md_comm_agree(comm));
    if (comm->size == 1)
        memcpy(all, mine, bytes);
    else
        MPI_Allgather(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, comm->world);
    return MD_OK;
}

MdStatus md_comm_transpose(MdComm *comm, const int *send, int *receive) {
    MD_TRY(md_comm_agree(comm));
    if (comm->size == 1)
        *receive = *send;
    else
        MPI_Alltoall(send, 1, MPI_INT, receive, 1, MPI_INT, comm->world);
    return MD_OK;
}

// A rank that has failed will never send or receive. Its call leads here, and the receives come first among the
// requests.
static MdStatus give_up_exchange(MdComm *comm, MPI_Request *requests, int count, int receives) {
    for (int k = 0; k < receives; k++) {
        MPI_Status outcome;
        int cancelled = 0;
        MPI_Cancel(&requests[k]);
        MPI_Wait(&requests[k], &outcome);
        MPI_Test_cancelled(&outcome, &cancelled);
        comm->sent_less_received += cancelled != 0;
    }
    MdStatus status = md_comm_agree(comm);
    if (!comm->is_stuck)
        MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    return status;
}

static MdStatus await_exchange(MdComm *comm, MPI_Request *requests, int count, int receives) {
    double began = md_clock();
    comm->sent_less_received += count - 2 * receives;
    for (int done = 0; !done;) {
        MPI_Testall(count, requests, &done, MPI_STATUSES_IGNORE);
        if (!done && md_clock() - began > BEFORE_LISTENING && has_called(comm, MPI_ANY_SOURCE))
            return give_up_exchange(comm, requests, count, receives);
    }
    comm->traffic.wait_seconds += md_clock() - began;
    return MD_OK;
}

MdStatus md_comm_exchange(MdComm *comm, const MdMessage *sends, int send_count, const MdMessage *receives,
                          int receive_count) {
    if (comm->size == 1) {
        if (send_count && sends->bytes)
            memcpy(receives->data, sends->data, sends->bytes);
        return MD_OK;
    }
    size_t pieces = 0;
    for (int k = 0; k < receive_count + send_count; k++)
        pieces += 1 + (k < receive_count ? receives[k] : sends[k - receive_count]).bytes / LARGEST_PIECE;
    MD_SCOPED MPI_Request *requests = NULL;
    MD_TRY(MD_NEW(requests, pieces));
    int open = 0, open_receives = 0;
    for (int k = 0; k < receive_count + send_count; k++) {
        MdMessage message = k < receive_count ? receives[k] : sends[k - receive_count];
        for (size_t offset = 0; offset < message.bytes; offset += LARGEST_PIECE) {
            char *data = (char *)message.data + offset;
            int bytes = piece_at(offset, message.bytes);
            open_receives += k < receive_count;
            if (k < receive_count)
                MPI_Irecv(data, bytes, MPI_BYTE, message.rank, TAG_DATA, comm->world, &requests[open++]);
            else
                MPI_Isend(data, bytes, MPI_BYTE, message.rank, TAG_DATA, comm->world, &requests[open++]);
        }
    }
    for (int k = 0; k < send_count; k++) {
        comm->traffic.bytes += (double)sends[k].bytes;
        comm->traffic.messages += sends[k].bytes > 0;
    }
    return await_exchange(comm, requests, open, open_receives);
}

static void lay_out(const MdComm *comm, MdMessage *messages, const void *rows, const int *counts, size_t row_bytes) {
    char *next = (char *)rows;
    for (int r = 0; r < comm->size; r++) {
        messages[r] = (MdMessage){r, next, (size_t)counts[r] * row_bytes};
        if (counts[r])
            next += messages[r].bytes;
    }
}

static MdStatus exchange_rows(MdComm *comm, const void *rows, const int *sent, void *into, const int *received,
                              size_t row_bytes) {
    MD_SCOPED MdMessage *messages = NULL;
    MD_TRY(MD_NEW(messages, 2 * comm->size));
    lay_out(comm, messages, rows, sent, row_bytes);
    lay_out(comm, messages + comm->size, into, received, row_bytes);
    return md_comm_exchange(comm, messages, comm->size, messages + comm->size, comm->size);
}

MdStatus md_comm_route(MdComm *comm, const void *rows, const int *counts, size_t row_bytes, void **received,
                       int64_t *received_rows) {
    MD_SCOPED int *incoming = NULL;
    MD_TRY(MD_NEW(incoming, comm->size));
    MD_TRY(md_comm_transpose(comm, counts, incoming));
    *received_rows = 0;
    for (int r = 0; r < comm->size; r++)
        *received_rows += incoming[r];
    MD_TRY(md_reallocate(received, (size_t)*received_rows, row_bytes));
    MD_TRY(md_comm_agree(comm));
    return exchange_rows(comm, rows, counts, *received, incoming, row_bytes);
}

// Partitions post *notices*, and each process keeps what it has heard. The first one also has the counters and the log.
// Only the thread that opened the universe, the *postman*, calls MPI: it is the partition's own if there is just one.
#include "comm/universe.h"

#include "base/memory.h"
#include "comm/open.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

// The first two go to the first process, which sends the third back. The others go to all.
typedef enum { PRINT, DRAW, DRAWN, HALT, SHARE, LEAVE } Kind;
enum { COUNTERS = 1024 }; // that may be in use at once
enum { POSTMAN_MICROSECONDS = 20 };

typedef struct {
    Kind kind;
    int partition;
    int64_t number; // a counter, a number of draws or halts, or a signal
    MdShare share;
    MdError error; // PRINT has its text here. The other kinds but LEAVE are sent without it
} Notice;

typedef struct Letter {
    const Notice *notice; // NULL once it is sent
    struct Letter *next;
} Letter;

typedef struct {
    int64_t shares;   // so far
    MdShare share[2]; // used in turn, since a partition can be one round ahead of another
    int64_t drawn;    // -1 while it waits for that
    bool has_left;
} Member;

struct MdUniverse {
    MPI_Comm firsts; // the processes that have a first rank of a partition; MPI_COMM_NULL on others, or if there is one
    int process, processes;
    pthread_t postman;
    MPI_Request *requests; // one for each process
    MdLog *log;
    int *signal;

    pthread_mutex_t lock; // of the rest
    pthread_cond_t news;
    Letter *outbox;
    int count, left;
    Member *members;
    int64_t shares[2], halts;
    struct {
        int64_t name, draws;
    } counters[COUNTERS];
    MdError failure; // the first
};

static void raise_signal(MdUniverse *universe, int signal) {
    __atomic_compare_exchange_n(universe->signal, &(int){0}, signal, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

static void hear_leave(MdUniverse *universe, const Notice *notice) {
    const MdError *error = &notice->error;
    universe->members[notice->partition].has_left = true;
    universe->left++;
    raise_signal(universe, error->message[0] ? MD_SIGNAL_OF_FAILURE : (int)notice->number);
    if (error->message[0] && !universe->failure.message[0]) {
        universe->failure = *error;
        snprintf(universe->failure.message, MD_ERROR_LENGTH, "Partition %d: %.1000s", notice->partition,
                 error->message);
    }
}

static int64_t draw(MdUniverse *universe, int64_t name) {
    __auto_type counter = &universe->counters[name % COUNTERS];
    if (counter->name > name) // it has been used up long ago
        return INT32_MAX;
    if (counter->name < name)
        counter->draws = 0;
    counter->name = name;
    return counter->draws++;
}

static void hear(MdUniverse *universe, const Notice *notice, int from) {
    Member *member = &universe->members[notice->partition];
    int turn = (int)(member->shares % 2);
    switch (notice->kind) {
    case PRINT:
        md_log(universe->log, "%s", notice->error.message);
        (void)md_log_flush(universe->log); // closing the log reports it again
        md_error_clear();
        return;
    case DRAW:
        member->drawn = draw(universe, notice->number);
        if (from != universe->process) // which is waiting for it
            MPI_Send(&(Notice){DRAWN, notice->partition, member->drawn}, offsetof(Notice, error), MPI_BYTE, from, 0,
                     universe->firsts);
        break;
    case DRAWN:
        member->drawn = notice->number;
        break;
    case HALT:
        universe->halts = notice->number > universe->halts ? notice->number : universe->halts;
        return;
    case SHARE:
        member->share[turn] = notice->share;
        member->shares++;
        if (++universe->shares[turn] % universe->count)
            return;
        break;
    default:
        hear_leave(universe, notice);
    }
    pthread_cond_broadcast(&universe->news);
}

static bool is_postman(const MdUniverse *universe) {
    return universe->processes > 1 && pthread_equal(pthread_self(), universe->postman);
}

static void receive_all(MdUniverse *universe) {
    for (;;) {
        MPI_Status status;
        Notice notice;
        int found = 0;
        MPI_Iprobe(MPI_ANY_SOURCE, 0, universe->firsts, &found, &status);
        if (!found)
            return;
        MPI_Recv(&notice, sizeof notice, MPI_BYTE, status.MPI_SOURCE, 0, universe->firsts, MPI_STATUS_IGNORE);
        hear(universe, &notice, status.MPI_SOURCE);
    }
}

static int addressees(const MdUniverse *universe, const Notice *notice) {
    return notice->kind <= DRAW ? 1 : universe->processes;
}

static void send(MdUniverse *universe, const Notice *notice) {
    int bytes = notice->kind == PRINT || notice->kind == LEAVE ? sizeof *notice : offsetof(Notice, error), open = 0;
    for (int to = 0; to < addressees(universe, notice); to++)
        if (to != universe->process)
            MPI_Isend(notice, bytes, MPI_BYTE, to, 0, universe->firsts, &universe->requests[open++]);
    for (int done = 0; !done; receive_all(universe))
        MPI_Testall(open, universe->requests, &done, MPI_STATUSES_IGNORE);
}

static void deliver(MdUniverse *universe) {
    if (!is_postman(universe))
        return;
    if (universe->outbox)
        pthread_cond_broadcast(&universe->news);
    for (; universe->outbox; universe->outbox = universe->outbox->next) {
        send(universe, universe->outbox->notice);
        universe->outbox->notice = NULL;
    }
    receive_all(universe);
}

static void await_news(MdUniverse *universe) {
    if (!is_postman(universe)) {
        pthread_cond_wait(&universe->news, &universe->lock);
        return;
    }
    pthread_mutex_unlock(&universe->lock);
    usleep(POSTMAN_MICROSECONDS);
    pthread_mutex_lock(&universe->lock);
    deliver(universe);
}

// With the lock held, as for all of the above.
static void post(MdUniverse *universe, const Notice *notice) {
    if (universe->processes > 1) {
        Letter letter = {notice, universe->outbox};
        universe->outbox = &letter;
        for (deliver(universe); letter.notice;)
            await_news(universe);
    }
    if (universe->process < addressees(universe, notice))
        hear(universe, notice, universe->process);
}

static void unlock(MdUniverse *const *universe) {
    pthread_mutex_unlock(&(*universe)->lock);
}

static MdUniverse *lock(MdUniverse *universe) {
    pthread_mutex_lock(&universe->lock);
    return universe;
}

#define LOCKED(name, universe) __attribute__((cleanup(unlock))) MdUniverse *const name = lock(universe)

int md_universe_poll(const MdPartition *partition) {
    if (!partition->universe)
        return 0;
    if (is_postman(partition->universe)) {
        LOCKED(universe, partition->universe);
        deliver(universe);
    }
    return __atomic_load_n(partition->universe->signal, __ATOMIC_RELAXED);
}

MdStatus md_universe_print(MdComm *comm, const MdPartition *partition, const char *text) {
    while (md_comm_rank(comm) == 0 && *text) {
        LOCKED(universe, partition->universe);
        Notice notice = {PRINT, partition->index};
        text = stpncpy(notice.error.message, text, MD_ERROR_LENGTH - 1) - notice.error.message + text;
        post(universe, &notice);
    }
    return md_comm_agree(comm);
}

MdStatus md_universe_draw(MdComm *comm, const MdPartition *partition, int counter, int64_t *draws) {
    if (md_comm_rank(comm) == 0) {
        LOCKED(universe, partition->universe);
        Member *self = &universe->members[partition->index];
        self->drawn = -1;
        for (post(universe, &(Notice){DRAW, partition->index, counter}); self->drawn < 0;)
            await_news(universe);
        *draws = self->drawn;
    }
    return md_comm_broadcast(comm, draws, sizeof *draws, 0);
}

MdStatus md_universe_halt(MdComm *comm, MdPartition *partition, bool asks, bool *halts) {
    if (md_comm_rank(comm) == 0) {
        LOCKED(universe, partition->universe);
        deliver(universe);
        *halts = asks || universe->halts > partition->halts;
        partition->halts += *halts;
        if (asks)
            post(universe, &(Notice){HALT, partition->index, partition->halts});
    }
    return md_comm_broadcast(comm, halts, sizeof *halts, 0);
}

// One that has left before giving so many shares, or -1.
static int find_absent(const MdUniverse *universe, int64_t shares) {
    for (int k = 0; k < universe->count && universe->left; k++)
        if (universe->members[k].has_left && universe->members[k].shares < shares)
            return k;
    return -1;
}

MdStatus md_universe_share(MdComm *comm, const MdPartition *partition, const MdShare *mine, MdShare *all, int *absent) {
    if (md_comm_rank(comm) == 0) {
        LOCKED(universe, partition->universe);
        int64_t round = universe->members[partition->index].shares;
        post(universe, &(Notice){SHARE, partition->index, .share = *mine});
        while ((*absent = find_absent(universe, round + 1)) < 0 &&
               universe->shares[round % 2] < (round / 2 + 1) * universe->count)
            await_news(universe);
        for (int k = 0; k < universe->count; k++)
            all[k] = universe->members[k].share[round % 2];
    }
    MD_TRY(md_comm_broadcast(comm, absent, sizeof *absent, 0));
    return md_comm_broadcast(comm, all, (size_t)partition->count * sizeof *all, 0);
}

void md_universe_leave(const MdPartition *partition, const MdError *error, int signal) {
    LOCKED(universe, partition->universe);
    post(universe, &(Notice){LEAVE, partition->index, signal, .error = *error});
}

MdStatus md_universe_finish(MdUniverse *given) {
    LOCKED(universe, given);
    while (universe->processes && universe->left < universe->count)
        await_news(universe);
    if (universe->process != 0 || !universe->failure.message[0])
        return MD_OK;
    *md_error() = universe->failure;
    return MD_ERROR;
}

MdStatus md_universe_open(MdUniverse **opened, MdComm *comm, bool has_first_rank, int count, MdLog *log, int *signal) {
    MD_TRY(MD_NEW(*opened, 1));
    MdUniverse *universe = *opened;
    *universe = (MdUniverse){
        MPI_COMM_NULL,    .processes = has_first_rank,       .postman = pthread_self(),        .log = log,
        .signal = signal, .lock = PTHREAD_MUTEX_INITIALIZER, .news = PTHREAD_COND_INITIALIZER, .count = count};
    MD_TRY(MD_NEW(universe->members, count));
    MD_TRY(MD_NEW(universe->requests, comm->size));
    MD_TRY(md_comm_agree(comm));
    if (comm->size > 1)
        MPI_Comm_split(comm->world, has_first_rank ? 0 : MPI_UNDEFINED, comm->rank, &universe->firsts);
    if (universe->firsts != MPI_COMM_NULL) {
        MPI_Comm_rank(universe->firsts, &universe->process);
        MPI_Comm_size(universe->firsts, &universe->processes);
    }
    return MD_OK;
}

void md_universe_close(MdUniverse *universe) {
    if (!universe)
        return;
    if (universe->firsts != MPI_COMM_NULL)
        MPI_Comm_free(&universe->firsts);
    free(universe->members);
    free(universe->requests);
    free(universe);
}

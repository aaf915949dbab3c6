// -partition. The caller's instance keeps the main screen and log, and each partition is an instance of its own.
#include "base/memory.h"
#include "library/instance.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>

enum { MOST_IN_PROCESS = 4096 };
enum { LOG, SCREEN, REPORT, CHECKPOINT, FILES };

typedef struct {
    Mdrun *instance; // NULL once it is closed
    MdPartition partition;
    char *files[FILES];
    pthread_t thread;
    bool has_thread, is_stranded;
    int exit_status;
    MdError error;
} Replica;

// The partitions of this process.
typedef struct {
    MdUniverse *universe;
    Replica *replicas;
    int first, count;
    MPI_Comm ranks; // of the one partition, if it has several
} Local;

static void free_local(Local *local) {
    for (int k = 0; k < local->count && local->replicas; k++) {
        mdrun_close(local->replicas[k].instance, NULL);
        for (int file = 0; file < FILES; file++)
            free(local->replicas[k].files[file]);
    }
    free(local->replicas);
    if (local->ranks != MPI_COMM_NULL)
        MPI_Comm_free(&local->ranks);
    md_universe_close(local->universe);
}

static int first_rank_of(const MdOptions *options, int partition) {
    int rank = 0;
    for (int k = 0; k < partition; k++)
        rank += options->partition_sizes[k];
    return rank;
}

// With too few ranks each takes a run of whole partitions, whatever their sizes.
static MdStatus divide(Mdrun *parent, Local *local, bool *has_first_rank) {
    const MdOptions *options = &parent->options;
    MdComm *comm = &parent->comm;
    int64_t count = options->partitions, wanted = first_rank_of(options, options->partitions);
    *has_first_rank = true;
    if (comm->size < count || comm->size == 1) {
        local->first = (int)(count * comm->rank / comm->size);
        local->count = (int)(count * (comm->rank + 1) / comm->size) - local->first;
        if (count > (int64_t)MOST_IN_PROCESS * comm->size)
            return md_fail("-partition: a process can run at most %d partitions", MOST_IN_PROCESS);
        return MD_OK;
    }
    if (comm->size != wanted)
        return md_fail(
            "-partition asks for %d ranks, but there are %d. Start that many, or fewer than the %d partitions",
            (int)wanted, comm->size, (int)count);
    int rank = comm->rank;
    while (rank >= options->partition_sizes[local->first])
        rank -= options->partition_sizes[local->first++];
    local->count = 1;
    *has_first_rank = rank == 0;
    MD_TRY(md_comm_agree(comm));
    MPI_Comm_split(comm->world, options->partition_sizes[local->first] > 1 ? local->first : MPI_UNDEFINED, rank,
                   &local->ranks);
    return MD_OK;
}

// The name gets the partition's number as a suffix.
static MdStatus name_file(Replica *replica, int file, const char *name, const char **option) {
    if (!name)
        return MD_OK;
    bool is_none = file <= SCREEN && strcmp(name, "none") == 0;
    MD_TRY(md_text_set(&replica->files[file], is_none ? "%s" : "%s.%d", name, replica->partition.index));
    *option = replica->files[file];
    return MD_OK;
}

static MdStatus name_files(Replica *replica, const MdOptions *given) {
    MdOptions *own = &replica->instance->options;
    const char *screen = given->screen ? given->screen : "screen";
    MD_TRY(name_file(replica, LOG, given->partition_log ? given->partition_log : given->log, &own->log));
    MD_TRY(name_file(replica, SCREEN, given->partition_screen ? given->partition_screen : screen, &own->screen));
    MD_TRY(name_file(replica, REPORT, given->report, &own->report));
    return name_file(replica, CHECKPOINT, given->checkpoint, &own->checkpoint);
}

static MdError error_from(const MdrunError *given) {
    MdError error = {0};
    snprintf(error.message, sizeof error.message, "%s", given->message);
    snprintf(error.place, sizeof error.place, "%s", given->place);
    return error;
}

static MdStatus open_replicas(Mdrun *parent, Local *local, MdPartition common) {
    const MdOptions *options = &parent->options;
    MD_SCOPED char **argv = NULL;
    MD_TRY(MD_NEW(local->replicas, local->count));
    MD_TRY(MD_NEW(argv, options->line.count + 1));
    memcpy(argv + 1, options->line.word, (size_t)options->line.count * sizeof *argv);
    MD_TRY(md_comm_agree(&parent->comm));
    for (int k = 0, rank = first_rank_of(options, local->first); k < local->count; k++) {
        Replica *replica = &local->replicas[k];
        MdrunError error;
        if (mdrun_open(&replica->instance, local->ranks, options->line.count + 1, argv, &error) != MDRUN_OK)
            return md_fail("%s", error.message);
        replica->partition = common;
        replica->partition.index = local->first + k;
        replica->partition.first_rank = rank;
        rank += options->partition_sizes[local->first + k];
        replica->instance->options.partitions = 0;
        replica->instance->comm.node_rank = parent->comm.node_rank;
        replica->instance->comm.node_load = parent->comm.node_load * local->count;
        MD_TRY(name_files(replica, options));
    }
    return md_comm_agree(&parent->comm);
}

static void run_replica(Replica *replica) {
    Mdrun *instance = replica->instance;
    MdrunError error;
    instance->job.partition = replica->partition;
    MdrunStatus status = mdrun_main(instance, NULL, &error);
    bool is_first = instance->comm.rank == 0;
    int signal = instance->stop.was_heeded ? instance->stop.signal : 0;
    replica->exit_status = mdrun_exit_status(instance);
    MdrunStatus closing = mdrun_close(instance, status == MDRUN_OK ? &error : NULL);
    status = status == MDRUN_OK ? closing : status;
    replica->instance = NULL;
    replica->is_stranded = status == MDRUN_STRANDED;
    if (status != MDRUN_OK)
        replica->error = error_from(&error);
    if (is_first)
        md_universe_leave(&replica->partition, &replica->error, signal);
}

static void *run_on_thread(void *given) {
    Replica *replica = given;
    replica->partition.shares_folder = unshare(CLONE_FS) != 0;
    run_replica(replica);
    return NULL;
}

static void start_thread(Replica *replica) {
    int cause = pthread_create(&replica->thread, NULL, run_on_thread, replica);
    replica->has_thread = !cause;
    if (replica->has_thread)
        return;
    snprintf(replica->error.message, sizeof replica->error.message, "Cannot start a thread: %s", strerror(cause));
    md_universe_leave(&replica->partition, &replica->error, 0);
}

static MdStatus run_replicas(Mdrun *parent, Local *local) {
    Replica *first = local->replicas;
    int64_t exit_status = 0;
    if (local->count == 1)
        run_replica(first);
    for (int k = 0; k < local->count && local->count > 1; k++)
        start_thread(&first[k]);
    if (first->is_stranded) { // and so is this instance, since the other ranks will not answer it either
        *md_error() = first->error;
        return md_fail_within("Partition %d", local->first);
    }
    MdStatus status = md_universe_finish(local->universe);
    for (const Replica *replica = first; replica < first + local->count; replica++) {
        if (replica->has_thread)
            pthread_join(replica->thread, NULL);
        exit_status = replica->exit_status > exit_status ? replica->exit_status : exit_status;
    }
    MD_TRY(md_comm_agree_after(&parent->comm, status));
    MD_TRY(md_comm_reduce_long(&parent->comm, &exit_status, 1, MD_COMM_MAX));
    parent->script.exit_status = (int)exit_status;
    return MD_OK;
}

MdStatus md_partitions_run(Mdrun *parent, void (*ready)(Mdrun *instance)) {
    const MdOptions *options = &parent->options;
    __attribute__((cleanup(free_local))) Local local = {.ranks = MPI_COMM_NULL};
    bool has_first_rank = false;
    MD_TRY(divide(parent, &local, &has_first_rank));
    MdPartition common = {.count = options->partitions, .in_process = local.count};
    md_log(&parent->log, "Running on %d partitions of processors\n", options->partitions);
    parent->stop.has_stepped = true; // for all that this process knows
    if (ready)
        ready(parent);
    MD_TRY(md_devices_survey(&parent->sim, options->device, &common));
    MD_TRY(md_log_flush(&parent->log));
    MD_TRY(md_universe_open(&local.universe, &parent->comm, has_first_rank, options->partitions, &parent->log,
                            &parent->stop.signal));
    common.universe = local.universe;
    MD_TRY(open_replicas(parent, &local, common));
    return run_replicas(parent, &local);
}

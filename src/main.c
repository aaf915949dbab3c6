// The program, a client of the library. This is the only place that starts MPI, catches signals, exits or aborts.
#include "mdrun.h"

#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

// For the signal handler.
static Mdrun *_Atomic running;
static int rank;

// Until the system has taken a step, a checkpoint would hold nothing that the script cannot make again. Finished output
// is on disk: the log is flushed before each command, and other files by the command that writes them.
static void note(int signal) {
    Mdrun *instance = running;
    if (!instance || mdrun_interrupt(instance, signal) || signal == SIGUSR1)
        return;
    char line[64];
    char *end = stpcpy(stpcpy(line, "Stopped by "), signal == SIGTERM ? "SIGTERM" : "SIGINT");
    end = stpcpy(end, " before the first step\n");
    __attribute__((unused)) ssize_t written = rank == 0 ? write(STDERR_FILENO, line, (size_t)(end - line)) : 0;
    _exit(128 + signal);
}

static void catch_signals(Mdrun *instance) {
    running = instance;
    struct sigaction action = {.sa_handler = note, .sa_flags = SA_RESTART};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    action.sa_flags |= SA_RESETHAND; // a second one is fatal
    sigaction(SIGINT, &action, NULL);
}

static void show(MdrunStatus status, const MdrunError *error) {
    if (status != MDRUN_OK && error->is_reporter)
        fprintf(stderr, "ERROR: %s\n%s%s", error->message, error->place, error->place[0] ? "\n" : "");
}

static int run(int argc, char **argv) {
    Mdrun *instance = NULL;
    MdrunError error;
    MdrunStatus status = mdrun_open(&instance, MPI_COMM_WORLD, argc, argv, &error);
    if (status == MDRUN_OK)
        status = mdrun_main(instance, catch_signals, &error);
    show(status, &error);
    running = NULL;
    int exit_status = status == MDRUN_OK ? mdrun_exit_status(instance) : EXIT_FAILURE;
    if (status == MDRUN_OK)
        show(status = mdrun_close(instance, &error), &error);
    else
        mdrun_close(instance, NULL); // the first failure counts
    if (status == MDRUN_STRANDED) {
        sleep(error.is_reporter ? 0 : 10); // time for the rank that reports to do so
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    return status == MDRUN_OK ? exit_status : EXIT_FAILURE;
}

// The options are read and checked later; this is only for what must be settled before.
static double count_partitions(int argc, char **argv) {
    double count = 0;
    for (int k = 1, follows = false; k < argc; k++) {
        bool is_option = fnmatch("?(-)-p?(ar*|=*)", argv[k], FNM_EXTMATCH) == 0;
        const char *term = is_option ? argv[k] + strcspn(argv[k], "0123456789") : argv[k];
        follows = is_option || (follows && isdigit((unsigned char)*term));
        if (follows && *term)
            count += strchr(term, 'x') ? (double)strtol(term, NULL, 10) : 1;
    }
    return count;
}

// A simulation has two streams, of which one is seldom used. Each connection slows the start, and all clients of MPS
// draw theirs from one small pool. 32 replicas of 4,000 atoms, or of mixed sizes, run as fast with 16.
static void ask_for_connections(double replicas) {
    char text[8];
    snprintf(text, sizeof text, "%.0f", replicas > 32 ? 32 : fmin(fmax(ceil(replicas), 2), 16));
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", text, 1);
}

// Each partition keeps several open.
static void allow_most_files(void) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

int main(int argc, char **argv) {
    // Without a launcher, start no daemon and make no session folder: runs that start together would race for it.
    if (!getenv("PMIX_RANK") && !getenv("PMI_RANK")) {
        setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
        setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
    }
    double partitions = count_partitions(argc, argv);
    bool has_connections = getenv("CUDA_DEVICE_MAX_CONNECTIONS");
    if (!has_connections) // some MPI libraries start CUDA
        ask_for_connections(partitions);
    if (partitions > 0)
        allow_most_files();
    signal(SIGXFSZ, SIG_IGN); // a write past the limit on file size is then an error, like a full disk
    mdrun_keep_hdf5_open();
    int threads = 0, ranks = 1;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threads);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (!has_connections)
        ask_for_connections(partitions / ranks);
    int exit_status = run(argc, argv);
    MPI_Finalize();
    return exit_status;
}

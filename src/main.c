// The start and end of the program and of MPI. This is the only place that exits or aborts.
#include "base/clock.h"
#include "base/log.h"
#include "comm/open.h"
#include "expr/variable.h"
#include "input/check.h"
#include "input/script.h"
#include "io/hdf5.h"
#include "run/report.h"
#include "run/simulation.h"
#include "run/stop.h"
#include "run/summary.h"
#include "state/checkpoint.h"

#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// All that is released at the end, whatever has failed.
typedef struct {
    MdComm comm;
    MdLog log;
    MdWriter writer;
    MdStopFlag stop;
    MdJob lasting;
    MdOptions options;
    MdReader reader;
    MdBackend *backend;
    MdSim sim;
    MdScript script;
} Job;

static Job the_job;

// Runs in a signal handler. Finished output is on disk: the log is flushed before each command, and other files by the
// command that writes them.
static void leave(int signal) {
    char line[64];
    char *end = stpcpy(stpcpy(stpcpy(line, "Stopped by "), md_stop_signal_name(signal)), " before the first step\n");
    MD_UNUSED ssize_t written = the_job.comm.rank == 0 ? write(STDERR_FILENO, line, (size_t)(end - line)) : 0;
    _exit(128 + signal);
}

static void note(int signal) {
    if (!md_stop_request(&the_job.stop, signal) && signal != SIGUSR1)
        leave(signal);
}

// A second SIGINT is fatal.
static void catch_signals(void) {
    struct sigaction action = {.sa_handler = note, .sa_flags = SA_RESTART};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    action.sa_flags |= SA_RESETHAND;
    sigaction(SIGINT, &action, NULL);
}

static MdStatus run_script(Job *job) {
    MdSim *sim = &job->sim;
    const MdOptions *options = &job->options;
    double began = md_clock();
    if (options->screen)
        MD_TRY(md_log_open(sim->log, MD_SCREEN, options->screen, false));
    MD_TRY(md_log_open(sim->log, MD_LOG_FILE, options->log, false));
    md_log(sim->log, "mdrun " MD_VERSION "\n");
    if (options->report)
        MD_TRY(md_report_open(sim->comm, options->report, options->script, &sim->job->report));
    MD_TRY(md_checkpoint_start(sim, options->checkpoint));
    catch_signals();
    MD_TRY(md_log_flush(sim->log));
    MD_TRY(md_check_ahead(sim, options, &job->reader));
    MD_TRY(md_devices_open(sim, options->device, options->precision, &job->backend));
    MD_TRY(md_transport_start(sim->comm, job->backend, options->transport, &sim->job->channels));
    MD_TRY(md_simulation_start(&job->sim, job->backend));
    MD_TRY(md_options_preset(options, &job->sim));
    job->script = (MdScript){.sim = &job->sim, .echo = options->echo, .allows_shell = options->allows_shell};
    MD_TRY(md_script_run(&job->script, &job->reader));
    MD_TRY(md_simulation_close_files(&job->sim));
    md_summary_wall_time(sim, md_clock() - began);
    return MD_OK;
}

static MdStatus act(Job *job) {
    MdSim *sim = &job->sim;
    switch (job->options.action) {
    case MD_ACTION_HELP:
        md_log(sim->log, "%s", md_options_help);
        return MD_OK;
    case MD_ACTION_VERSION:
        md_log(sim->log, "mdrun " MD_VERSION "\n");
        return MD_OK;
    case MD_ACTION_DEVICES:
        return md_devices_list(sim);
    default:
        if (!job->options.script && md_comm_rank(sim->comm) == 0 && isatty(STDIN_FILENO))
            return md_fail("No script is named; see --help");
        MD_TRY(md_reader_open(sim->comm, &job->reader, job->options.script));
        return job->options.action == MD_ACTION_CHECK ? md_check_list(sim, &job->options, &job->reader)
                                                      : run_script(job);
    }
}

static MdStatus run(Job *job, int argc, char **argv) {
    MdSim *sim = &job->sim;
    MD_TRY(md_options_parse(argc, argv, &job->options));
    MD_TRY(act(job));
    MD_TRY(md_log_sync(sim->log)); // before the report, which tells whether the job has failed
    MD_TRY(md_comm_agree(sim->comm));
    MD_TRY(md_report_close(&sim->job->report, NULL));
    MD_TRY(md_log_close(sim->log));
    return md_comm_agree(sim->comm);
}

static void print_error(const MdSim *sim) {
    const MdError *error = md_error();
    const char *gap = error->place[0] ? "\n" : "";
    md_log_to(sim->log, md_log_on_stdout(sim->log) ? MD_LOG_FILE : MD_SCREEN_AND_LOG, "ERROR: %s\n%s%s", error->message,
              error->place, gap);
    (void)md_log_flush(sim->log); // the first failure counts
    fprintf(stderr, "ERROR: %s\n%s%s", error->message, error->place, gap);
}

int main(int argc, char **argv) {
    // Without a launcher, start no daemon and make no session folder: runs that start together would race for it.
    if (!getenv("PMIX_RANK") && !getenv("PMI_RANK")) {
        setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
        setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
    }
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", 0); // there are two streams, and each connection slows the start
    signal(SIGXFSZ, SIG_IGN); // a write past the limit on file size is then an error, like a full disk
    md_hdf5_start();
    int threads = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threads);
    Job *job = &the_job;
    MdSim *sim = &job->sim;
    md_comm_open(&job->comm, MPI_COMM_WORLD);
    job->writer = MD_IDLE_WRITER;
    job->lasting.stop = &job->stop;
    *sim = (MdSim){&job->comm, &job->log, &job->writer, &job->lasting};
    if (md_comm_rank(sim->comm) == 0)
        md_log_start(sim->log);

    MdStatus status = run(job, argc, argv);
    MdFailure failure = status == MD_OK ? MD_FAILURE_SHARED : md_comm_agree_on_failure(sim->comm);
    if (status != MD_OK && (failure == MD_FAILURE_SHARED ? md_comm_rank(sim->comm) == 0 : failure == MD_FAILURE_MINE))
        print_error(sim);
    if (status != MD_OK)
        (void)md_report_close(&sim->job->report, md_error()->message); // likewise
    md_simulation_stop(&job->sim);
    if (failure != MD_FAILURE_SHARED) {
        sleep(failure == MD_FAILURE_OTHERS ? 10 : 0); // time for the rank that reports to do so
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    md_variables_free(&job->sim);
    md_reader_close(&job->reader);
    free(job->options.variables);
    free(job->lasting.folder);
    md_transport_stop(job->lasting.channels);
    md_comm_close(&job->comm);
    MPI_Finalize();
    if (job->backend && job->backend->ops->close(job->backend) != MD_OK && status == MD_OK) {
        status = MD_ERROR;
        print_error(sim);
    }
    return status == MD_OK ? job->script.exit_status : EXIT_FAILURE;
}

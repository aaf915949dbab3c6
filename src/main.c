// The start and end of the program and of MPI. This is the only place that exits or aborts.
#include "base/clock.h"
#include "base/log.h"
#include "comm/comm.h"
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
    MdOptions options;
    MdReader reader;
    MdBackend *backend;
    MdSim sim;
    MdScript script;
} Job;

// Runs in a signal handler. Finished output is on disk: the log is flushed before each command, and other files by the
// command that writes them.
static void leave(int signal) {
    char line[64];
    char *end = stpcpy(stpcpy(stpcpy(line, "Stopped by "), md_stop_signal_name(signal)), " before the first step\n");
    MD_UNUSED ssize_t written = md_comm_rank() == 0 ? write(STDERR_FILENO, line, (size_t)(end - line)) : 0;
    _exit(128 + signal);
}

static MdStatus run_script(Job *job) {
    const MdOptions *options = &job->options;
    double began = md_clock();
    if (options->screen)
        MD_TRY(md_log_open(MD_SCREEN, options->screen, false));
    MD_TRY(md_log_open(MD_LOG_FILE, options->log, false));
    md_log("mdrun " MD_VERSION "\n");
    if (options->report)
        MD_TRY(md_report_open(options->report, options->script));
    MD_TRY(md_checkpoint_start(&job->sim.job, options->checkpoint));
    md_stop_catch_signals(leave);
    MD_TRY(md_log_flush());
    MD_TRY(md_check_ahead(options, &job->reader));
    MD_TRY(md_devices_open(options->device, options->precision, &job->backend));
    MD_TRY(md_transport_start(job->backend, options->transport));
    MD_TRY(md_simulation_start(&job->sim, job->backend));
    MD_TRY(md_options_preset(options, &job->sim));
    job->script = (MdScript){.sim = &job->sim, .echo = options->echo, .allows_shell = options->allows_shell};
    MD_TRY(md_script_run(&job->script, &job->reader));
    MD_TRY(md_simulation_close_files(&job->sim));
    md_summary_wall_time(md_clock() - began);
    return MD_OK;
}

static MdStatus act(Job *job) {
    switch (job->options.action) {
    case MD_ACTION_HELP:
        md_log("%s", md_options_help);
        return MD_OK;
    case MD_ACTION_VERSION:
        md_log("mdrun " MD_VERSION "\n");
        return MD_OK;
    case MD_ACTION_DEVICES:
        return md_devices_list();
    default:
        if (!job->options.script && md_comm_rank() == 0 && isatty(STDIN_FILENO))
            return md_fail("No script is named; see --help");
        MD_TRY(md_reader_open(&job->reader, job->options.script));
        return job->options.action == MD_ACTION_CHECK ? md_check_list(&job->options, &job->reader) : run_script(job);
    }
}

static MdStatus run(Job *job, int argc, char **argv) {
    MD_TRY(md_options_parse(argc, argv, &job->options));
    MD_TRY(act(job));
    MD_TRY(md_log_sync()); // before the report, which tells whether the job has failed
    MD_TRY(md_comm_agree());
    MD_TRY(md_report_close(MD_OK));
    MD_TRY(md_log_close());
    return md_comm_agree();
}

static void print_error(void) {
    const MdError *error = md_error();
    const char *gap = error->place[0] ? "\n" : "";
    md_log_to(md_log_on_stdout() ? MD_LOG_FILE : MD_SCREEN_AND_LOG, "ERROR: %s\n%s%s", error->message, error->place,
              gap);
    md_log_flush();
    fprintf(stderr, "ERROR: %s\n%s%s", error->message, error->place, gap);
}

int main(int argc, char **argv) {
    // Without a launcher, start no daemon and make no session folder: runs that start together would race for it.
    if (!getenv("PMIX_RANK") && !getenv("PMI_RANK")) {
        setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
        setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
    }
    signal(SIGXFSZ, SIG_IGN); // a write past the limit on file size is then an error, like a full disk
    md_hdf5_start();
    int threads = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threads);
    md_comm_start();
    if (md_comm_rank() == 0)
        md_log_start();

    static Job job;
    MdStatus status = run(&job, argc, argv);
    MdFailure failure = status == MD_OK ? MD_FAILURE_SHARED : md_comm_agree_on_failure();
    if (status != MD_OK && (failure == MD_FAILURE_SHARED ? md_comm_rank() == 0 : failure == MD_FAILURE_MINE))
        print_error();
    if (status != MD_OK)
        md_report_close(status);
    md_simulation_stop(&job.sim);
    if (failure != MD_FAILURE_SHARED) {
        sleep(failure == MD_FAILURE_OTHERS ? 10 : 0); // time for the rank that reports to do so
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    md_variables_free(&job.sim);
    md_reader_close(&job.reader);
    free(job.options.variables);
    free(job.sim.job.folder);
    md_transport_stop();
    MPI_Finalize();
    if (job.backend && job.backend->ops->close(job.backend) != MD_OK && status == MD_OK) {
        status = MD_ERROR;
        print_error();
    }
    return status == MD_OK ? job.script.exit_status : EXIT_FAILURE;
}

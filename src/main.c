// The command line, and the start and end of MPI. This is the only place that exits or aborts.
#include "base/args.h"
#include "base/log.h"
#include "comm/comm.h"
#include "input/command.h"
#include "run/devices.h"
#include "run/simulation.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static MdStatus run(MdArgs *args, MdBackend **backend, MdSim *sim) {
    int device = MD_DEVICE_AUTO, precision = MD_MIXED;
    const char *script = NULL;
    while (md_args_more(args)) {
        if (md_args_take(args, "--device")) {
            MD_TRY(md_args_choice(args, "--device", "auto cpu gpu", &device));
        } else if (md_args_take(args, "--precision")) {
            MD_TRY(md_args_choice(args, "--precision", "mixed double", &precision));
        } else {
            md_args_take(args, "-in");
            MD_TRY(md_args_word(args, "the script", &script));
        }
    }
    MD_TRY(md_log_open(MD_LOG_FILE, "log.lammps", false));
    MD_TRY(md_devices_open(device, precision, backend));
    MD_TRY(md_simulation_start(sim, *backend));
    MD_TRY(md_script_run(sim, script));
    MD_TRY(md_log_flush());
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
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0); // without mpirun, start no daemon
    int threads = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threads);
    md_comm_start();
    if (md_comm_rank() == 0)
        md_log_start();

    static MdSim sim;
    MdBackend *backend = NULL;
    MdStatus status = run(&(MdArgs){"mdrun", argv, argc, 1}, &backend, &sim);
    MdFailure failure = status == MD_OK ? MD_FAILURE_SHARED : md_comm_agree_on_failure();
    if (status != MD_OK && (failure == MD_FAILURE_SHARED ? md_comm_rank() == 0 : failure == MD_FAILURE_MINE))
        print_error();
    md_simulation_stop(&sim);
    if (failure != MD_FAILURE_SHARED) {
        sleep(failure == MD_FAILURE_OTHERS ? 10 : 0); // time for the rank that reports to do so
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    if (backend)
        backend->ops->close(backend);
    MPI_Finalize();
    return status == MD_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}

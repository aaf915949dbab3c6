// A simulation for a unit test, on one rank and without a log.
#ifndef MD_TESTS_UNIT_SIMULATION_H
#define MD_TESTS_UNIT_SIMULATION_H

#include "base/memory.h"
#include "comm/open.h"
#include "expr/variable.h"
#include "input/script.h"
#include "io/writer.h"
#include "run/report.h"
#include "run/simulation.h"
#include "run/stop.h"

#include <mpi.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define assert_ok(call)                                                                                                \
    do {                                                                                                               \
        if ((call) != MD_OK)                                                                                           \
            fail_msg("%s", md_error()->message);                                                                       \
    } while (0)

// 32 atoms of two types.
#define CRYSTAL                                                                                                        \
    "lattice fcc 0.8442\n region box block 0 2 0 2 0 2\n create_box 2 box\n create_atoms 1 box\n"                      \
    "set atom 1*9 type 2\n group heavy type 2\n mass 1 1\n mass 2 3\n velocity all create 1 4711\n"                    \
    "pair_style lj/cut 1.5\n pair_coeff * * 1 1\n"

static struct {
    MdComm comm;
    MdLog log;
    MdWriter writer;
    MdStopFlag stop;
    MdJob job;
} context;

static inline int open_context(MD_UNUSED void **state) {
    context.writer = MD_IDLE_WRITER;
    context.job.stop = &context.stop;
    return md_comm_open(&context.comm, MPI_COMM_NULL);
}

static inline int close_context(MD_UNUSED void **state) {
    md_comm_close(&context.comm);
    return 0;
}

// It takes the back end.
static inline MdStatus start_simulation(MdSim *sim, MdBackend *backend) {
    *sim = (MdSim){&context.comm, &context.log, &context.writer, &context.job};
    md_error_clear();
    return md_simulation_start(sim, backend);
}

static inline MdStatus run_text(MdSim *sim, const char *text) {
    MdReader reader = {"test", (char *)text, text};
    return md_script_run(&(MdScript){.sim = sim}, &reader);
}

static inline MdStatus stop_simulation(MdSim *sim) {
    MdBackend *backend = sim->backend;
    md_simulation_stop(sim);
    md_variables_free(sim);
    return backend->ops->close(backend);
}

#endif

// The calls of mdrun.h. Here a failure ends: the ranks agree on it, the log gets it, and the instance recovers.
#include "base/locale.h"
#include "base/memory.h"
#include "expr/variable.h"
#include "fix/external.h"
#include "io/dump/dump.h"
#include "io/hdf5.h"
#include "library/data.h"
#include "run/recover.h"
#include "run/report.h"
#include "run/simulation.h"
#include "run/stop.h"
#include "system/loans.h"

#include <inttypes.h>
#include <string.h>

_Static_assert((int)MDRUN_STOP == MD_SIGNAL_TO_STOP && (int)MDRUN_TIME_OUT == MD_SIGNAL_TO_TIME_OUT,
               "the same numbers");

// What the ranks are about to do, for md_plan_agree_on_edits.
enum { EVALUATE = 1, GATHER, SCATTER, CREATE, TAKE, END_CALLBACK, CLOSE };

void mdrun_keep_hdf5_open(void) {
    md_hdf5_keep_open();
}

// Hands the error of this thread to the caller.
static MdrunStatus give(MdrunStatus status, bool is_reporter, MdrunError *error) {
    if (error) {
        snprintf(error->message, sizeof error->message, "%s", md_error()->message);
        snprintf(error->place, sizeof error->place, "%s", md_error()->place);
        error->is_reporter = is_reporter;
    }
    md_error_clear();
    return status;
}

static MdrunStatus agree(MdComm *comm, MdrunError *error) {
    MdFailure failure = md_comm_agree_on_failure(comm);
    if (failure != MD_FAILURE_SHARED)
        return give(MDRUN_STRANDED, failure == MD_FAILURE_MINE, error);
    return give(md_error()->lasts ? MDRUN_BROKEN : MDRUN_FAILED, md_comm_rank(comm) == 0, error);
}

// The caller shows the error on the terminal.
static MdrunStatus settle(Mdrun *instance, MdrunError *error) {
    MdLog *log = &instance->log;
    MdrunStatus status = agree(&instance->comm, error);
    if (error->is_reporter)
        md_log_to(log, md_log_on_stdout(log) ? MD_LOG_FILE : MD_SCREEN_AND_LOG, "ERROR: %s\n%s%s", error->message,
                  error->place, error->place[0] ? "\n" : "");
    (void)md_log_flush(log); // the first failure counts
    md_error_clear();
    if (status != MDRUN_FAILED) {
        instance->damage = status;
        instance->cause = *error;
    }
    return status;
}

static MdrunStatus pass_on(MdrunStatus status, const MdrunError *own, MdrunError *error) {
    if (error && status != MDRUN_OK)
        *error = *own;
    return status;
}

static MdrunStatus refuse(const Mdrun *instance, MdrunError *error) {
    if (!instance->damage) {
        md_error_set("The instance has been used already, and mdrun_main cannot be combined with other calls");
        return give(instance->phase == MD_FINISHED ? MDRUN_BROKEN : MDRUN_FAILED, instance->comm.rank == 0, error);
    }
    md_error_set("The instance cannot go on after an earlier error: %s", instance->cause.message);
    return give(instance->damage, instance->cause.is_reporter, error);
}

static MdStatus select_device(Mdrun *instance) {
    MdBackend *b = instance->backend;
    return b && b->ops->select ? b->ops->select(b) : MD_OK;
}

static MdStatus make(Mdrun **made, MdComm *comm, int argc, char *const argv[]) {
    MD_TRY(MD_NEW(*made, 1));
    MD_TRY(md_options_parse(argc, argv, &(*made)->options));
    return md_comm_agree(comm);
}

MdrunStatus mdrun_open(Mdrun **opened, MPI_Comm given, int argc, char *const argv[], MdrunError *error) {
    MD_IN_C_LOCALE;
    Mdrun *instance = *opened = NULL;
    MdComm comm;
    if (md_comm_open(&comm, given) != MD_OK)
        return give(MDRUN_FAILED, true, error);
    if (make(&instance, &comm, argc, argv) != MD_OK) {
        md_comm_await_failure(&comm);
        if (instance)
            md_options_free(&instance->options);
        free(instance);
        md_comm_close(&comm);
        return give(MDRUN_FAILED, comm.rank == 0, error);
    }
    instance->comm = comm;
    instance->writer = MD_IDLE_WRITER;
    instance->job.stop = &instance->stop;
    instance->sim = (MdSim){&instance->comm, &instance->log, &instance->writer, &instance->job};
    if (comm.rank == 0)
        md_log_start(&instance->log);
    *opened = instance;
    return MDRUN_OK;
}

MdrunStatus mdrun_open_fortran(Mdrun **opened, const MPI_Fint *given, int argc, char *const argv[], MdrunError *error) {
    int started = 0, ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    bool runs = started && !ended; // else mdrun_open says so
    MPI_Comm comm = given && runs ? MPI_Comm_f2c(*given) : given || runs ? MPI_COMM_WORLD : MPI_COMM_NULL;
    return mdrun_open(opened, comm, argc, argv, error);
}

static MdStatus recover(Mdrun *instance) {
    if (instance->phase != MD_TAKES_COMMANDS)
        return md_fail("it has not started");
    md_comm_resume(&instance->comm);
    instance->order.epoch = 0;
    instance->script.undisturbed = instance->script.skips_jump = false;
    MD_TRY(md_simulation_recover(&instance->sim));
    return md_comm_agree(&instance->comm);
}

// After a collective call has failed.
static MdrunStatus go_on(Mdrun *instance, MdrunError *error) {
    MdrunError own;
    MdrunStatus status = settle(instance, &own);
    if (status == MDRUN_FAILED && recover(instance) != MD_OK) {
        status = instance->damage = agree(&instance->comm, NULL) == MDRUN_STRANDED ? MDRUN_STRANDED : MDRUN_BROKEN;
        instance->cause = own;
    }
    return pass_on(status, &own, error);
}

static MdrunStatus refuse_with(const char *message, MdrunError *error) {
    md_error_set("%s", message);
    return give(MDRUN_FAILED, true, error);
}

static MdStatus run_commands(Mdrun *instance, const char *text, const char *path) {
    MD_TRY(select_device(instance));
    MD_TRY(md_library_await_borrowers(instance));
    instance->activity = MD_BUSY;
    MdStatus status = md_instance_run_text(instance, text, path);
    instance->activity = MD_IDLE;
    instance->order.epoch = 0; // `clear` starts the epochs anew
    return status;
}

static MdrunStatus commands(Mdrun *instance, const char *text, const char *path, MdrunError *error) {
    MD_IN_C_LOCALE;
    if (instance->activity != MD_IDLE)
        return refuse_with("A callback cannot run commands", error);
    if (instance->damage || instance->phase == MD_FINISHED)
        return refuse(instance, error);
    return run_commands(instance, text, path) == MD_OK ? MDRUN_OK : go_on(instance, error);
}

MdrunStatus mdrun_commands(Mdrun *instance, const char *text, MdrunError *error) {
    return commands(instance, text, NULL, error);
}

MdrunStatus mdrun_file(Mdrun *instance, const char *path, MdrunError *error) {
    return commands(instance, NULL, path, error);
}

// ---- Data

static MdrunStatus admit(Mdrun *instance, MdrunError *error) {
    if (instance->damage || instance->phase == MD_FINISHED)
        return refuse(instance, error);
    if (instance->phase == MD_NEW_INSTANCE)
        return refuse_with("The instance has no simulation before its first mdrun_commands", error);
    if (instance->activity == MD_BUSY)
        return refuse_with("During a command, only the callback of a fix external may use the instance", error);
    return instance->callback_error.message[0] ? refuse_with(instance->callback_error.message, error) : MDRUN_OK;
}

// `call` is 0 unless it is collective.
static MdStatus begin(Mdrun *instance, int call) {
    MdSim *sim = &instance->sim;
    instance->answer.array = (MdrunArray){0};
    MD_TRY(select_device(instance));
    MD_TRY(md_library_await_borrowers(instance));
    if (!call) // mdrun_take may have left work in the queue of a single rank
        return instance->comm.size == 1 ? md_plan_sync(sim) : MD_OK;
    MD_TRY(md_plan_agree_on_edits(sim, call));
    return sim->incomplete ? md_fail("%s, so the system is incomplete: use 'clear' first", sim->incomplete) : MD_OK;
}

// A run cannot recover while a callback is in the middle of it, so it fails as soon as the callback returns.
static MdrunStatus end(Mdrun *instance, int call, MdStatus status, MdrunError *error) {
    if (status == MD_OK && call && call != TAKE)
        status = md_plan_sync(&instance->sim);
    if (status == MD_OK)
        return MDRUN_OK;
    bool lasts = md_error()->lasts;
    if (instance->activity == MD_IN_CALLBACK && (call || lasts || !md_plan_is_synced(&instance->sim)))
        instance->callback_error = *md_error();
    else if (call)
        return go_on(instance, error);
    else if (lasts) { // and the other ranks cannot be told
        instance->damage = give(instance->comm.size > 1 ? MDRUN_STRANDED : MDRUN_BROKEN, true, &instance->cause);
        return pass_on(instance->damage, &instance->cause, error);
    }
    return give(MDRUN_FAILED, true, error);
}

// The body of a call that does `work`.
#define SERVE(call, work)                                                                                              \
    MD_IN_C_LOCALE;                                                                                                    \
    MdrunStatus served = admit(instance, error);                                                                       \
    if (served == MDRUN_OK) {                                                                                          \
        int number = (call);                                                                                           \
        served = end(instance, number, begin(instance, number) == MD_OK ? (work) : MD_ERROR, error);                   \
    }

static MdrunStatus answer(const Mdrun *instance, MdrunStatus status, MdrunArray *array) {
    *array = status == MDRUN_OK ? instance->answer.array : (MdrunArray){0};
    return status;
}

MdrunStatus mdrun_get(Mdrun *instance, const char *name, MdrunArray *array, MdrunError *error) {
    SERVE(0, md_library_get(instance, name));
    return answer(instance, served, array);
}

MdrunStatus mdrun_set(Mdrun *instance, const char *name, const MdrunArray *array, MdrunError *error) {
    SERVE(0, md_library_set(instance, name, array));
    return served;
}

MdrunStatus mdrun_evaluate(Mdrun *instance, const char *name, MdrunShape shape, MdrunArray *array, MdrunError *error) {
    bool may_know = shape == MDRUN_SCALAR && !(instance->has_lent && instance->comm.size == 1);
    SERVE(may_know && md_library_knows(instance, name) ? 0 : EVALUATE, md_library_evaluate(instance, name, shape));
    return answer(instance, served, array);
}

MdrunStatus mdrun_gather(Mdrun *instance, const char *name, const int64_t *ids, int64_t count, MdrunArray *array,
                         MdrunError *error) {
    SERVE(GATHER, md_library_gather(instance, name, ids, count));
    return answer(instance, served, array);
}

MdrunStatus mdrun_scatter(Mdrun *instance, const char *name, const int64_t *ids, const MdrunArray *array,
                          MdrunError *error) {
    SERVE(SCATTER, md_library_scatter(instance, name, ids, array));
    return served;
}

MdrunStatus mdrun_create_atoms(Mdrun *instance, const MdrunArray *atoms, bool keeps_outside, MdrunError *error) {
    SERVE(CREATE, md_library_create_atoms(instance, atoms, keeps_outside));
    return served;
}

MdrunStatus mdrun_lend(Mdrun *instance, const char *name, int column, bool versioned, void **tensor,
                       MdrunError *error) {
    SERVE(0, md_library_lend(instance, name, column, versioned, tensor));
    return served;
}

MdrunStatus mdrun_take(Mdrun *instance, const char *name, const void *tensor, MdrunError *error) {
    SERVE(TAKE, md_library_take(instance, name, tensor));
    return served;
}

// ---- Callbacks

static MdStatus run_callback(MdExternal *external) {
    Mdrun *instance = external->instance;
    instance->activity = MD_IN_CALLBACK;
    instance->order.epoch = 0;
    locale_t own = uselocale(LC_GLOBAL_LOCALE);
    int failed = external->callback(external->context);
    uselocale(own);
    instance->activity = MD_BUSY;
    *md_error() = instance->callback_error;
    instance->callback_error.message[0] = instance->callback_error.lasts = 0;
    if (failed || md_error()->message[0])
        return md_fail("Step %" PRId64 ": the callback of fix %s has failed", instance->sim.step,
                       external->fix.source.id);
    MD_TRY(select_device(instance));
    return md_library_await_borrowers(instance);
}

static MdStatus call_back(MdExternal *external) {
    MD_TRY(md_comm_agree_after(&external->instance->comm, run_callback(external)));
    return md_plan_agree_on_edits(&external->instance->sim, END_CALLBACK);
}

static MdStatus set_callback(Mdrun *instance, const char *id, int (*callback)(void *context), void *context) {
    MdExternal *external = NULL;
    MD_TRY(md_external_need(&instance->sim, id, &external));
    if (!callback)
        return md_fail("The callback of fix %s must not be NULL", id);
    external->call = call_back;
    external->instance = instance;
    external->callback = callback;
    external->context = context;
    return MD_OK;
}

MdrunStatus mdrun_set_callback(Mdrun *instance, const char *fix, int (*callback)(void *context), void *context,
                               MdrunError *error) {
    SERVE(0, set_callback(instance, fix, callback, context));
    return served;
}

void mdrun_set_poll(Mdrun *instance, void (*poll)(void *context), void *context) {
    instance->stop.poll = poll;
    instance->stop.context = context;
}

// ---- The rest

MdrunStatus mdrun_main(Mdrun *instance, void (*ready)(Mdrun *instance), MdrunError *error) {
    MD_IN_C_LOCALE;
    if (instance->damage || instance->phase != MD_NEW_INSTANCE)
        return refuse(instance, error);
    instance->phase = MD_FINISHED;
    if (md_instance_run_program(instance, ready) == MD_OK)
        return MDRUN_OK;
    MdrunStatus status = settle(instance, &instance->cause);
    if (status == MDRUN_FAILED) {
        md_comm_resume(&instance->comm);
        if (md_dumps_rescue(&instance->sim) != MD_OK)
            status = agree(&instance->comm, NULL); // the first failure counts
    }
    instance->damage = status == MDRUN_STRANDED ? MDRUN_STRANDED : MDRUN_BROKEN;
    return pass_on(instance->damage, &instance->cause, error);
}

bool mdrun_interrupt(Mdrun *instance, int signal) {
    return md_stop_request(&instance->stop, signal);
}

int mdrun_exit_status(const Mdrun *instance) {
    return instance->script.exit_status;
}

// Files are still open only after a failure, and then the first one counts.
static void drop_simulation(Mdrun *instance) {
    (void)md_report_close(&instance->job.report, instance->cause.message);
    if (instance->staging.data)
        md_buffer_free(&instance->sim, &instance->staging);
    free(instance->answer.values);
    free(instance->answer.text);
    free(instance->order.index);
    free(instance->order.id);
    md_simulation_stop(&instance->sim);
    md_log_release(&instance->log);
    md_error_clear();
    md_variables_free(&instance->sim);
    md_options_free(&instance->options);
    free(instance->job.folder);
}

static MdStatus finish(Mdrun *instance) {
    MD_TRY(md_plan_agree_on_edits(&instance->sim, CLOSE));
    return md_instance_finish(instance);
}

MdrunStatus mdrun_close(Mdrun *instance, MdrunError *error) {
    MD_IN_C_LOCALE;
    if (!instance)
        return MDRUN_OK;
    if (instance->activity != MD_IDLE)
        return refuse_with("A callback cannot close its instance", error);
    MdrunStatus status = MDRUN_OK;
    bool finishes = !instance->damage && instance->phase == MD_TAKES_COMMANDS;
    bool failed = select_device(instance) != MD_OK || (finishes && finish(instance) != MD_OK);
    if (failed && finishes)
        status = pass_on(settle(instance, &instance->cause), &instance->cause, error);
    else if (failed)
        status = give(MDRUN_FAILED, true, error);
    drop_simulation(instance);
    if (instance->damage == MDRUN_STRANDED) // MPI and the other ranks may still write into what is left
        return refuse(instance, error);
    md_transport_free(&instance->comm, instance->job.channels);
    md_comm_close(&instance->comm);
    if (instance->backend && md_loans_close(instance->backend) != MD_OK && status == MDRUN_OK)
        status = give(MDRUN_FAILED, true, error);
    md_error_clear();
    free(instance);
    return status;
}

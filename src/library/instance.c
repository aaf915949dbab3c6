// The order in which an instance opens, runs and closes things.
#include "library/instance.h"

#include "base/clock.h"
#include "input/check.h"
#include "plan/plan.h"
#include "run/report.h"
#include "run/simulation.h"
#include "run/stop.h"
#include "run/summary.h"
#include "state/checkpoint.h"

#include <poll.h>
#include <unistd.h>

static MdStatus open_log(Mdrun *instance) {
    const MdOptions *options = &instance->options;
    MdSim *sim = &instance->sim;
    instance->began = md_clock();
    if (options->screen)
        MD_TRY(md_log_open(sim->log, MD_SCREEN, options->screen, false));
    MD_TRY(md_log_open(sim->log, MD_LOG_FILE, options->log, false));
    // Clients choose the syntax that they send by the last of these lines.
    md_log(sim->log, "mdrun " MD_VERSION "\nCommands and files follow\nLAMMPS (22 Jul 2025)\n");
    if (sim->job->partition.universe)
        md_log(sim->log, "Processor partition = %d\n", sim->job->partition.index);
    return MD_OK;
}

static MdStatus open_files(Mdrun *instance) {
    const MdOptions *options = &instance->options;
    MdSim *sim = &instance->sim;
    MD_TRY(open_log(instance));
    if (options->report)
        MD_TRY(md_report_open(sim->comm, options->report, options->script, &sim->job->report));
    return md_checkpoint_start(sim, options->checkpoint);
}

static MdStatus start_simulation(Mdrun *instance) {
    const MdOptions *options = &instance->options;
    MdSim *sim = &instance->sim;
    MD_TRY(md_devices_open(sim, options->device, options->precision, &instance->backend));
    sim->job->keeps_skin = options->keeps_skin;
    MD_TRY(md_simulation_start(sim, instance->backend));
    MD_TRY(md_transport_start(sim->comm, instance->backend, options->transport, &sim->job->channels));
    instance->script = (MdScript){.sim = sim, .echo = options->echo, .allows_shell = options->allows_shell};
    return md_options_preset(options, sim);
}

static MdStatus start_for_commands(Mdrun *instance) {
    if (instance->options.script || instance->options.action != MD_ACTION_RUN)
        return md_fail("The options name a script or an action such as --check, which only mdrun_main carries out");
    MD_TRY(open_files(instance));
    MD_TRY(start_simulation(instance));
    MD_TRY(md_comm_agree(&instance->comm));
    instance->phase = MD_TAKES_COMMANDS;
    return MD_OK;
}

MdStatus md_instance_run_text(Mdrun *instance, const char *text, const char *path) {
    MdScript *script = &instance->script;
    __attribute__((cleanup(md_reader_close))) MdReader reader = {0};
    if (instance->phase == MD_NEW_INSTANCE)
        MD_TRY(start_for_commands(instance));
    md_stop_forget(&instance->sim);
    script->quits = false;
    script->exit_status = 0;
    MD_TRY(md_plan_end_command(&instance->sim));
    MD_TRY(text ? md_reader_copy(&reader, &(MdReader){"commands", (char *)text})
                : md_reader_open(&instance->comm, &reader, path));
    MD_TRY(md_script_run(script, &reader));
    MD_TRY(md_log_flush(&instance->log));
    return md_comm_agree(&instance->comm);
}

static MdStatus close_log(Mdrun *instance) {
    MdSim *sim = &instance->sim;
    MD_TRY(md_log_sync(sim->log)); // before the report, which tells whether the job has failed
    MD_TRY(md_comm_agree(sim->comm));
    MD_TRY(md_report_close(&sim->job->report, NULL));
    MD_TRY(md_log_close(sim->log));
    return md_comm_agree(sim->comm);
}

MdStatus md_instance_finish(Mdrun *instance) {
    MD_TRY(md_simulation_close_files(&instance->sim));
    md_summary_wall_time(&instance->sim, md_clock() - instance->began);
    return close_log(instance);
}

// A pipe counts as a whole script if its end follows closely on its first text.
static MdStatus look_ahead(Mdrun *instance, MdReader *reader) {
    MdScript *script = &instance->script;
    *script = (MdScript){.sim = &instance->sim};
    while (reader->may_grow && !reader->length && !script->quits)
        MD_TRY(md_script_await(script, reader));
    MD_TRY(md_reader_receive_briefly(&instance->comm, reader));
    return reader->may_grow ? MD_OK : md_check_ahead(&instance->sim, &instance->options, reader);
}

static MdStatus run_script(Mdrun *instance, MdReader *reader, void (*ready)(Mdrun *instance)) {
    MD_TRY(open_files(instance));
    if (ready)
        ready(instance);
    MD_TRY(md_log_flush(&instance->log));
    MD_TRY(look_ahead(instance, reader));
    if (instance->script.quits)
        return close_log(instance);
    MD_TRY(start_simulation(instance));
    MD_TRY(md_script_run(&instance->script, reader));
    return md_instance_finish(instance);
}

static MdStatus run_partitions(Mdrun *instance, void (*ready)(Mdrun *instance)) {
    MD_TRY(open_log(instance));
    MD_TRY(md_partitions_run(instance, ready));
    md_summary_wall_time(&instance->sim, md_clock() - instance->began);
    return close_log(instance);
}

// Someone who has only forgotten the script can still leave with the old log intact.
static MdStatus await_typing(Mdrun *instance) {
    md_log(&instance->log, "No script is named. Type commands, or press Ctrl-C and see --help\n");
    MD_TRY(md_log_flush(&instance->log));
    poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, -1);
    return MD_OK;
}

MdStatus md_instance_run_program(Mdrun *instance, void (*ready)(Mdrun *instance)) {
    const MdOptions *options = &instance->options;
    const MdSim *sim = &instance->sim;
    __attribute__((cleanup(md_reader_close))) MdReader reader = {0};
    switch (options->action) {
    case MD_ACTION_HELP:
        md_log(sim->log, "%s", md_options_help);
        break;
    case MD_ACTION_VERSION:
        md_log(sim->log, "mdrun " MD_VERSION "\n");
        break;
    case MD_ACTION_DEVICES:
        MD_TRY(md_devices_list(sim));
        break;
    default:
        if (!options->script && md_comm_rank(sim->comm) == 0 && isatty(STDIN_FILENO))
            MD_TRY(await_typing(instance));
        MD_TRY(md_reader_open(sim->comm, &reader, options->script));
        if (options->action == MD_ACTION_RUN)
            return options->partitions ? run_partitions(instance, ready) : run_script(instance, &reader, ready);
        MD_TRY(md_reader_receive_all(sim->comm, &reader));
        MD_TRY(md_check_list(sim, options, &reader));
    }
    return close_log(instance);
}

#include "input/check.h"

#include "base/memory.h"
#include "comm/open.h"
#include "expr/variable.h"
#include "input/dry/pass.h"
#include "run/simulation.h"

static MdStatus interpret(const MdSim *real, const MdOptions *options, const MdReader *original, MdBackend *backend,
                          MdDryPass *pass) {
    MD_SCOPED MdSim *sim = NULL;
    MD_TRY(MD_NEW(sim, 1));
    MdScript script = {.sim = sim, .dry = pass, .allows_shell = options->allows_shell};
    MdComm alone = MD_ALONE;
    MdLog log = {.hear = md_dry_hear, .listener = &script};
    MdJob job = {.stop = real->job->stop, .partition = {real->job->partition.index, real->job->partition.count}};
    *sim = (MdSim){&alone, &log, real->writer, &job, .dry = true};
    MdReader reader = {0};
    MdStatus status = md_simulation_start(sim, backend);
    if (status == MD_OK)
        status = md_options_preset(options, sim);
    if (status == MD_OK)
        status = md_dry_files_note(&pass->files, &(MdArgs){"log", (char **)&options->log, 1});
    if (status == MD_OK)
        status = md_reader_copy(&reader, original);
    if (status == MD_OK)
        status = md_script_run(&script, &reader);
    md_reader_close(&reader);
    md_simulation_stop(sim);
    md_variables_free(sim);
    md_dry_conclude(pass);
    return status == MD_OK ? log.heard : status;
}

static MdStatus run_pass(const MdSim *sim, const MdOptions *options, const MdReader *reader, MdDryPass *pass) {
    MdBackend *backend = NULL;
    MD_TRY(md_cpu_open(MD_DOUBLE, &backend));
    MdStatus status = interpret(sim, options, reader, backend, pass);
    MD_TRY(backend->ops->close(backend));
    return status;
}

static MdStatus list(const MdSim *sim, const MdDryPass *pass, const char *name) {
    static const char *const doubts[] = {
        [MD_IF_GUESSED_RIGHT] = " (depending on what the run gives)", [MD_IF_REACHED] = " (if the run gets there)", ""};
    int problems = 0;
    bool fails = false;
    for (int k = 0; k < pass->finding_count; k++) {
        const MdFinding *finding = &pass->findings[k];
        const MdError *error = &finding->error;
        if (finding->kind == MD_FOUND_REMARK) {
            md_log(sim->log, "%s (%s)%s\n", error->message, error->place, doubts[finding->certainty]);
            continue;
        }
        md_log(sim->log, "%s\n    %s%s\n", error->place, error->message, doubts[finding->certainty]);
        problems++;
        fails |= finding->certainty == MD_CERTAIN;
    }
    if (fails)
        return md_fail("--check found %d %s in %s", problems, problems == 1 ? "problem" : "problems", name);
    md_log(sim->log, "--check found no problem in %s%s\n", name, problems ? " that a run is sure to meet" : "");
    return MD_OK;
}

// A missing file is no error yet, for another job may still make it.
static MdStatus refuse_or_warn(const MdSim *sim, const MdDryPass *pass, MD_UNUSED const char *name) {
    for (int k = 0; k < pass->finding_count; k++) {
        const MdFinding *finding = &pass->findings[k];
        const MdError *error = &finding->error;
        if (finding->kind == MD_FOUND_UNSUPPORTED && finding->certainty == MD_CERTAIN) {
            *md_error() = *error;
            return MD_ERROR;
        }
        if (finding->kind == MD_FOUND_UNSUPPORTED || (finding->kind == MD_FOUND_MISSING && finding->after_steps))
            md_warn(sim->log, "The script %s fail if it gets to %s: %s",
                    finding->certainty == MD_IF_GUESSED_RIGHT ? "may" : "will", error->place, error->message);
    }
    return MD_OK;
}

static MdStatus check(const MdSim *sim, const MdOptions *options, const MdReader *reader,
                      MdStatus (*conclude)(const MdSim *sim, const MdDryPass *pass, const char *name)) {
    if (md_comm_rank(sim->comm) == 0) {
        MdDryPass pass = {0};
        MdStatus status = run_pass(sim, options, reader, &pass);
        if (status == MD_OK)
            status = conclude(sim, &pass, reader->name);
        md_dry_free(&pass);
        MD_TRY(status);
    }
    return md_comm_agree(sim->comm);
}

MdStatus md_check_list(const MdSim *sim, const MdOptions *options, const MdReader *reader) {
    for (int k = 0; k < options->partitions; k++) {
        sim->job->partition = (MdPartition){k, options->partitions};
        md_log(sim->log, "Partition %d:\n", k);
        MD_TRY(check(sim, options, reader, list));
    }
    return options->partitions ? MD_OK : check(sim, options, reader, list);
}

MdStatus md_check_ahead(const MdSim *sim, const MdOptions *options, const MdReader *reader) {
    return check(sim, options, reader, refuse_or_warn);
}

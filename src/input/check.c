#include "input/check.h"

#include "base/memory.h"
#include "comm/comm.h"
#include "expr/variable.h"
#include "input/dry.h"
#include "run/simulation.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static MdStatus interpret(const MdOptions *options, const MdReader *original, MdBackend *backend, MdDryPass *pass) {
    MD_SCOPED MdSim *sim = NULL;
    MD_TRY(MD_NEW(sim, 1));
    sim->dry = true;
    MdReader reader = {0};
    MdStatus status = md_simulation_start(sim, backend);
    if (status == MD_OK)
        status = md_options_preset(options, sim);
    if (status == MD_OK)
        status = md_reader_copy(&reader, original);
    if (status == MD_OK)
        status = md_script_run(&(MdScript){.sim = sim, .dry = pass}, &reader);
    md_reader_close(&reader);
    md_simulation_stop(sim);
    md_variables_free(sim);
    return status;
}

static MdStatus run_pass(const MdOptions *options, const MdReader *reader, MdDryPass *pass) {
    MdBackend *backend = NULL;
    MD_TRY(md_cpu_open(MD_DOUBLE, &backend));
    int directory = open(".", O_PATH); // `shell cd` is real
    md_comm_isolate(true);
    md_log_mute(true);
    MdStatus status = interpret(options, reader, backend, pass);
    md_log_mute(false);
    md_comm_isolate(false);
    backend->ops->close(backend);
    if (fchdir(directory) != 0)
        status = md_fail("Cannot return to the working directory: %s", strerror(errno));
    close(directory);
    return status;
}

static MdStatus list(const MdDryPass *pass, const char *name) {
    for (int k = 0; k < pass->finding_count; k++) {
        const MdFinding *finding = &pass->findings[k];
        md_log("%s\n    %s%s\n", finding->error.place, finding->error.message,
               finding->certain ? "" : " (if the run gets there)");
    }
    if (pass->finding_count)
        return md_fail("--check found %d %s in %s", pass->finding_count,
                       pass->finding_count == 1 ? "problem" : "problems", name);
    md_log("--check found no problem in %s\n", name);
    return MD_OK;
}

static MdStatus refuse_or_warn(const MdDryPass *pass, MD_UNUSED const char *name) {
    for (int k = 0; k < pass->finding_count; k++) {
        const MdFinding *finding = &pass->findings[k];
        if (finding->unsupported && finding->certain) {
            *md_error() = finding->error;
            return MD_ERROR;
        }
        if (finding->unsupported)
            md_warn("The script will fail if it gets to %s: %s", finding->error.place, finding->error.message);
    }
    return MD_OK;
}

static MdStatus check(const MdOptions *options, const MdReader *reader,
                      MdStatus (*conclude)(const MdDryPass *pass, const char *name)) {
    if (md_comm_rank() == 0) {
        MdDryPass pass = {0};
        MdStatus status = run_pass(options, reader, &pass);
        if (status == MD_OK)
            status = conclude(&pass, reader->name);
        md_dry_free(&pass);
        MD_TRY(status);
    }
    return md_comm_agree();
}

MdStatus md_check_list(const MdOptions *options, const MdReader *reader) {
    return check(options, reader, list);
}

MdStatus md_check_ahead(const MdOptions *options, const MdReader *reader) {
    return check(options, reader, refuse_or_warn);
}

#include "state/checkpoint.h"

#include "base/log.h"
#include "base/memory.h"
#include "comm/comm.h"
#include "state/lineage.h"
#include "state/path.h"
#include "state/restart_saved.h"
#include "state/restart_schedule.h"

#include <errno.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    MdOutput output;
    char *news;
} Checkpoint;

// A name from the command line counts from the folder in which the job began, wherever `shell cd` has led.
static MdStatus name_for(const MdJob *job, int64_t step, char **name, MdArchiveTarget *target) {
    MD_SCOPED char *here = getcwd(NULL, 0);
    MD_TRY(md_path_for_step(name, job->checkpoint ? job->checkpoint : "checkpoint.*.restart", step));
    if (!job->checkpoint && job->partition.universe)
        MD_TRY(md_text_set(name, "%s.%d", *name, job->partition.index));
    bool moved = job->folder && **name != '/' && !(here && strcmp(here, job->folder) == 0);
    *target = (MdArchiveTarget){moved ? job->folder : NULL, *name};
    return MD_OK;
}

static MdStatus try_writing(const MdJob *job) {
    MD_SCOPED char *name = NULL, *path = NULL;
    MdArchiveTarget target;
    struct stat old;
    MD_TRY(name_for(job, 0, &name, &target));
    MD_TRY(md_shard_path(&path, name, MD_SHARD_BASE));
    if (!path[0] || (stat(path, &old) == 0 && !S_ISREG(old.st_mode)))
        return md_fail("'%s' is not the name of a file", path);
    MdReplacement trial = {.guard = &(MdReplaceGuard){0}};
    MdStatus status = md_replace_begin(&trial, path);
    md_replace_end(&trial);
    return status;
}

MdStatus md_checkpoint_start(const MdSim *sim, const char *name) {
    MdJob *job = sim->job;
    job->checkpoint = name;
    if (getrandom(&job->id, sizeof job->id, 0) < 0 || (name && !(job->folder = getcwd(NULL, 0))))
        return md_fail("Cannot prepare for checkpoints: %s", strerror(errno));
    if (name && md_comm_rank(sim->comm) == 0 && try_writing(job) != MD_OK)
        return md_fail_within("--checkpoint");
    return md_comm_broadcast(sim->comm, &job->id, sizeof job->id, 0);
}

static MdStatus write_one(MdSim *sim, MdArchiveTarget target, const char *heading, char **news) {
    __attribute__((cleanup(md_set_name_free))) MdSetName name = {0};
    MD_TRY(md_set_name_make(&name, target.folder, target.name));
    target.guard = &(MdReplaceGuard){md_lineage_supersedes, sim};
    MdStatus status = md_restart_write(sim, &target, true);
    MD_SCOPED char *taken = target.guard->taken;
    MD_TRY(status);
    if (taken)
        md_warn(sim->log, "%s belongs to another job, so the checkpoint goes to %s", name.base, taken);
    return md_text_set(news, "%s%s %s\n", *news ? *news : "", heading, taken ? taken : name.base);
}

// The names of the restart command get a copy, since the script that continues looks for those.
static MdStatus write_all(MdSim *sim, char **news) {
    MD_SCOPED char *name = NULL;
    MdArchiveTarget target;
    MD_TRY(name_for(sim->job, sim->step, &name, &target));
    MD_TRY(write_one(sim, target, "Checkpoint:", news));
    for (const MdOutput *output = sim->outputs; output; output = output->next) {
        MD_SCOPED char *copy = NULL;
        MdShardRule rule = {0};
        MD_TRY(md_restart_next_path(sim, output, &copy, &rule));
        if (copy && (target.folder || strcmp(copy, name) != 0) && !(sim->run.active && output->due == sim->step))
            MD_TRY(write_one(sim, (MdArchiveTarget){NULL, copy, rule}, "Also written as", news));
    }
    return MD_OK;
}

static MdStatus write_in_run(MdSim *sim, MdOutput *output) {
    MD_TRY(write_all(sim, &((Checkpoint *)output)->news));
    output->due = INT64_MAX;
    md_restart_drop_velocities(sim);
    return MD_OK;
}

static void destroy(MD_UNUSED MdSim *sim, MdOutput *output) {
    free(((Checkpoint *)output)->news);
    free(output);
}

MdStatus md_checkpoint_on_next_step(MdSim *sim) {
    Checkpoint *checkpoint = NULL;
    MD_TRY(MD_NEW(checkpoint, 1));
    checkpoint->output = (MdOutput){.due = sim->step + 1,
                                    .rebuilds = true,
                                    .blocks = true,
                                    .written = -1,
                                    .before_forces = md_restart_keep_velocities,
                                    .write = write_in_run,
                                    .destroy = destroy};
    md_output_add(sim, &checkpoint->output);
    return MD_OK;
}

MdStatus md_checkpoint_ensure(MdSim *sim, char **news) {
    for (MdOutput *output = sim->outputs; output; output = output->next)
        if (output->write == write_in_run && output->written == sim->step && ((Checkpoint *)output)->news) {
            MD_TRY(md_text_set(news, "%s", ((const Checkpoint *)output)->news));
            md_output_delete(sim, output);
            return MD_OK;
        }
    if (md_saved_is_unclaimed(sim)) // a new file would lack that state
        return md_text_set(news, "Checkpoint: %s\n", sim->lineage.path);
    return write_all(sim, news);
}

#include "state/lineage.h"

#include "base/log.h"
#include "base/memory.h"
#include "comm/comm.h"
#include "state/path.h"
#include "state/restart_saved.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define JOB_LINE "%016" PRIx64 "\n"

// Until it has taken a step, a job that has read a file writes in the name of that file's job. So a job that is stopped
// at once leaves no branch in its chain.
MdStatus md_lineage_write(const MdSim *sim, MdArchive *archive) {
    const MdLineage *lineage = &sim->lineage;
    int64_t job = lineage->path && !md_saved_has_run(sim) ? lineage->job : sim->job->id;
    MD_SCOPED char *earlier = NULL;
    MD_TRY(md_text_set(&earlier, "%s", lineage->earlier_jobs ? lineage->earlier_jobs : ""));
    if (lineage->path && lineage->job != job)
        MD_TRY(md_text_set(&earlier, "%s" JOB_LINE, earlier, (uint64_t)lineage->job));
    MD_TRY(md_archive_values(archive, "job", MD_ARCHIVE_LONG, 1, &job));
    return md_archive_text(archive, "earlier_jobs", &earlier);
}

// All files of version 1 count as those of one job, 0.
MdStatus md_lineage_read(MdSim *sim, MdArchive *archive) {
    MdLineage *lineage = &sim->lineage;
    lineage->step = sim->step;
    MD_TRY(md_text_set(&lineage->path, "%s", archive->name.base));
    if (archive->version == 1)
        return MD_OK;
    MD_TRY(md_archive_values(archive, "job", MD_ARCHIVE_LONG, 1, &lineage->job));
    return md_archive_text(archive, "earlier_jobs", &lineage->earlier_jobs);
}

static bool includes(const MdLineage *lineage, int64_t job) {
    char line[32];
    snprintf(line, sizeof line, JOB_LINE, (uint64_t)job);
    return lineage->path && (job == lineage->job || (lineage->earlier_jobs && strstr(lineage->earlier_jobs, line)));
}

bool md_lineage_supersedes(const char *path, const void *context) {
    const MdSim *sim = context;
    int64_t job = 0, step = 0;
    if (!md_archive_peek(path, "job", &job) || !md_archive_peek(path, "step", &step))
        return false;
    return job == sim->job->id || (includes(&sim->lineage, job) && step <= sim->lineage.step && step != sim->step);
}

typedef struct {
    const MdLineage *lineage;
    char *stranger;
} Search;

static MdStatus look_at(const char *path, MD_UNUSED int64_t step, void *context) {
    Search *search = context;
    int64_t job = 0;
    if (search->stranger || !md_archive_peek(path, "job", &job) || includes(search->lineage, job))
        return MD_OK;
    return md_text_set(&search->stranger, "%s", path);
}

MdStatus md_lineage_check_matches(const MdSim *sim, const char *name) {
    if (md_comm_rank(sim->comm) != 0 || sim->dry || !strchr(name, '*'))
        return MD_OK;
    Search search = {&sim->lineage};
    MdStatus status = md_path_each_match(name, look_at, &search);
    if (search.stranger)
        md_warn(sim->log,
                "read_restart: %s matches files of different jobs. It reads %s, which does not continue the job of %s",
                name, sim->lineage.path, search.stranger);
    free(search.stranger);
    return status;
}

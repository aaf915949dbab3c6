#include "state/path.h"

#include "base/memory.h"
#include "comm/comm.h"
#include "io/shards.h"
#include "kernel/portable.h"

#include <dirent.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

MdStatus md_path_for_step(char **path, const char *name, int64_t step) {
    const char *star = strchr(name, '*');
    return star ? md_text_set(path, "%.*s%" PRId64 "%s", (int)(star - name), name, step, star + 1)
                : md_text_set(path, "%s", name);
}

// The step that * stands for if `file` matches `pattern`, else -1.
static int64_t step_of(const char *file, const char *pattern) {
    size_t before = strcspn(pattern, "*");
    if (strncmp(file, pattern, before) != 0)
        return -1;
    size_t after = strlen(pattern + before + 1), rest = strlen(file + before), digits = rest - after;
    if (rest <= after || digits > 18 || strspn(file + before, "0123456789") < digits ||
        strcmp(file + before + digits, pattern + before + 1) != 0)
        return -1;
    int64_t step = 0;
    for (size_t k = 0; k < digits; k++)
        step = 10 * step + (file[before + k] - '0');
    return step;
}

static MdStatus visit_if_matching(char *path, const char *name, MdPathVisitor *visit, void *context) {
    int64_t step = step_of(path, name);
    if (step >= 0)
        return visit(path, step, context);
    if (fnmatch("*.+([0-9])", path, FNM_EXTMATCH) != 0)
        return MD_OK;
    char *suffix = strrchr(path, '.');
    *suffix = '\0';
    bool beside = step_of(path, name) >= 0 && access(path, F_OK) == 0;
    *suffix = '.';
    return beside ? visit(path, -1, context) : MD_OK;
}

MdStatus md_path_each_match(const char *pattern, MdPathVisitor *visit, void *context) {
    MD_SCOPED char *name = NULL;
    MD_TRY(md_shard_path(&name, pattern, MD_SHARD_BASE));
    const char *slash = strrchr(name, '/');
    int folder = slash ? (int)(slash + 1 - name) : 0;
    MD_SCOPED char *path = NULL;
    MD_TRY(md_text_set(&path, "%.*s.", folder, name));
    DIR *listing = opendir(path);
    MdStatus status = MD_OK;
    for (const struct dirent *entry; status == MD_OK && listing && (entry = readdir(listing));) {
        status = md_text_set(&path, "%.*s%s", folder, name, entry->d_name);
        if (status == MD_OK)
            status = visit_if_matching(path, name, visit, context);
    }
    if (listing)
        closedir(listing);
    return status;
}

static MdStatus keep_latest(MD_UNUSED const char *path, int64_t step, void *context) {
    int64_t *latest = context;
    *latest = step > *latest ? step : *latest;
    return MD_OK;
}

static MdStatus find_latest(const char *name, int64_t *latest) {
    MD_TRY(md_path_each_match(name, keep_latest, latest));
    return *latest >= 0 ? MD_OK : md_fail("No file matches %s with a step in place of the *", name);
}

MdStatus md_path_latest(MdComm *comm, char **path, const char *name) {
    int64_t latest = -1;
    if (md_comm_rank(comm) == 0 && strchr(name, '*'))
        MD_TRY(find_latest(name, &latest));
    MD_TRY(md_comm_broadcast(comm, &latest, sizeof latest, 0));
    return md_path_for_step(path, name, latest);
}

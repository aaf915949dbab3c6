#include "state/path.h"

#include "base/memory.h"
#include "comm/comm.h"

#include <dirent.h>
#include <inttypes.h>
#include <string.h>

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

static MdStatus find_latest(const char *name, int64_t *latest) {
    const char *slash = strrchr(name, '/'), *pattern = slash ? slash + 1 : name;
    MD_SCOPED char *folder = NULL;
    MD_TRY(md_text_set(&folder, "%.*s.", (int)(pattern - name), name));
    DIR *listing = strchr(pattern, '*') ? opendir(folder) : NULL;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        int64_t step = step_of(entry->d_name, pattern);
        *latest = step > *latest ? step : *latest;
    }
    if (listing)
        closedir(listing);
    return *latest >= 0 ? MD_OK : md_fail("No file matches %s with a step in place of the *", name);
}

MdStatus md_path_latest(char **path, const char *name) {
    int64_t latest = -1;
    if (md_comm_rank() == 0 && strchr(name, '*'))
        MD_TRY(find_latest(name, &latest));
    MD_TRY(md_comm_broadcast(&latest, sizeof latest, 0));
    return md_path_for_step(path, name, latest);
}

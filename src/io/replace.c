#include "io/replace.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

MdStatus md_replace_begin(MdReplacement *replacement, const char *path) {
    struct stat old;
    if (stat(path, &old) == 0 && !S_ISREG(old.st_mode))
        return md_text_set(&replacement->draft, "%s", path);
    if (access(path, W_OK) != 0 && errno != ENOENT) // a rename would replace a file that is protected
        return md_fail("Cannot write %s: %s", path, strerror(errno));
    MD_SCOPED char *resolved = realpath(path, NULL); // so that a symbolic link stays one
    MD_TRY(md_text_set(&replacement->draft, "%s.partial", resolved ? resolved : path));
    return md_text_set(&replacement->target, "%s", resolved ? resolved : path);
}

// Some file systems cannot sync a directory, and say EINVAL.
static bool synced(const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool done = fsync(file) == 0 || errno == EINVAL;
    return close(file) == 0 && done;
}

MdStatus md_replace_commit(MdReplacement *replacement) {
    if (!replacement->target)
        return MD_OK;
    if (!synced(replacement->draft) || rename(replacement->draft, replacement->target) != 0 ||
        !synced(dirname(replacement->draft)))
        return md_fail("Cannot write %s: %s", replacement->target, strerror(errno));
    md_text_clear(&replacement->target);
    return MD_OK;
}

void md_replace_end(MdReplacement *replacement) {
    if (replacement->target)
        unlink(replacement->draft);
    free(replacement->draft);
    free(replacement->target);
}

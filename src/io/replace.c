#include "io/replace.h"

#include "base/file.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { MOST_LINKS = 40, LONGEST_STEM = 200 }; // a stem leaves room for a suffix within NAME_MAX

static MdStatus cannot_write(const char *path) {
    return md_fail("Cannot write %s: %s", path, strerror(errno));
}

static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

// Unlike realpath, it also follows a link to a file that is not there yet.
static MdStatus follow_links(char **path) {
    char link[PATH_MAX];
    ssize_t length = 0;
    for (int k = 0; k < MOST_LINKS && (length = readlink(*path, link, sizeof link)) > 0; k++)
        MD_TRY(md_text_set(path, "%.*s%.*s", link[0] == '/' ? 0 : folder_length(*path), *path, (int)length, link));
    return MD_OK;
}

MdStatus md_replace_begin(MdReplacement *replacement, const char *path) {
    struct stat old;
    bool replaces = !replacement->guard && stat(path, &old) == 0;
    if (md_file_inherited(path) >= 0)
        return md_fail("Cannot write %s: this kind of output needs a file of its own", path);
    if (replaces && !S_ISREG(old.st_mode))
        return md_text_set(&replacement->draft, "%s", path);
    // A rename would replace a file that is protected. With a guard, it is passed over instead.
    if (access(path, W_OK) != 0 && errno != ENOENT && !(replacement->guard && errno == EACCES))
        return cannot_write(path);
    MD_TRY(md_text_set(&replacement->draft, "%s", path));
    MD_TRY(follow_links(&replacement->draft));
    MD_SCOPED char *target = replacement->draft;
    replacement->draft = NULL;
    unsigned mark = 0;
    if (getrandom(&mark, sizeof mark, 0) < 0)
        return cannot_write(path);
    MD_TRY(md_text_set(&replacement->draft, "%.*s.%08x.partial", folder_length(target) + LONGEST_STEM, target, mark));
    replacement->descriptor = open(replacement->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? 0600 : 0666);
    if (replacement->descriptor < 0)
        return cannot_write(path);
    replacement->target = target;
    target = NULL;
    return MD_OK;
}

// As far as the user's rights and the file system allow. Another group gets no more than everyone has.
static void copy_permissions(const char *path, int descriptor) {
    static const char acl_name[] = "system.posix_acl_access";
    char acl[4096];
    struct stat old;
    if (stat(path, &old) != 0)
        return;
    bool same_group = fchown(descriptor, old.st_uid, old.st_gid) == 0 || fchown(descriptor, (uid_t)-1, old.st_gid) == 0;
    ssize_t acl_bytes = getxattr(path, acl_name, acl, sizeof acl);
    if (acl_bytes > 0)
        fsetxattr(descriptor, acl_name, acl, (size_t)acl_bytes, 0);
    else
        fremovexattr(descriptor, acl_name);
    fchmod(descriptor, old.st_mode & (same_group ? 0777 : 0707 | (old.st_mode & 07) << 3));
}

// A folder that may be written but not read cannot be synced.
static bool sync_folder(const char *path) {
    int folder = open(path, O_RDONLY | O_CLOEXEC);
    if (folder < 0)
        return errno == EACCES;
    bool synced = md_file_sync(folder);
    close(folder);
    return synced;
}

static MdStatus rename_draft(MdReplacement *replacement, const char *path) {
    copy_permissions(path, replacement->descriptor);
    if (rename(replacement->draft, path) != 0)
        return cannot_write(path);
    bool closed = close(replacement->descriptor) == 0;
    MdStatus status =
        closed && (replacement->skips_sync || sync_folder(dirname(replacement->draft))) ? MD_OK : cannot_write(path);
    md_text_clear(&replacement->target);
    return status;
}

// A writer looks at a name and takes it while it holds NAME.lock. That is a folder, since mkdir is exclusive on every
// file system. Nobody waits: a name that is locked counts as taken.
static MdStatus rename_guarded(MdReplacement *replacement) {
    MdReplaceGuard *guard = replacement->guard;
    MD_SCOPED char *lock = NULL;
    for (int number = 1;; number++) {
        if (number > 1)
            MD_TRY(md_text_set(&guard->taken, "%s.%d", replacement->target, number));
        const char *path = number > 1 ? guard->taken : replacement->target;
        MD_TRY(md_text_set(&lock, "%s.lock", path));
        if (mkdir(lock, 0777) != 0) {
            if (errno != EEXIST)
                return cannot_write(path);
            continue;
        }
        bool is_free = access(path, W_OK) == 0 ? guard->may_replace(path, guard->context) : errno == ENOENT;
        MdStatus status = is_free ? rename_draft(replacement, path) : MD_OK;
        rmdir(lock);
        if (is_free)
            return status;
    }
}

MdStatus md_replace_commit(MdReplacement *replacement) {
    if (!replacement->target)
        return MD_OK;
    if (!replacement->skips_sync && !md_file_sync(replacement->descriptor))
        return cannot_write(replacement->target);
    return replacement->guard ? rename_guarded(replacement) : rename_draft(replacement, replacement->target);
}

MdStatus md_replace_staged_path(const char *path, const char *name, char **staged) {
    MD_TRY(md_text_set(staged, "%s", path));
    MD_TRY(follow_links(staged));
    return md_text_set(staged, "%.*s%s", folder_length(*staged), *staged, name);
}

MdStatus md_replace_stage(MdReplacement *replacement, const char *name) {
    MD_SCOPED char *staged = NULL;
    if (!replacement->target)
        return md_fail("Cannot write %s: it is not a regular file", replacement->draft);
    MD_TRY(md_replace_staged_path(replacement->target, name, &staged));
    copy_permissions(replacement->target, replacement->descriptor);
    if (!md_file_sync(replacement->descriptor) || rename(replacement->draft, staged) != 0)
        return cannot_write(replacement->target);
    char *old = replacement->draft;
    replacement->draft = staged;
    staged = old;
    return sync_folder(dirname(old)) ? MD_OK : cannot_write(replacement->target);
}

MdStatus md_replace_sync(const char *path) {
    MD_SCOPED char *folder = NULL;
    MD_TRY(md_replace_staged_path(path, ".", &folder));
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno == ENOENT ? MD_OK : cannot_write(path);
    MdStatus status = md_file_sync(descriptor) && sync_folder(folder) ? MD_OK : cannot_write(path);
    close(descriptor);
    return status;
}

void md_replace_end(MdReplacement *replacement) {
    if (replacement->target) {
        close(replacement->descriptor);
        if (!replacement->keeps_draft)
            unlink(replacement->draft);
    }
    free(replacement->draft);
    free(replacement->target);
}

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int md_file_inherited(const char *path) {
    struct stat named, opened;
    if (stat(path, &named) != 0)
        return -1;
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fstat(descriptor, &opened) == 0 && opened.st_dev == named.st_dev && opened.st_ino == named.st_ino)
            return descriptor;
    bool numbered = fnmatch("/@(dev|proc/self)/fd/+([0-9])", path, FNM_EXTMATCH) == 0;
    return numbered ? (int)strtol(strrchr(path, '/') + 1, NULL, 10) : -1;
}

int md_file_open(const char *path, int flags) {
    int inherited = md_file_inherited(path);
    return inherited >= 0 ? fcntl(inherited, F_DUPFD_CLOEXEC, 0) : open(path, flags | O_CLOEXEC, 0666);
}

FILE *md_file_open_stream(const char *path, bool append) {
    if (md_file_inherited(path) < 0)
        return fopen(path, append ? "ae" : "we");
    int descriptor = md_file_open(path, O_WRONLY);
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!stream && descriptor >= 0)
        close(descriptor);
    return stream;
}

bool md_file_sync(int descriptor) {
    if (fsync(descriptor) != 0 && errno != EINVAL && errno != ENOTSUP && errno != ENOSYS)
        return false;
    int copy = dup(descriptor);
    return copy >= 0 && close(copy) == 0;
}

bool md_file_flush(FILE *stream) {
    return fflush(stream) == 0 && !ferror(stream);
}

bool md_file_sync_stream(FILE *stream) {
    return md_file_flush(stream) && md_file_sync(fileno(stream));
}

// Preloaded, it records each change to a.h5md or its draft, and when any H5MD file gets its name, so that a test can
// rebuild every state in which a kill could leave them. An entry of the file "journal" is a kind, an offset, a size and
// that many bytes.
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { WRITE, RESIZE, RENAME };

static int is_watched(int descriptor) {
    char link[64], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/a.h5md");
}

static void record(int64_t kind, int64_t offset, size_t size, const void *bytes) {
    FILE *journal = fopen("journal", "ab");
    fwrite((int64_t[]){kind, offset, (int64_t)size}, sizeof(int64_t), 3, journal);
    fwrite(bytes, 1, size, journal);
    fclose(journal);
}

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

ssize_t pwrite(int descriptor, const void *bytes, size_t size, off_t offset) {
    if (is_watched(descriptor))
        record(WRITE, offset, size, bytes);
    return REAL(pwrite)(descriptor, bytes, size, offset);
}

int ftruncate(int descriptor, off_t size) {
    if (is_watched(descriptor))
        record(RESIZE, size, 0, "");
    return REAL(ftruncate)(descriptor, size);
}

int rename(const char *from, const char *to) {
    if (strstr(to, ".h5md"))
        record(RENAME, 0, 0, "");
    return REAL(rename)(from, to);
}

// Preloaded, it makes one of mdrun's allocations, writes, closes or syncs fail. Calls are told apart by their site: a
// hash of the chain of mdrun's functions that leads to them. It acts on the rank FAULT_RANK. With FAULT_SITE, the first
// call from that site fails; without, each call's kind, site and caller go into the file "sites".
// With FAULT_KIND (write, close or sync) and FAULT_FILE (a shell pattern for a name in the working folder), every such
// call on those files fails. A close or a sync fails as under a quota on NFS: with EDQUOT, after writes that went well.
// With FAULT_KIND=kill, the process is killed just before it renames a file to a name that matches FAULT_FILE.
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))
#define ALLOCATION_FAILS (fails("allocation", __builtin_return_address(0)) && (errno = ENOMEM))

void *__libc_calloc(size_t count, size_t size); // dlsym itself calls calloc

static char *program, folder[4096];
static unsigned long chosen;
static int sites = -1;
static atomic_bool has_failed;
static _Thread_local bool inside;

static char *module_of(const void *address) {
    Dl_info info;
    return dladdr(address, &info) ? info.dli_fbase : NULL;
}

__attribute__((constructor)) static void start(void) {
    const char *rank = getenv(getenv("PMI_RANK") ? "PMI_RANK" : "OMPI_COMM_WORLD_RANK"), *site = getenv("FAULT_SITE");
    if (strcmp(rank ? rank : "0", getenv("FAULT_RANK")) != 0 || !getcwd(folder, sizeof folder))
        return;
    if (site)
        chosen = strtoul(site, NULL, 16);
    else
        sites = open("sites", O_WRONLY | O_CREAT | O_APPEND, 0666);
    backtrace((void *[1]){0}, 1);                         // its first call loads a library
    void *in_library = dlsym(RTLD_DEFAULT, "mdrun_open"); // the program has its own copy, which it does not export
    program = module_of(in_library ? in_library : (void *)getauxval(AT_ENTRY));
}

// `caller` must be in mdrun itself, unless it is NULL.
static bool fails(const char *kind, const void *caller) {
    if (!program || inside || has_failed || (caller && module_of(caller) != program))
        return false;
    inside = true;
    void *chain[64];
    unsigned long site = 0;
    for (int k = backtrace(chain, 64); k-- > 0;)
        if (module_of(chain[k]) == program)
            site = site * 1000003 + (unsigned long)((char *)chain[k] - program);
    for (const char *letter = kind; site && *letter; letter++) // one call of HDF5 may both close and write
        site = site * 1000003 + (unsigned long)*letter;
    if (sites >= 0)
        dprintf(sites, "%s %lx %tx\n", kind, site, caller ? (const char *)caller - program : 0);
    inside = false;
    return site && site == chosen && !atomic_exchange(&has_failed, true);
}

// For cuda_faults.cu.
bool md_test_call_fails(const char *kind) {
    return fails(kind, NULL);
}

void *calloc(size_t count, size_t size) {
    return ALLOCATION_FAILS ? NULL : __libc_calloc(count, size);
}

void *reallocarray(void *block, size_t count, size_t size) {
    return ALLOCATION_FAILS ? NULL : REAL(reallocarray)(block, count, size);
}

int posix_memalign(void **block, size_t alignment, size_t size) {
    return ALLOCATION_FAILS ? ENOMEM : REAL(posix_memalign)(block, alignment, size);
}

int vasprintf(char **text, const char *format, va_list values) {
    return ALLOCATION_FAILS ? -1 : REAL(vasprintf)(text, format, values);
}

// Only for the working folder and what is in it.
static bool fails_on_file(const char *kind, int descriptor) {
    char link[64], path[sizeof folder] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    if (!program || readlink(link, path, sizeof path - 1) < 0 || strncmp(path, folder, strlen(folder)) != 0)
        return false;
    const char *pattern = getenv("FAULT_FILE"), *name = path + strlen(folder);
    if (pattern)
        return strcmp(kind, getenv("FAULT_KIND")) == 0 && fnmatch(pattern, *name ? name + 1 : ".", 0) == 0;
    return fails(kind, NULL);
}

// The disk fills.
static void before_write(int descriptor) {
    if (fails_on_file("write", descriptor))
        dup2(open("/dev/full", O_RDWR), descriptor);
}

static bool close_fails(int descriptor) {
    return program && (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY && fails_on_file("close", descriptor);
}

static int over_quota(void) {
    errno = EDQUOT;
    return -1;
}

ssize_t write(int descriptor, const void *bytes, size_t size) {
    before_write(descriptor);
    return REAL(write)(descriptor, bytes, size);
}

ssize_t pwrite(int descriptor, const void *bytes, size_t size, off_t offset) {
    before_write(descriptor);
    return REAL(pwrite)(descriptor, bytes, size, offset);
}

int fflush(FILE *stream) {
    if (stream && __fpending(stream))
        before_write(fileno(stream));
    return REAL(fflush)(stream);
}

int fclose(FILE *stream) {
    if (__fpending(stream))
        before_write(fileno(stream));
    bool failing = close_fails(fileno(stream));
    int result = REAL(fclose)(stream);
    return failing ? over_quota() : result;
}

int close(int descriptor) {
    bool failing = close_fails(descriptor);
    int result = REAL(close)(descriptor);
    return failing ? over_quota() : result;
}

int rename(const char *from, const char *to) {
    const char *pattern = getenv("FAULT_FILE");
    if (program && pattern && strcmp(getenv("FAULT_KIND"), "kill") == 0 && fnmatch(pattern, to, 0) == 0)
        raise(SIGKILL);
    return REAL(rename)(from, to);
}

int fsync(int descriptor) {
    return fails_on_file("sync", descriptor) ? over_quota() : REAL(fsync)(descriptor);
}

int fdatasync(int descriptor) {
    return fails_on_file("sync", descriptor) ? over_quota() : REAL(fdatasync)(descriptor);
}

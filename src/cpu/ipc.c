// Memory that another rank of the node can write into: a file without a name, which the other opens through /proc.
// It goes with the last process that holds it, so a job that is killed leaves nothing behind.
#include "cpu/cpu.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// It is the handle, and also lies in front of the block.
typedef union {
    struct {
        size_t bytes; // with this header
        pid_t process;
        int file;
        dev_t device; // these tell the file from another, where ranks number processes differently
        ino_t inode;
    };
    MdIpcHandle handle;
} Header;

static Header *map_file(int file, size_t bytes) {
    void *mapping = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    return mapping == MAP_FAILED ? NULL : mapping;
}

MdStatus md_cpu_allocate_ipc(MdBackend *b, size_t bytes, void **block) {
    bytes += sizeof(Header);
    int file = memfd_create("mdrun", MFD_CLOEXEC);
    struct stat status;
    Header *header = NULL;
    if (file < 0 || fstat(file, &status) != 0 || ftruncate(file, (off_t)bytes) != 0 ||
        !(header = map_file(file, bytes))) {
        close(file);
        return md_fail_for_good("Cannot allocate %zu bytes of IPC memory; --transport direct needs none", bytes);
    }
    *header = (Header){{bytes, getpid(), file, status.st_dev, status.st_ino}};
    *block = header + 1;
    b->bytes_held += bytes;
    return MD_OK;
}

void md_cpu_release_ipc(MdBackend *b, void *block) {
    if (!block)
        return;
    Header *header = (Header *)block - 1;
    b->bytes_held -= header->bytes;
    close(header->file);
    munmap(header, header->bytes);
}

MdStatus md_cpu_share(MD_UNUSED MdBackend *b, void *block, MdIpcHandle *handle) {
    *handle = ((Header *)block - 1)->handle;
    return MD_OK;
}

MdStatus md_cpu_attach(MD_UNUSED MdBackend *b, const MdIpcHandle *handle, void **block) {
    Header header = {.handle = *handle};
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", header.process, header.file);
    struct stat status;
    bool same = stat(path, &status) == 0 && status.st_dev == header.device && status.st_ino == header.inode;
    int file = same ? open(path, O_RDWR) : -1;
    *block = NULL;
    if (file < 0)
        return MD_OK;
    Header *mapping = map_file(file, header.bytes);
    close(file);
    *block = mapping ? mapping + 1 : NULL;
    return MD_OK;
}

void md_cpu_detach(MD_UNUSED MdBackend *b, void *block) {
    Header *header = (Header *)block - 1;
    munmap(header, header->bytes);
}

// Memory that another rank of the node can write into, as POSIX shared memory.
#include "cpu/cpu.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

// It is the handle, and also lies in front of the block.
typedef struct {
    size_t bytes;                                       // with this header
    char name[sizeof(MdSharedHandle) - sizeof(size_t)]; // empty if the block could not be made shareable
} Header;

static Header *map_file(int file, size_t bytes) {
    void *mapping =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, file, 0);
    if (file >= 0)
        close(file);
    return mapping == MAP_FAILED ? NULL : mapping;
}

// -1 on failure. The space is claimed now, or a small /dev/shm would show as SIGBUS later.
static int create_file(Header *header) {
    uint64_t token = 0;
    if (getrandom(&token, sizeof token, 0) != sizeof token)
        return -1;
    snprintf(header->name, sizeof header->name, "/mdrun-%016" PRIx64, token);
    int file = shm_open(header->name, O_RDWR | O_CREAT | O_EXCL, 0600);
    if (file < 0 || posix_fallocate(file, 0, (off_t)header->bytes) == 0)
        return file;
    close(file);
    shm_unlink(header->name);
    return -1;
}

MdStatus md_cpu_allocate_shared(MdBackend *b, size_t bytes, void **block) {
    Header header = {.bytes = sizeof header + bytes};
    int file = create_file(&header);
    if (file < 0)
        header.name[0] = '\0';
    Header *mapping = map_file(file, header.bytes);
    if (!mapping) {
        shm_unlink(header.name);
        return md_fail("Out of host memory: cannot allocate %zu bytes", bytes);
    }
    *mapping = header;
    *block = mapping + 1;
    b->bytes_held += header.bytes;
    return MD_OK;
}

void md_cpu_release_shared(MdBackend *b, void *block) {
    if (!block)
        return;
    Header *header = (Header *)block - 1;
    shm_unlink(header->name); // in case nobody attached it
    b->bytes_held -= header->bytes;
    munmap(header, header->bytes);
}

MdStatus md_cpu_share(MD_UNUSED MdBackend *b, void *block, MdSharedHandle *handle) {
    memcpy(handle, (Header *)block - 1, sizeof *handle);
    return MD_OK;
}

MdStatus md_cpu_attach(MD_UNUSED MdBackend *b, const MdSharedHandle *handle, void **block) {
    Header header;
    memcpy(&header, handle, sizeof header);
    int file = shm_open(header.name, O_RDWR, 0);
    shm_unlink(header.name); // so that a job that is killed leaves nothing behind
    Header *mapping = file < 0 ? NULL : map_file(file, header.bytes);
    *block = mapping ? mapping + 1 : NULL;
    return MD_OK;
}

void md_cpu_detach(MD_UNUSED MdBackend *b, void *block) {
    Header *header = (Header *)block - 1;
    munmap(header, header->bytes);
}

#include "cpu/cpu.h"

#include "base/clock.h"
#include "base/memory.h"

#include <malloc.h>
#include <string.h>

enum { ALIGNMENT = 64 };

MdStatus md_cpu_allocate(MdBackend *b, MdMemoryKind kind, size_t bytes, void **block) {
    if (posix_memalign(block, ALIGNMENT, bytes ? bytes : 1) != 0)
        return md_fail("Out of host memory: cannot allocate %zu bytes", bytes);
    memset(*block, 0, bytes);
    b->bytes_held += kind == MD_DEVICE_MEMORY ? malloc_usable_size(*block) : 0;
    return MD_OK;
}

void md_cpu_release(MdBackend *b, MdMemoryKind kind, void *block) {
    b->bytes_held -= kind == MD_DEVICE_MEMORY ? malloc_usable_size(block) : 0;
    free(block);
}

MdStatus md_cpu_renew(MdBackend *b, void *pointer_address, size_t bytes) {
    void **pointer = pointer_address;
    md_cpu_release(b, MD_DEVICE_MEMORY, *pointer);
    *pointer = NULL;
    return md_cpu_allocate(b, MD_DEVICE_MEMORY, bytes, pointer);
}

static void close_cpu(MdBackend *b) {
    MdCpu *cpu = (MdCpu *)b;
    free(cpu->cell_start[0]);
    free(cpu->cell_start[1]);
    free(cpu->links.link);
    free(cpu->links.count);
    free(cpu);
}

static MdStatus copy(MD_UNUSED MdBackend *b, void *to, const void *from, size_t bytes) {
    if (bytes)
        memcpy(to, from, bytes);
    return MD_OK;
}

static MdStatus copy_aside(MdBackend *b, void *to, const void *from, size_t bytes, MD_UNUSED int mark) {
    return copy(b, to, from, bytes);
}

static MdStatus set_mark(MdBackend *b, int mark) {
    ((MdCpu *)b)->marks[mark] = md_clock();
    return MD_OK;
}

static MdStatus wait_for(MD_UNUSED MdBackend *b, MD_UNUSED int mark) {
    return MD_OK;
}

static MdStatus seconds_between(MdBackend *b, int from, int to, double *seconds) {
    *seconds = ((MdCpu *)b)->marks[to] - ((MdCpu *)b)->marks[from];
    return MD_OK;
}

static const MdBackendOps ops = {
    .close = close_cpu,
    .allocate = md_cpu_allocate,
    .release = md_cpu_release,
    .copy = copy,
    .copy_aside = copy_aside,
    .pass = md_cpu_pass,
    .map = md_cpu_map,
    .sort = md_cpu_sort,
    .list = md_cpu_list,
    .forces = md_cpu_forces,
    .list_info = md_cpu_list_info,
    .mark = set_mark,
    .wait = wait_for,
    .seconds = seconds_between,
};

MdStatus md_cpu_open(MdPrecision precision, MdBackend **backend) {
    MdCpu *cpu = NULL;
    MD_TRY(MD_NEW(cpu, 1));
    cpu->base = (MdBackend){.ops = &ops, .info.name = "CPU", .precision = precision};
    *backend = &cpu->base;
    return MD_OK;
}

// The CPU back end: one thread for each rank, and every call is finished when it returns.
#ifndef MD_CPU_CPU_H
#define MD_CPU_CPU_H

#include "backend.h"
#include "kernel/links.h"

typedef struct {
    MdBackend base;
    int *cell_start[2]; // owned atoms, ghosts
    MdLinks links;
    double marks[MD_MARKS];
} MdCpu;

MdStatus md_cpu_allocate(MdBackend *b, MdMemoryKind kind, size_t bytes, void **block);
void md_cpu_release(MdBackend *b, MdMemoryKind kind, void *block);
// Replaces a block by a zeroed one of another size.
MdStatus md_cpu_renew(MdBackend *b, void *pointer_address, size_t bytes);

MdStatus md_cpu_pass(MdBackend *b, const MdPass *pass);
MdStatus md_cpu_map(MdBackend *b, MdOpId op, const void *params, int count, const MdReduction *reduction);
MdStatus md_cpu_sort(MdBackend *b, const MdSortJob *job);
MdStatus md_cpu_list(MdBackend *b, const MdListRule *rule, const MdBox *box, bool settle, bool afresh);
MdStatus md_cpu_list_info(MdBackend *b, MdListInfo *info);
MdStatus md_cpu_forces(MdBackend *b, const MdForceJob *job);

#endif

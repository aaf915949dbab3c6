#include "system/capacity.h"

#include "comm/comm.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

// In bytes, for a batch job or a container; infinite if there is no limit.
static double control_group_memory(void) {
    char text[32] = "";
    FILE *file = fopen("/sys/fs/cgroup/memory.max", "r");
    if (!file)
        return INFINITY;
    double bytes = fgets(text, sizeof text, file) ? strtod(text, NULL) : 0;
    fclose(file);
    return bytes > 0 ? bytes : INFINITY;
}

static double row_bytes(const MdView *view, MdFieldSet fields) {
    double bytes = 0;
    for (int f = 0; f < MD_MAX_FIELDS; f++)
        bytes += fields >> f & 1 ? view->columns[f] * (view->wide >> f & 1 ? 8 : 4) : 0;
    return bytes;
}

MdStatus md_capacity_check(const MdSim *sim, double atoms, const char *user) {
    const MdAtoms *table = &sim->atoms;
    const MdDeviceInfo *device = &sim->backend->info;
    double each = atoms / md_comm_size(), sharers = md_comm_node_rank() + 1;
    if (!(each <= MD_MAX_RANK_ATOMS))
        return md_fail("%s: about %.3g atoms are more than the limit of %d on each rank", user, atoms,
                       MD_MAX_RANK_ATOMS);
    double on_device = each * (row_bytes(&table->host, table->used) + row_bytes(&table->host, table->kept));
    if (device->is_gpu && on_device > (double)device->memory)
        return md_fail("%s: about %.3g atoms need at least %.3g GB of memory on each GPU, which has %.3g GB", user,
                       atoms, on_device / 1e9, (double)device->memory / 1e9);

    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &limit);
    MD_TRY(md_comm_reduce(&sharers, 1, MD_COMM_MAX));
    double node = fmin((double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE), control_group_memory());
    double share = fmin(node / sharers, (double)limit.rlim_cur);
    double on_host = each * row_bytes(&table->host, table->hosted) + (device->is_gpu ? 0 : on_device);
    if (on_host > share)
        return md_fail("%s: about %.3g atoms need at least %.3g GB of memory for each rank, which has %.3g GB", user,
                       atoms, on_host / 1e9, share / 1e9);
    return md_comm_agree();
}

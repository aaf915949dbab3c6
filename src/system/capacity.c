#include "system/capacity.h"

#include "comm/comm.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static void read_first_line(const char *path, char *line, int size) {
    FILE *file = fopen(path, "r");
    if (!file || !fgets(line, size, file))
        line[0] = '\0';
    if (file)
        fclose(file);
}

// In bytes, for a batch job or a container: the least limit of the control group and of those above it.
static double control_group_memory(void) {
    static const char VERSION_2[] = "0::";
    char entry[PATH_MAX], path[2 * PATH_MAX], limit[32];
    double least = INFINITY;
    read_first_line("/proc/self/cgroup", entry, sizeof entry);
    if (strncmp(entry, VERSION_2, strlen(VERSION_2)) != 0)
        return least;
    char *group = entry + strlen(VERSION_2);
    for (char *end = strchrnul(group, '\n'); end; end = strrchr(group, '/')) {
        *end = '\0';
        snprintf(path, sizeof path, "/sys/fs/cgroup%s/memory.max", group);
        read_first_line(path, limit, sizeof limit);
        double bytes = strtod(limit, NULL); // 0 for "max"
        least = bytes > 0 ? fmin(least, bytes) : least;
    }
    return least;
}

// Collective. In bytes.
static MdStatus host_share(const MdSim *sim, double *share) {
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    double sharers = md_comm_node_rank(sim->comm) + 1;
    getrlimit(RLIMIT_AS, &limit);
    MD_TRY(md_comm_reduce(sim->comm, &sharers, 1, MD_COMM_MAX));
    double node = fmin((double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE), control_group_memory());
    *share = fmin(node / sharers, (double)limit.rlim_cur);
    return MD_OK;
}

MdStatus md_capacity_check(const MdSim *sim, double atoms, const char *user) {
    const MdBackend *device = sim->backend;
    double each = atoms / md_comm_size(sim->comm), share = 0;
    if (sim->dry)
        return MD_OK;
    if (!(each <= MD_MAX_RANK_ATOMS))
        return md_fail("%s: about %.3g atoms are more than the limit of %d on each rank", user, atoms,
                       MD_MAX_RANK_ATOMS);
    double on_device = each * (md_fields_bytes(sim, MD_FIELD_USED) + md_fields_bytes(sim, MD_FIELD_KEPT));
    if (device->has_own_memory && on_device > (double)device->info.memory)
        return md_fail("%s: about %.3g atoms need at least %.3g GB of memory on each GPU, which has %.3g GB", user,
                       atoms, on_device / 1e9, (double)device->info.memory / 1e9);

    MD_TRY(host_share(sim, &share));
    double on_host = each * md_fields_bytes(sim, MD_FIELD_HOSTED) + (device->has_own_memory ? 0 : on_device);
    if (on_host > share)
        return md_fail("%s: about %.3g atoms need at least %.3g GB of memory for each rank, which has %.3g GB", user,
                       atoms, on_host / 1e9, share / 1e9);
    return md_comm_agree(sim->comm);
}

double md_mean_neighbours(const MdSim *sim, double radius) {
    double ball = sim->box.dimension == 3 ? 4.0 / 3 * M_PI * pow(radius, 3) : M_PI * radius * radius;
    return (double)sim->atom_count * ball / md_box_volume(&sim->box);
}

// Atoms spread evenly have the fewest neighbours. A face that is not periodic takes away at most half of them, and a
// box thinner than the radius a further share.
static double fewest_neighbours(const MdSim *sim, double radius) {
    const MdBox *box = &sim->box;
    double neighbours = md_mean_neighbours(sim, radius);
    for (int d = 0; d < box->dimension; d++)
        if (!box->periodic[d])
            neighbours *= 0.5 * fmin(1, md_box_width(box, d) / (2 * radius));
    return neighbours;
}

MdStatus md_capacity_check_lists(const MdSim *sim, double radius) {
    enum { SMALLEST_ENTRY = 2 }; // bytes
    const MdBackend *device = sim->backend;
    double share = 0, neighbours = fewest_neighbours(sim, radius);
    double bytes = SMALLEST_ENTRY * neighbours * (double)sim->atom_count / md_comm_size(sim->comm);
    MD_TRY(host_share(sim, &share));
    if (device->has_own_memory)
        share = (double)device->info.memory;
    if (bytes > share)
        return md_fail("The cutoff plus the skin, %g, gives each atom about %.3g neighbours. Their lists need at least "
                       "%.3g GB of memory for each rank, which has %.3g GB",
                       radius, neighbours, bytes / 1e9, share / 1e9);
    return md_comm_agree(sim->comm);
}

MdStatus md_capacity_check_ghosts(const MdSim *sim) {
    const MdBox *box = &sim->box;
    double share = 0, reach = sim->neighbor.ghost_cutoff, images = (double)sim->atom_count;
    for (int d = 0; d < box->dimension; d++)
        images *= box->periodic[d] ? 2 * reach / md_box_width(box, d) : 1;
    MD_TRY(host_share(sim, &share));
    if (images * sizeof(double[3]) / md_comm_size(sim->comm) > share)
        return md_fail("comm_modify: the cutoff %g reaches about %.3g images of atoms, more than fit in memory", reach,
                       images);
    return md_comm_agree(sim->comm);
}

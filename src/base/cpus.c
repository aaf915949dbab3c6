#include "base/cpus.h"

#include <sched.h>
#include <unistd.h>

static int online(void) {
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 1 ? (int)count : 1;
}

static int allowed(void) {
    cpu_set_t set;
    return sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : online();
}

// The ranks are taken to be spread evenly over the node.
int md_cpus_spare(int ranks_on_node) {
    int mine = allowed(), all = online(), taken = (ranks_on_node * mine + all - 1) / all;
    return mine > taken ? mine - taken : 0;
}

bool md_cpus_are_bound(void) {
    return allowed() < online();
}

// How many processors a rank has for threads of its own.
#ifndef MD_BASE_CPUS_H
#define MD_BASE_CPUS_H

#include <stdbool.h>

// Those that the calling thread may run on, less one for each of the node's ranks that runs there too. It may be 0.
int md_cpus_spare(int ranks_on_node);
// Whether the calling thread is kept off some processors of the node, as by mpirun.
bool md_cpus_are_bound(void);

#endif

// The GPUs of a job. A launcher may show each rank its own card as device 0, so cards are told apart by UUID.
#ifndef MD_RUN_CENSUS_H
#define MD_RUN_CENSUS_H

#include "backend.h"
#include "comm/comm.h"

typedef struct {
    MdDeviceInfo info; // as the lowest rank that sees it does
    char host[256];
    char uuid[48]; // as nvidia-smi spells it
    bool has_mps;  // a control daemon of the Multi-Process Service runs on its host
    int *ranks;    // that use it, rising
    int rank_count;
} MdCard;

typedef struct {
    MdCard *cards;
    int count;
} MdCensus;

// Collective. This rank tells of its devices and uses the one with the index `chosen`; rank 0 receives the result.
// md_census_free is due after a failure too.
MdStatus md_census_take(MdComm *comm, const MdDeviceInfo *devices, int count, int chosen, MdCensus *census);
// Whether NVIDIA's Multi-Process Service runs on this node.
bool md_mps_runs(void);

void md_census_free(MdCensus *census);

#endif

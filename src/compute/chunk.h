// compute chunk/atom, for the computes and fixes that work on its chunks.
#ifndef MD_COMPUTE_CHUNK_H
#define MD_COMPUTE_CHUNK_H

#include "compute/bins.h"
#include "compute/compute.h"
#include "expr/value.h"
#include "kernel/op/chunk.h"

typedef struct {
    MdCompute compute;
    MdBinSettings settings;
    MdValue number; // without bins
    char *region;   // its ID, or NULL
    enum { MD_IDS_ONCE, MD_IDS_NFREQ, MD_IDS_EVERY } ids;
    bool counts_once, compresses;
    bool asks_box; // each run sets counts_once anew, by whether it leaves the box alone
    int limit;
    bool limit_is_exact, limit_comes_first;

    MdAssignChunks job; // its bins, count and field describe the chunks after md_chunks_update
    double *numbers;    // see MdChunkLabels
    bool counted, assigned, warned;
    int64_t held_from, held_until; // steps
} MdChunks;

// Takes the ID of a compute chunk/atom.
MdStatus md_chunks_arg(const MdSim *sim, MdArgs *args, MdValue *reference);
MdStatus md_chunks_need(const MdSim *sim, const char *id, const char *user, MdChunks **chunks);
// Finds the number of chunks, and plans assigning the atoms. It stalls the device only if that number may have changed
// and depends on the atoms or on a changing box.
MdStatus md_chunks_update(MdSim *sim, MdChunks *chunks);

// For whoever writes densities, after a stall: warns once if the chunks keep the volume of a box that has since
// changed.
void md_chunks_check_volume(const MdSim *sim, MdChunks *chunks);

static inline MdChunkLabels md_chunks_labels(const MdChunks *chunks) {
    return (MdChunkLabels){chunks->job.bins, chunks->numbers};
}

// Plans adding this rank's atoms to a table, after md_chunks_update. `job` says what of; its chunks are filled in.
MdStatus md_chunks_add(MdSim *sim, const MdChunks *chunks, MdChunkSums *job);

#endif

#include "comm/directory.h"

#include "base/memory.h"

#include <string.h>

// Also a question, in which `rank` asks about its ID number `index`, and the answer, with the rank that has it.
typedef struct MdDirectoryEntry {
    int64_t id;
    int rank, index;
} Entry;

// Fibonacci hashing spreads IDs evenly, whatever their stride.
int md_directory_home(const MdComm *comm, int64_t id) {
    uint64_t hash = (uint64_t)id * UINT64_C(0x9E3779B97F4A7C15) >> 32;
    return (int)(hash * (uint64_t)md_comm_size(comm) >> 32);
}

MdStatus md_directory_send(MdComm *comm, const void *rows, size_t row_bytes, const int *ranks, int count,
                           void **received, int64_t *received_rows) {
    int size = md_comm_size(comm);
    MD_SCOPED int *counts = NULL, *next = NULL;
    MD_SCOPED char *sorted = md_allocate((size_t)count, row_bytes);
    MD_TRY(sorted ? MD_NEW(counts, size) : MD_ERROR);
    MD_TRY(MD_NEW(next, size));
    for (int k = 0; k < count; k++)
        if (ranks[k] >= 0)
            counts[ranks[k]]++;
    for (int rank = 1; rank < size; rank++)
        next[rank] = next[rank - 1] + counts[rank - 1];
    for (int k = 0; k < count; k++)
        if (ranks[k] >= 0)
            memcpy(sorted + (size_t)next[ranks[k]]++ * row_bytes, (const char *)rows + (size_t)k * row_bytes,
                   row_bytes);
    return md_comm_route(comm, sorted, counts, row_bytes, received, received_rows);
}

static MdStatus send_home(MdComm *comm, const int64_t *ids, int count, Entry **received, int64_t *received_count) {
    MD_SCOPED Entry *entries = NULL;
    MD_SCOPED int *homes = NULL;
    MD_TRY(MD_NEW(entries, count));
    MD_TRY(MD_NEW(homes, count));
    for (int k = 0; k < count; k++) {
        entries[k] = (Entry){ids[k], md_comm_rank(comm), k};
        homes[k] = md_directory_home(comm, ids[k]);
    }
    return md_directory_send(comm, entries, sizeof *entries, homes, count, (void **)received, received_count);
}

static int compare(const void *a, const void *b) {
    int64_t first = ((const Entry *)a)->id, second = ((const Entry *)b)->id;
    return (first > second) - (first < second);
}

MdStatus md_directory_make(MdDirectory *directory, MdComm *comm, const int64_t *ids, int count) {
    directory->comm = comm;
    MD_TRY(send_home(comm, ids, count, &directory->entries, &directory->count));
    qsort(directory->entries, (size_t)directory->count, sizeof(Entry), compare);
    return MD_OK;
}

MdStatus md_directory_find(const MdDirectory *directory, const int64_t *ids, int count, int *ranks) {
    MD_SCOPED Entry *questions = NULL, *answers = NULL;
    MD_SCOPED int *askers = NULL;
    int64_t asked = 0, answered = 0;
    MD_TRY(send_home(directory->comm, ids, count, &questions, &asked));
    MD_TRY(MD_NEW(askers, asked));
    for (int64_t k = 0; k < asked; k++) {
        const Entry *entry =
            bsearch(&questions[k], directory->entries, (size_t)directory->count, sizeof *entry, compare);
        askers[k] = questions[k].rank;
        questions[k].rank = entry ? entry->rank : -1;
    }
    MD_TRY(md_directory_send(directory->comm, questions, sizeof *questions, askers, (int)asked, (void **)&answers,
                             &answered));
    for (int64_t k = 0; k < answered; k++)
        ranks[answers[k].index] = answers[k].rank;
    return MD_OK;
}

void md_directory_free(MdDirectory *directory) {
    free(directory->entries);
}

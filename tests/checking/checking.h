// A back end for tests: the most awkward device that backend.h allows, which also checks what it is told. It gives the
// bits of the CPU back end, whose lists and force loops it borrows. A check that fails is an error like any other.
#ifndef MD_TESTS_CHECKING_H
#define MD_TESTS_CHECKING_H

#include "backend.h"

enum { MD_RANDOM_LAG = -1, MD_LONGEST_LAG = 1 << 14 };

// How often an operation is tried on poisoned memory before it runs (audit.c).
typedef enum { MD_AUDIT_SAMPLE, MD_AUDIT_ALL, MD_AUDIT_NONE } MdAuditRate;

typedef struct {
    uint64_t seed;
    int lag; // how many launches the device leaves undone unless the host waits; each step of a job counts as one
    bool moves_to_spare;
    MdAuditRate audits;
    // Bit k % 64 of each is for the k-th occasion, counted from 0.
    uint64_t persistent; // the lists offer the persistent kernel
    uint64_t full;       // lists that may not grow do not fit
    uint64_t moved;      // a distance test that runs finds that an atom has moved, wherever the atoms are
    const char *record;  // a file for the audits of each operation and the early halts, or NULL
} MdCheckingSettings;

// What the device has been through.
typedef struct {
    int tests; // of the distance that atoms have moved
    int halts[MD_HALT_REASONS];
    int early_halts;         // in the first part of a split job
    int skipped;             // launches after a halt
    int repeated;            // steps of a job after its first
    int persistent, swapped; // launches within the persistent kernel; steps that went to the spare
} MdCheckingCounts;

// The body of an atom operation or of a scalar one.
typedef struct {
    void (*on_atom)(const void *params, const MdView *s, MdAtom *a, double *sum);
    void (*on_values)(const void *params, const MdView *s);
} MdOpBody;

MdStatus md_checking_open(const MdCheckingSettings *settings, MdPrecision precision, MdBackend **backend);
MdCheckingCounts md_checking_counts(const MdBackend *backend);
// Gives an operation another body, to show that the checks notice.
void md_checking_replace(MdBackend *backend, MdOpId op, MdOpBody body);

#endif

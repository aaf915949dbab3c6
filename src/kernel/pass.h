// A pass: atom operations fused into one sweep over the owned atoms, then scalar operations that may read its sums.
#ifndef MD_KERNEL_PASS_H
#define MD_KERNEL_PASS_H

#include "kernel/op.h"

enum { MD_PASS_OPS = 12, MD_PASS_BYTES = 1024 };

typedef struct __attribute__((aligned(8))) {
    uint16_t id, offset; // of its parameters
    uint32_t group;
} MdPassOp;

typedef struct {
    MdReduction reduction; // of the last atom operation
    double skin;
    unsigned uses;
    bool reads_globals; // what an earlier reduction or scalar operation may have changed
    bool box_changes;
    bool check;        // ends with the test of kernel/moved.h
    int check_ticket;  // at which that halts, counted from the pass's own
    int bytes;         // of the parameters
    int atom_ops, ops; // op[atom_ops..ops-1] are the scalar ones
    MdPassOp op[MD_PASS_OPS];
    double params[MD_PASS_BYTES / sizeof(double)];
} MdPass;

#endif

// A pass: atom operations fused into one sweep over the owned atoms, then scalar operations that may read its sums.
#ifndef MD_KERNEL_PASS_H
#define MD_KERNEL_PASS_H

#include "kernel/op.h"

enum { MD_PASS_OPS = 12, MD_PASS_BYTES = 1024 };

typedef struct {
    uint16_t id, offset; // of its parameters
    uint32_t group;
} MdPassOp;

typedef struct {
    int atom_ops, ops; // op[atom_ops..ops-1] are the scalar ones
    MdPassOp op[MD_PASS_OPS];
    unsigned uses;
    MdReduction reduction; // of the last atom operation
    bool check;            // ends with the test of kernel/moved.h, which halts at check_ticket
    bool box_changes;
    double skin;
    uint64_t check_ticket;
    double params[MD_PASS_BYTES / sizeof(double)];
} MdPass;

#endif

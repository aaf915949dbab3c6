// What the planner hands to a back end. Its pointers to the host's memory hold for the call alone.
#ifndef MD_KERNEL_PASS_H
#define MD_KERNEL_PASS_H

#include "kernel/force.h"
#include "kernel/moved.h"
#include "kernel/op.h"

enum { MD_PASS_OPS = 20, MD_PASS_BYTES = 2048, MD_OP_BYTES = 1024 };

typedef struct {
    MdOpId id;
    uint32_t group; // of an atom operation
    int wave;       // of a scalar operation: it depends only on those of lower waves
    int bytes, ranges;
    const void *params;
    const MdRange *range;
} MdPassOp;

// A *pass* takes each owned atom through some atom operations, and then runs scalar operations that may read its sums.
typedef struct {
    MdReduction reduction; // of the last atom operation
    unsigned uses;
    bool forces_expire; // nothing will read the forces that it leaves
    bool checks;        // it ends with the test of kernel/moved.h, and has no scalar operations
    int check_ticket;   // at which that halts, counted from the launch's own
    MdCheck check;
    int bytes;         // of all parameters, each rounded up to 8
    int atom_ops, ops; // op[atom_ops..ops-1] are the scalar ones
    MdPassOp op[MD_PASS_OPS];
} MdPass;

// Interior atoms have no ghost within reach. A back end may count any atom as boundary.
typedef enum { MD_ALL_ATOMS, MD_INTERIOR, MD_BOUNDARY } MdForcePart;

enum { MD_MAX_REPEATS = 64 };

// A sweep, and the pass that follows it. The pass's atom operations do not read the totals.
typedef struct {
    const MdSweep *sweep;
    MdSweepUse use;
    MdForcePart part; // sums, scalar operations and the exchange of MD_X with its spare come with the last part
    bool box_changes;
    const MdPass *then; // or NULL

    // Both run once for each of so many steps, which are this many tickets apart. Bit k of `checks` stands for the
    // pass's `checks` on step k.
    int steps, tickets;
    uint64_t checks;
} MdForceJob;

#endif

// Operations: the inline functions in kernel/op/, which both back ends run. The build finds them by these macros.
// In each body, p is the parameter struct (copied when the operation is planned) and s the view. Pointers in p are
// device addresses. `sum` has MD_MAX_SUMS accumulators; index it only with constants or in short fixed loops, and use
// fmax on it for a maximum.
#ifndef MD_KERNEL_OP_H
#define MD_KERNEL_OP_H

#include "kernel/view.h"

enum { MD_MAX_SUMS = 12 };

enum {
    MD_READ_X = 1,
    MD_READ_V = 2,
    MD_READ_F = 4,
    MD_STORE_X = 8,
    MD_STORE_V = 16,
    MD_STORE_F = 32,
    MD_NO_GLOBALS = 64, // it reads no global value but the masses, and so need not wait for scalar operations
    MD_WRITE_X = MD_READ_X | MD_STORE_X,
    MD_WRITE_V = MD_READ_V | MD_STORE_V,
    MD_WRITE_F = MD_READ_F | MD_STORE_F
};

// One atom, held in registers across a pass. What no operation of the pass declares is NaN.
typedef struct {
    double x[3], v[3], f[3];
    int i, type;
    uint32_t mask;
} MdAtom;

// An operation's number is known only at link time, so that a new one recompiles the back ends and nothing else.
typedef int MdOpId;
#define MD_OP_DECLARE(name, Params)                                                                                    \
    extern const MdOpId md_op_id_##name;                                                                               \
    typedef Params MdParams_##name

// Acts on one atom `a` of a group; `uses` says what it reads and writes. Consecutive ones are fused into one pass, so
// it must touch no other atom and write nothing shared. All of them share one kernel: keep them light.
#define MD_ATOM_OP(name, Params, uses)                                                                                 \
    MD_OP_DECLARE(name, Params);                                                                                       \
    enum { MD_USES_##name = (uses) };                                                                                  \
    MD_INLINE void md_op_##name(MD_UNUSED const Params *p, MD_UNUSED const MdView *s, MD_UNUSED MdAtom *a,             \
                                MD_UNUSED double *sum)

// Acts on index i of a range, usually the owned atoms, as a kernel of its own.
#define MD_MAP_OP(name, Params)                                                                                        \
    MD_OP_DECLARE(name, Params);                                                                                       \
    MD_INLINE void md_op_##name(MD_UNUSED const Params *p, MD_UNUSED const MdView *s, int i, MD_UNUSED double *sum)

// Runs once on each rank, on global values.
#define MD_SCALAR_OP(name, Params)                                                                                     \
    MD_OP_DECLARE(name, Params);                                                                                       \
    MD_INLINE void md_op_##name(MD_UNUSED const Params *p, MD_UNUSED const MdView *s)

// Where the accumulators go: their first `count` sums or maxima, to device memory. A count of 0 keeps none.
typedef struct {
    double *into;
    int count;
    bool maximum;
    bool optional; // skipped on steps when nothing reads it: for what a fix only reports
} MdReduction;

MD_INLINE double md_reduction_identity(bool maximum) {
    return maximum ? -INFINITY : 0;
}

#endif

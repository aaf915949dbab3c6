// Operations: the inline functions in kernel/op/, which both back ends run. The build finds them by these macros.
// In each body, p is the parameter struct (copied when the operation is planned) and s the view. Pointers in p are
// device addresses. `sum` has MD_MAX_SUMS accumulators; index it only with constants or in short fixed loops, and use
// fmax on it for a maximum.
#ifndef MD_KERNEL_OP_H
#define MD_KERNEL_OP_H

#include "kernel/access.h"
#include "kernel/view.h"

enum { MD_MAX_SUMS = 12 };

enum {
    MD_READ_X = 1,
    MD_READ_V = 2,
    MD_READ_F = 4,
    MD_STORE_X = 8,
    MD_STORE_V = 16,
    MD_STORE_F = 32,
    MD_STORE_MASK = 64, // for a map that changes groups
    MD_SUMS = 128,      // it adds to `sum`
    MD_ADDS_UP = 256,   // in an added field, so it must not run twice for one step
    // Their positions, by md_get_swept. It must follow the last sweep with nothing between that moves atoms
    MD_READ_OTHERS = 512,
    MD_FEEDS_SWEEP = 1024, // for a map that only fills the inputs of a sweep, and reads no force
    MD_STORES = MD_STORE_X | MD_STORE_V | MD_STORE_F | MD_STORE_MASK,
    MD_READ_ALL = MD_READ_X | MD_READ_V | MD_READ_F,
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

typedef struct {
    const char *name;
    void (*access)(const void *params, const MdView *s, MdAccess *access); // NULL for a map
} MdOpInfo;

extern const MdOpInfo md_ops[]; // by number

#define MD_OP_DECLARE(name, Params)                                                                                    \
    extern const MdOpId md_op_id_##name;                                                                               \
    typedef Params MdParams_##name

#define MD_OP_ACCESS(name, Params, ...)                                                                                \
    static inline void md_access_##name(const void *params, MD_UNUSED const MdView *s, MD_UNUSED MdAccess *access) {   \
        MD_UNUSED const Params *p = (const Params *)params;                                                            \
        __VA_ARGS__;                                                                                                   \
    }

// Acts on one atom `a` of a group. `uses` says what it reads and writes of that atom, and the declarations of
// kernel/access.h follow. Consecutive ones are fused into one pass, so it must change no other atom, and change a
// global value only by atomic additions.
#define MD_ATOM_OP(name, Params, uses, ...)                                                                            \
    MD_OP_DECLARE(name, Params);                                                                                       \
    MD_OP_ACCESS(name, Params, __VA_ARGS__)                                                                            \
    enum { MD_USES_##name = (uses) };                                                                                  \
    MD_INLINE void md_op_##name(MD_UNUSED const Params *p, MD_UNUSED const MdView *s, MD_UNUSED MdAtom *a,             \
                                MD_UNUSED double *sum)

// Acts on index i of a range, usually the owned atoms, as a kernel of its own. Nothing moves past it, so it may read
// any global value and write any but the box.
#define MD_MAP_OP(name, Params)                                                                                        \
    MD_OP_DECLARE(name, Params);                                                                                       \
    MD_INLINE void md_op_##name(MD_UNUSED const Params *p, MD_UNUSED const MdView *s, int i, MD_UNUSED double *sum)

// Runs once on each rank, on the global values that it declares.
#define MD_SCALAR_OP(name, Params, ...)                                                                                \
    MD_OP_DECLARE(name, Params);                                                                                       \
    MD_OP_ACCESS(name, Params, __VA_ARGS__)                                                                            \
    MD_INLINE void md_op_##name(MD_UNUSED const Params *p, MD_UNUSED const MdView *s)

// Where the accumulators go: their first `count` sums or maxima, to device memory. A count of 0 keeps none.
typedef struct {
    double *into;
    int count;
    bool maximum;
    bool optional; // skipped on steps when nothing reads it; with a count of 0, the whole operation is
} MdReduction;

MD_INLINE double md_reduction_identity(bool maximum) {
    return maximum ? -INFINITY : 0;
}

#endif

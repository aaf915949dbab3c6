// The loops around the operations of kernel/op/.
#include "cpu/cpu.h"
#include "kernel/interpret.h"

#include <string.h>

static void start_sums(const MdReduction *reduction, double sum[MD_MAX_SUMS]) {
    for (int k = 0; k < MD_MAX_SUMS; k++)
        sum[k] = md_reduction_identity(reduction->maximum);
}

static void store_sums(const MdReduction *reduction, const double sum[MD_MAX_SUMS]) {
    for (int k = 0; k < reduction->count && k < MD_MAX_SUMS; k++)
        reduction->into[k] = sum[k];
}

MD_INLINE void load_atom(const MdView *s, int i, unsigned uses, MdAtom *a) {
    for (int d = 0; d < 3; d++) {
        a->x[d] = uses & MD_READ_X ? md_reals(s, MD_X, d)[i] : NAN;
        a->v[d] = uses & MD_READ_V ? md_reals(s, MD_V, d)[i] : NAN;
        a->f[d] = uses & MD_READ_F ? md_reals(s, MD_F, d)[i] : NAN;
    }
    a->i = i;
    a->type = md_types(s)[i];
    a->mask = md_masks(s)[i];
}

MD_INLINE void store_atom(const MdView *s, const MdAtom *a, unsigned uses) {
    if (uses & MD_STORE_X)
        md_set3(s, MD_X, a->i, a->x);
    if (uses & MD_STORE_V)
        md_set3(s, MD_V, a->i, a->v);
    if (uses & MD_STORE_F)
        md_set3(s, MD_F, a->i, a->f);
}

// The copies tell the compiler that storing an atom changes neither the parameters nor the sums.
#define DEFINE_BLOCK(name)                                                                                             \
    static void block_##name(const void *params, const MdView *s, uint32_t group, int first, int end, double *sum) {   \
        const MdParams_##name p = *(const MdParams_##name *)params;                                                    \
        double own[MD_MAX_SUMS];                                                                                       \
        memcpy(own, sum, sizeof own);                                                                                  \
        for (int i = first; i < end; i++) {                                                                            \
            MdAtom a;                                                                                                  \
            load_atom(s, i, MD_USES_##name, &a);                                                                       \
            if (a.mask & group) {                                                                                      \
                md_op_##name(&p, s, &a, own);                                                                          \
                store_atom(s, &a, MD_USES_##name);                                                                     \
            }                                                                                                          \
        }                                                                                                              \
        memcpy(sum, own, sizeof own);                                                                                  \
    }
MD_EACH_ATOM_OP(DEFINE_BLOCK)

#define LIST_BLOCK(name) [MD_OP_##name] = block_##name,
static void (*const blocks[MD_OP_COUNT])(const void *, const MdView *, uint32_t, int, int,
                                         double *) = {MD_EACH_ATOM_OP(LIST_BLOCK)};

static void run_block(const MdVectorUnit *unit, const MdPassOp *op, const MdView *s, int first, int end, double *sum) {
    bool drifts = op->id == MD_OP_kick_drift, kicks = drifts || op->id == MD_OP_kick;
    if (!kicks || !unit->kick(op->params, s, op->group, first, end, drifts))
        blocks[op->id](op->params, s, op->group, first, end, sum);
}

MdStatus md_cpu_pass(MdBackend *b, const MdPass *pass) {
    const MdView *s = &b->view;
    const MdVectorUnit *unit = ((MdCpu *)b)->unit;
    if (md_halted(s, s->ticket))
        return MD_OK;
    double sum[MD_MAX_SUMS], discarded[MD_MAX_SUMS] = {0};
    MdMoveTest test = {0};
    md_move_test_set(&test, &pass->check, s->box);
    start_sums(&pass->reduction, sum);
    for (int first = 0, end = 0; first < s->count; first = end) {
        end = first + md_min(MD_PASS_BLOCK, s->count - first);
        for (int k = 0; k < pass->atom_ops; k++)
            run_block(unit, &pass->op[k], s, first, end, k == pass->atom_ops - 1 ? sum : discarded);
        if (pass->checks && unit->any_moved(s, first, end, &test))
            md_halt(s, s->ticket + (uint64_t)pass->check_ticket, MD_HALT_MOVED, pass->check.box_changes);
    }
    store_sums(&pass->reduction, sum);
    for (int k = pass->atom_ops; k < pass->ops; k++)
        md_run_scalar_op(pass->op[k].id, pass->op[k].params, s);
    return MD_OK;
}

#define DEFINE_LOOP(name)                                                                                              \
    static void map_##name(const void *restrict params, const MdView *restrict s, int count, double *restrict sum) {   \
        for (int i = 0; i < count; i++)                                                                                \
            md_op_##name(params, s, i, sum);                                                                           \
    }
MD_EACH_MAP_OP(DEFINE_LOOP)

#define LIST_LOOP(name) [MD_OP_##name] = map_##name,
static void (*const loops[MD_OP_COUNT])(const void *, const MdView *, int, double *) = {MD_EACH_MAP_OP(LIST_LOOP)};

MdStatus md_cpu_map(MdBackend *b, MdOpId op, const void *params, int count, const MdReduction *reduction) {
    if (md_halted(&b->view, b->view.ticket))
        return MD_OK;
    double sum[MD_MAX_SUMS];
    start_sums(reduction, sum);
    loops[op](params, &b->view, count, sum);
    store_sums(reduction, sum);
    return MD_OK;
}

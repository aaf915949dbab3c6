// The loops around the operations of kernel/op/.
#include "cpu/cpu.h"
#include "kernel/interpret.h"

#define DEFINE_ID(name) const MdOpId md_op_id_##name = MD_OP_##name;
MD_EACH_OP(DEFINE_ID)

static void start_sums(const MdReduction *reduction, double sum[MD_MAX_SUMS]) {
    for (int k = 0; k < MD_MAX_SUMS; k++)
        sum[k] = md_reduction_identity(reduction->maximum);
}

static void store_sums(const MdReduction *reduction, const double sum[MD_MAX_SUMS]) {
    for (int k = 0; k < reduction->count && k < MD_MAX_SUMS; k++)
        reduction->into[k] = sum[k];
}

MdStatus md_cpu_pass(MdBackend *b, const MdPass *pass) {
    const MdView *s = &b->view;
    if (md_halted(s->signal, s->ticket))
        return MD_OK;
    double sum[MD_MAX_SUMS], limit = md_pass_limit(pass, s);
    start_sums(&pass->reduction, sum);
    for (int i = 0; i < s->count && (pass->atom_ops || pass->check); i++)
        md_pass_atom(pass, s, i, limit, sum);
    store_sums(&pass->reduction, sum);
    md_pass_scalars(pass, s);
    return MD_OK;
}

#define DEFINE_LOOP(name)                                                                                              \
    static void map_##name(const void *params, const MdView *s, int count, double *sum) {                              \
        for (int i = 0; i < count; i++)                                                                                \
            md_op_##name(params, s, i, sum);                                                                           \
    }
MD_EACH_MAP_OP(DEFINE_LOOP)

#define LIST_LOOP(name) [MD_OP_##name] = map_##name,
static void (*const loops[MD_OP_COUNT])(const void *, const MdView *, int, double *) = {MD_EACH_MAP_OP(LIST_LOOP)};

MdStatus md_cpu_map(MdBackend *b, MdOpId op, const void *params, int count, const MdReduction *reduction) {
    if (md_halted(b->view.signal, b->view.ticket))
        return MD_OK;
    double sum[MD_MAX_SUMS];
    start_sums(reduction, sum);
    loops[op](params, &b->view, count, sum);
    store_sums(reduction, sum);
    return MD_OK;
}

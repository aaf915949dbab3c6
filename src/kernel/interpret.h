// Runs a pass. For the back ends alone, since it includes every operation.
#ifndef MD_KERNEL_INTERPRET_H
#define MD_KERNEL_INTERPRET_H

#include "kernel/moved.h"
#include "kernel/pass.h"
#include "op_headers.h"
#include "op_list.h"

#define MD_EACH_OP(X) MD_EACH_ATOM_OP(X) MD_EACH_MAP_OP(X) MD_EACH_SCALAR_OP(X)
#define MD_OP_ID(name) MD_OP_##name,
enum { MD_EACH_OP(MD_OP_ID) MD_OP_COUNT };

MD_INLINE double md_pass_limit(const MdPass *pass, const MdView *s) {
    if (pass->check && pass->box_changes)
        return md_moved_limit(&s->box[0], &s->box[1], pass->skin);
    return 0.25 * pass->skin * pass->skin;
}

MD_INLINE void md_pass_atom(const MdPass *pass, const MdView *s, int i, double limit, double sum[MD_MAX_SUMS]) {
    MdAtom a;
    double held[3];
    for (int d = 0; d < 3; d++) {
        a.x[d] = pass->uses & MD_READ_X ? md_reals(s, MD_X, d)[i] : NAN;
        a.v[d] = pass->uses & MD_READ_V ? md_reals(s, MD_V, d)[i] : NAN;
        a.f[d] = pass->uses & MD_READ_F ? md_reals(s, MD_F, d)[i] : NAN;
        held[d] = pass->check ? md_reals(s, MD_HELD, d)[i] : NAN;
    }
    a.i = i;
    a.type = md_types(s)[i];
    a.mask = md_masks(s)[i];
    for (int k = 0; k < pass->atom_ops; k++) {
        if (!(a.mask & pass->op[k].group))
            continue;
        const void *params = (const char *)pass->params + pass->op[k].offset;
        double own[MD_MAX_SUMS];
        for (int m = 0; m < MD_MAX_SUMS; m++)
            own[m] = sum[m];
        switch (pass->op[k].id) {
#define MD_CASE(name)                                                                                                  \
    case MD_OP_##name:                                                                                                 \
        md_op_##name((const MdParams_##name *)params, s, &a, own);                                                     \
        break;
            MD_EACH_ATOM_OP(MD_CASE)
#undef MD_CASE
        default:
            break;
        }
        for (int m = 0; m < MD_MAX_SUMS && k == pass->atom_ops - 1; m++)
            sum[m] = own[m];
    }
    if (pass->uses & MD_STORE_X)
        md_set3(s, MD_X, i, a.x);
    if (pass->uses & MD_STORE_V)
        md_set3(s, MD_V, i, a.v);
    if (pass->uses & MD_STORE_F)
        md_set3(s, MD_F, i, a.f);
    if (pass->check && md_moved(a.x, held, limit))
        md_halt(s->signal, s->alarm, pass->check_ticket, MD_HALT_MOVED);
}

MD_INLINE void md_pass_scalars(const MdPass *pass, const MdView *s) {
    for (int k = pass->atom_ops; k < pass->ops; k++) {
        const void *params = (const char *)pass->params + pass->op[k].offset;
        switch (pass->op[k].id) {
#define MD_CASE(name)                                                                                                  \
    case MD_OP_##name:                                                                                                 \
        md_op_##name((const MdParams_##name *)params, s);                                                              \
        break;
            MD_EACH_SCALAR_OP(MD_CASE)
#undef MD_CASE
        default:
            break;
        }
    }
}

#endif

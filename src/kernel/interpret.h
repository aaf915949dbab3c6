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

MD_INLINE void md_pass_scalars(const MdPass *pass, const void *all_params, const MdView *s) {
    for (int k = pass->atom_ops; k < pass->ops; k++) {
        const void *params = (const char *)all_params + pass->op[k].offset;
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

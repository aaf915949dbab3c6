// The numbers of all operations, for the back ends, which must include every one.
#ifndef MD_KERNEL_INTERPRET_H
#define MD_KERNEL_INTERPRET_H

#include "kernel/pass.h"
#include "op_headers.h"
#include "op_list.h"

#define MD_EACH_OP(X) MD_EACH_ATOM_OP(X) MD_EACH_SCALAR_OP(X) MD_EACH_MAP_OP(X)
#define MD_OP_ID(name) MD_OP_##name,
enum { MD_EACH_OP(MD_OP_ID) MD_OP_COUNT };

MD_INLINE void md_run_scalar_op(MdOpId op, const void *params, const MdView *s) {
    switch (op) {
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

#endif

// Every operation as a function of one atom, or of the global values. The CPU back end runs the maps.
#include "device.h"
#include "kernel/interpret.h"

#define DEFINE_ON_ATOM(name)                                                                                           \
    static void run_##name(const void *params, const MdView *s, MdAtom *a, double *sum) {                              \
        md_op_##name(params, s, a, sum);                                                                               \
    }
MD_EACH_ATOM_OP(DEFINE_ON_ATOM)

#define DEFINE_ON_VALUES(name)                                                                                         \
    static void run_##name(const void *params, const MdView *s) {                                                      \
        md_op_##name(params, s);                                                                                       \
    }
MD_EACH_SCALAR_OP(DEFINE_ON_VALUES)

#define ON_ATOM(name) [MD_OP_##name] = {{run_##name, NULL}, sizeof(MdParams_##name), MD_USES_##name},
#define ON_VALUES(name) [MD_OP_##name] = {{NULL, run_##name}, sizeof(MdParams_##name)},
#define MAP(name) [MD_OP_##name] = {{NULL, NULL}, sizeof(MdParams_##name)},
const Operation md_checking_ops[] = {MD_EACH_ATOM_OP(ON_ATOM) MD_EACH_SCALAR_OP(ON_VALUES) MD_EACH_MAP_OP(MAP)};
const int md_checking_op_count = MD_OP_COUNT;

// The number of each operation, and what the host knows of it.
#include "kernel/interpret.h"

#define DEFINE_ID(name) const MdOpId md_op_id_##name = MD_OP_##name;
MD_EACH_OP(DEFINE_ID)

#define DECLARING(name) {#name, md_access_##name},
#define MAP(name) {#name, NULL},
const MdOpInfo md_ops[] = {MD_EACH_ATOM_OP(DECLARING) MD_EACH_SCALAR_OP(DECLARING) MD_EACH_MAP_OP(MAP)};

// A unit of their own, so that a new bond style recompiles no other force kernel.
#include "added_forces.cuh"
#include "tile_forces.cuh"

#include <string.h>

bool MdAddedForces::take_from(MdPass *pass, const MdView &s) {
    const MdPassOp *op = pass->op, *end = op + pass->atom_ops;
    auto take = [&](MdOpId id, auto *params) {
        if (op == end || op->id != id)
            return 0u;
        memcpy(params, op->params, sizeof *params);
        return op++->group;
    };
    *this = {};
    take(md_op_id_bond_forces, &bonds);
    take(md_op_id_angle_forces, &angles);
    partners = md_ints(&s, bonds.partners, 0);
    bath_group = take(md_op_id_langevin, &bath);
    int taken = static_cast<int>(op - pass->op);
    pass->atom_ops -= taken;
    pass->ops -= taken;
    memmove(pass->op, op, pass->ops * sizeof *op);
    return taken;
}

const void *md_adding_kernel(const MdSweep &sweep) {
    if (sweep.formula != MD_PAIR_lj_cut || !sweep.is_mixed)
        return nullptr;
    return reinterpret_cast<const void *>(
        sweep.is_uniform ? md_tile_forces<MD_PAIR_lj_cut, float, false, MD_ONE_STEP, MdAddedForces>
                         : md_tile_forces<MD_PAIR_lj_cut, float, true, MD_ONE_STEP, MdAddedForces>);
}

// The atom operations as device functions. Each one that has sums is compiled twice, for without them it is shorter.
#include "op_functions.cuh"
#include "reduce.cuh"

__shared__ uint16_t md_steps_into_launch[MD_WARP];

template <unsigned USES, bool SUMS, typename Params, void OP(const Params *, const MdView *, MdAtom *, double *)>
static __device__ __noinline__ void apply(unsigned params, unsigned view, unsigned held_address, uint32_t group,
                                          unsigned results, int sums, bool maximum) {
    MdHeldAtoms &held = *md_shared_pointer<MdHeldAtoms>(held_address);
    double sum[MD_MAX_SUMS];
    for (double &value : sum)
        value = md_reduction_identity(maximum);
    MdAtom a;
    held.get(held.x, a.x); // the compiler drops what is not read
    held.get(held.v, a.v);
    held.get(held.f, a.f);
    a.i = held.i[md_lane()];
    a.type = held.type[md_lane()];
    a.mask = held.mask[md_lane()];
    if (a.mask & group) {
        OP(md_shared_pointer<const Params>(params), md_shared_pointer<const MdView>(view), &a, sum);
        if (USES & MD_STORE_X)
            held.put(held.x, a.x);
        if (USES & MD_STORE_V)
            held.put(held.v, a.v);
        if (USES & MD_STORE_F)
            held.put(held.f, a.f);
    }
    if (SUMS)
        md_reduce_warp(sum, sums, maximum, md_shared_pointer<double>(results));
}

__device__ void md_apply_ops(unsigned ops, unsigned end, unsigned params, unsigned view, unsigned held,
                             unsigned results, int sums, bool maximum) {
#pragma unroll 1
    for (; ops < end; ops += sizeof(MdPackedOp)) {
        const MdPackedOp op = *md_shared_pointer<MdPackedOp>(ops);
        switch (op.id) {
#define CASE(name, keeps)                                                                                              \
    case 2 * MD_OP_##name + (keeps):                                                                                   \
        apply<MD_USES_##name, (keeps) && (MD_USES_##name & MD_SUMS), MdParams_##name, md_op_##name>(                   \
            params + op.offset, view, held, op.group, results, sums, maximum);                                         \
        break;
#define CASES(name) CASE(name, false) CASE(name, true)
            MD_EACH_ATOM_OP(CASES)
        default:
            __builtin_unreachable();
        }
    }
}

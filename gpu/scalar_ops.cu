// The scalar operations as device functions.
#include "op_functions.cuh"

template <typename Params, void OP(const Params *, const MdView *)>
static __device__ __noinline__ void run(unsigned params, unsigned view) {
    OP(md_shared_pointer<const Params>(params), md_shared_pointer<const MdView>(view));
}

__device__ void md_run_waves(unsigned ops, unsigned end, unsigned params, unsigned view) {
    unsigned warps = blockDim.x / MD_WARP;
#pragma unroll 1
    for (; ops < end; ops += sizeof(MdPackedOp)) {
        const MdPackedOp op = *md_shared_pointer<MdPackedOp>(ops);
        if (threadIdx.x == min(op.place, warps - 1) * MD_WARP)
            switch (op.id) {
#define CASE(name)                                                                                                     \
    case MD_OP_##name:                                                                                                 \
        run<MdParams_##name, md_op_##name>(params + op.offset, view);                                                  \
        break;
                MD_EACH_SCALAR_OP(CASE)
            default:
                __builtin_unreachable();
            }
        if (op.ends_wave)
            md_sync_block();
    }
}

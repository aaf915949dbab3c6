// One kernel for each map operation.
#include "kernel/interpret.h"
#include "reduce.cuh"

constexpr int THREADS = 128, REDUCING_BLOCKS_PER_MULTIPROCESSOR = 8;
static_assert(THREADS == MD_TEAM_INDICES, "a team is one block");

template <typename Op>
static __global__ void __launch_bounds__(THREADS)
    map(MD_CONSTANT typename Op::Params params, MD_CONSTANT MdView s, int count, MdPartials partials) {
    md_await_previous();
    if (md_halted(&s, s.ticket))
        return;
    double sum[MD_MAX_SUMS];
    for (int k = 0; k < MD_MAX_SUMS; k++)
        sum[k] = md_reduction_identity(partials.reduction.maximum);
    for (unsigned i = blockIdx.x * THREADS + threadIdx.x; i < count; i += gridDim.x * THREADS)
        Op::apply(&params, &s, i, sum);
    if (partials.reduction.count)
        md_reduce_block<THREADS>(sum, partials);
}

static MdStatus launch(MdGpu *gpu, const char *operation, const void *kernel, const void *params, int count,
                       const MdReduction &reduction) {
    int blocks = md_blocks(count, THREADS);
    MdPartials partials;
    if (reduction.count)
        blocks = md_min(blocks, REDUCING_BLOCKS_PER_MULTIPROCESSOR * gpu->base.info.multiprocessors);
    MD_TRY(md_gpu_partials(gpu, &gpu->sums, reduction, blocks, &partials));
    void *arguments[] = {const_cast<void *>(params), &gpu->base.view, &count, &partials};
    MD_TRY(md_gpu_launch_untyped(gpu, {operation, blocks, THREADS}, kernel, arguments));
    return md_gpu_finish(gpu, {}, partials, nullptr);
}

#define DEFINE_OP(name)                                                                                                \
    struct Op_##name {                                                                                                 \
        using Params = MdParams_##name;                                                                                \
        static __device__ __forceinline__ void apply(const Params *p, const MdView *s, int i, double *sum) {           \
            md_op_##name(p, s, i, sum);                                                                                \
        }                                                                                                              \
    };
MD_EACH_MAP_OP(DEFINE_OP)

MdStatus md_gpu_map(MdBackend *b, MdOpId op, const void *params, int count, const MdReduction *reduction) {
    if (!count && !reduction->count)
        return MD_OK;
    switch (op) {
#define LAUNCH_OP(name)                                                                                                \
    case MD_OP_##name:                                                                                                 \
        return launch(md_gpu(b), "running " #name, reinterpret_cast<const void *>(map<Op_##name>), params, count,      \
                      *reduction);
        MD_EACH_MAP_OP(LAUNCH_OP)
    default:
        return md_fail("Internal error: operation %d is not a map", op);
    }
}

// The kernels that run fused atom operations and scalar operations.
#include "kernel/interpret.h"
#include "reduce.cuh"

constexpr int THREADS = 256;

static __device__ __forceinline__ void sweep(const MdPass &pass, const MdView &s, double (&sum)[MD_MAX_SUMS]) {
    double limit = md_pass_limit(&pass, &s);
    for (int k = 0; k < MD_MAX_SUMS; k++)
        sum[k] = md_reduction_identity(pass.reduction.maximum);
    for (unsigned i = blockIdx.x * THREADS + threadIdx.x; i < s.count; i += gridDim.x * THREADS)
        md_pass_atom(&pass, &s, i, limit, sum);
}

static __global__ void __launch_bounds__(THREADS, 3) plain_pass(MD_CONSTANT MdPass pass, MD_CONSTANT MdView s) {
    md_await_previous();
    double unused[MD_MAX_SUMS];
    if (!md_halted(s.signal, s.ticket))
        sweep(pass, s, unused);
}

static __global__ void __launch_bounds__(THREADS, 2)
    reducing_pass(MD_CONSTANT MdPass pass, MD_CONSTANT MdView s, MdPartials partials) {
    md_await_previous();
    if (md_halted(s.signal, s.ticket))
        return;
    if (pass.atom_ops) {
        double sum[MD_MAX_SUMS];
        sweep(pass, s, sum);
        if (!md_reduce(sum, pass.reduction, partials))
            return;
    }
    if (threadIdx.x == 0)
        md_pass_scalars(&pass, &s);
}

MdStatus md_gpu_pass(MdBackend *b, const MdPass *pass) {
    MdGpu *gpu = md_gpu(b);
    int blocks = md_blocks(b->view.count, THREADS);
    if (pass->ops == pass->atom_ops && !pass->reduction.count)
        return md_gpu_launch(gpu, {"updating the atoms", blocks, THREADS}, plain_pass, *pass, b->view);
    if (!pass->atom_ops)
        return md_gpu_launch(gpu, {"updating global values", 1, MD_WARP}, reducing_pass, *pass, b->view, {});
    MdPartials partials;
    blocks = md_min(blocks, 2 * b->info.multiprocessors);
    MD_TRY(md_gpu_partials(gpu, blocks, &partials));
    return md_gpu_launch(gpu, {"summing over the atoms", blocks, THREADS}, reducing_pass, *pass, b->view, partials);
}

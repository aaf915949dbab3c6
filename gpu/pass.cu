// The kernels that run fused atom operations and scalar operations.
#include "passing.cuh"
#include "persistent/persistent.cuh"
#include "reduce.cuh"

constexpr int THREADS = 256;
constexpr int PLAIN_BLOCKS = 3, REDUCING_BLOCKS = 2; // on a multiprocessor: a grid is as many as run at once

// False if the device has halted. The first atom is read without waiting to learn that.
static __device__ __forceinline__ bool sweep(const MdPass &pass, const MdView &s, double (&sum)[MD_MAX_SUMS]) {
    md_await_previous();
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, count = pass.atom_ops || pass.check ? s.count : 0;
    bool halted = md_halted(&s, s.ticket);
    MdPassing atom = {};
    if (i < count)
        atom.read(s, i, pass.uses, pass.check);
    if (halted)
        return false;
    double limit = md_pass_limit(&pass, &s);
    for (int k = 0; k < MD_MAX_SUMS; k++)
        sum[k] = md_reduction_identity(pass.reduction.maximum);
    for (unsigned stride = gridDim.x * blockDim.x; i < count; i += stride) {
        double own[MD_MAX_SUMS] = {};
        atom.apply(pass, pass.params, s, own);
        for (int k = 0; k < MD_MAX_SUMS; k++)
            sum[k] = pass.reduction.maximum ? fmax(sum[k], own[k]) : sum[k] + own[k];
        atom.write(s, pass.uses);
        if (pass.check && md_moved(atom.a.x, atom.built, limit))
            md_halt(&s, s.ticket + pass.check_ticket, MD_HALT_MOVED, pass.box_changes);
        if (i + stride < count)
            atom.read(s, i + stride, pass.uses, pass.check);
    }
    return true;
}

static __global__ void __launch_bounds__(THREADS, PLAIN_BLOCKS)
    plain_pass(MD_CONSTANT MdPass pass, MD_CONSTANT MdView s) {
    double unused[MD_MAX_SUMS];
    sweep(pass, s, unused);
}

static __global__ void __launch_bounds__(THREADS, REDUCING_BLOCKS)
    reducing_pass(MD_CONSTANT MdPass pass, MD_CONSTANT MdView s, MdPartials partials) {
    double sum[MD_MAX_SUMS];
    if (sweep(pass, s, sum) && (!pass.atom_ops || md_reduce(sum, pass.reduction, partials)) && threadIdx.x == 0)
        md_pass_scalars(&pass, pass.params, &s);
}

MdStatus md_gpu_pass(MdBackend *b, const MdPass *pass) {
    MdGpu *gpu = md_gpu(b);
    if (b->in_persistent)
        return md_persistent_add_pass(gpu, *pass);
    // A small system is spread over more multiprocessors, so that no warp waits for another.
    int threads = b->view.count < THREADS * b->info.multiprocessors / 2 ? THREADS / 2 : THREADS;
    int blocks = md_blocks(b->view.count, threads);
    if (pass->ops == pass->atom_ops && !pass->reduction.count)
        return md_gpu_launch(gpu,
                             {"updating the atoms", md_min(blocks, PLAIN_BLOCKS * b->info.multiprocessors), threads},
                             plain_pass, *pass, b->view);
    if (!pass->atom_ops)
        return md_gpu_launch(gpu, {"updating global values", 1, MD_WARP}, reducing_pass, *pass, b->view, {});
    MdPartials partials;
    blocks = md_min(blocks, REDUCING_BLOCKS * b->info.multiprocessors);
    MD_TRY(md_gpu_partials(gpu, blocks, &partials));
    return md_gpu_launch(gpu, {"summing over the atoms", blocks, threads}, reducing_pass, *pass, b->view, partials);
}

// The kernels that run fused atom operations and scalar operations.
#include "kernel/interpret.h"
#include "reduce.cuh"

constexpr int THREADS = 256;

// One atom on its way through a pass.
struct Passing {
    MdAtom a;
    double held[3];

    __device__ __forceinline__ void read(const MdPass &pass, const MdView &s, int i) {
        for (int d = 0; d < 3; d++) {
            a.x[d] = pass.uses & MD_READ_X ? md_reals(&s, MD_X, d)[i] : NAN;
            a.v[d] = pass.uses & MD_READ_V ? md_reals(&s, MD_V, d)[i] : NAN;
            a.f[d] = pass.uses & MD_READ_F ? md_reals(&s, MD_F, d)[i] : NAN;
            held[d] = pass.check ? md_reals(&s, MD_HELD, d)[i] : NAN;
        }
        a.i = i;
        a.type = md_types(&s)[i];
        a.mask = md_masks(&s)[i];
    }

    // Only the last operation's sums count.
    __device__ __forceinline__ void apply(const MdPass &pass, const MdView &s, double (&sum)[MD_MAX_SUMS]) {
        for (int k = 0; k < pass.atom_ops; k++) {
            if (!(a.mask & pass.op[k].group))
                continue;
            const void *params = reinterpret_cast<const char *>(pass.params) + pass.op[k].offset;
            double own[MD_MAX_SUMS];
            for (int m = 0; m < MD_MAX_SUMS; m++)
                own[m] = sum[m];
            switch (pass.op[k].id) {
#define RUN_OP(name)                                                                                                   \
    case MD_OP_##name:                                                                                                 \
        md_op_##name(static_cast<const MdParams_##name *>(params), &s, &a, own);                                       \
        break;
                MD_EACH_ATOM_OP(RUN_OP)
            default:
                break;
            }
            for (int m = 0; m < MD_MAX_SUMS && k == pass.atom_ops - 1; m++)
                sum[m] = own[m];
        }
    }

    __device__ __forceinline__ void write(const MdPass &pass, const MdView &s, double limit) const {
        if (pass.uses & MD_STORE_X)
            md_set3(&s, MD_X, a.i, a.x);
        if (pass.uses & MD_STORE_V)
            md_set3(&s, MD_V, a.i, a.v);
        if (pass.uses & MD_STORE_F)
            md_set3(&s, MD_F, a.i, a.f);
        if (pass.check && md_moved(a.x, held, limit))
            md_halt(s.signal, s.alarm, pass.check_ticket, MD_HALT_MOVED);
    }
};

// False if the device has halted. The first atom is read without waiting to learn that.
static __device__ __forceinline__ bool sweep(const MdPass &pass, const MdView &s, double (&sum)[MD_MAX_SUMS]) {
    md_await_previous();
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, count = pass.atom_ops || pass.check ? s.count : 0;
    bool halted = md_halted(s.signal, s.ticket);
    Passing atom = {};
    if (i < count)
        atom.read(pass, s, i);
    if (halted)
        return false;
    double limit = md_pass_limit(&pass, &s);
    for (int k = 0; k < MD_MAX_SUMS; k++)
        sum[k] = md_reduction_identity(pass.reduction.maximum);
    for (unsigned stride = gridDim.x * blockDim.x; i < count; i += stride) {
        atom.apply(pass, s, sum);
        atom.write(pass, s, limit);
        if (i + stride < count)
            atom.read(pass, s, i + stride);
    }
    return true;
}

static __global__ void __launch_bounds__(THREADS, 3) plain_pass(MD_CONSTANT MdPass pass, MD_CONSTANT MdView s) {
    double unused[MD_MAX_SUMS];
    sweep(pass, s, unused);
}

static __global__ void __launch_bounds__(THREADS, 2)
    reducing_pass(MD_CONSTANT MdPass pass, MD_CONSTANT MdView s, MdPartials partials) {
    double sum[MD_MAX_SUMS];
    if (sweep(pass, s, sum) && (!pass.atom_ops || md_reduce(sum, pass.reduction, partials)) && threadIdx.x == 0)
        md_pass_scalars(&pass, &s);
}

MdStatus md_gpu_pass(MdBackend *b, const MdPass *pass) {
    MdGpu *gpu = md_gpu(b);
    // A small system is spread over more multiprocessors, so that no warp waits for another.
    int threads = b->view.count < THREADS * b->info.multiprocessors / 2 ? THREADS / 2 : THREADS;
    int blocks = md_blocks(b->view.count, threads);
    if (pass->ops == pass->atom_ops && !pass->reduction.count)
        return md_gpu_launch(gpu, {"updating the atoms", blocks, threads}, plain_pass, *pass, b->view);
    if (!pass->atom_ops)
        return md_gpu_launch(gpu, {"updating global values", 1, MD_WARP}, reducing_pass, *pass, b->view, {});
    MdPartials partials;
    blocks = md_min(blocks, 2 * b->info.multiprocessors);
    MD_TRY(md_gpu_partials(gpu, blocks, &partials));
    return md_gpu_launch(gpu, {"summing over the atoms", blocks, threads}, reducing_pass, *pass, b->view, partials);
}

// Passes that follow no forces.
#include "passing.cuh"
#include "persistent/persistent.cuh"

#include <string.h>

constexpr int THREADS = 256, BLOCKS = 4; // on a multiprocessor
constexpr int RUN = 512;                 // atoms that stand for a tile where there are none

void md_pass_arrange(const MdPass &pass, MdPackedOp *op, int *order) {
    for (int k = 0; k < pass.ops; k++) {
        int at = k;
        for (; at > pass.atom_ops && pass.op[order[at - 1]].wave > pass.op[k].wave; at--)
            order[at] = order[at - 1];
        order[at] = k;
    }
    for (int k = 0; k < pass.ops; k++) {
        const MdPassOp &given = pass.op[order[k]];
        op[k] = {static_cast<uint16_t>(given.id), 0, {given.group}};
        if (k < pass.atom_ops)
            continue;
        op[k].place = k == pass.atom_ops || op[k - 1].ends_wave ? 0 : op[k - 1].place + 1;
        op[k].ends_wave = k + 1 == pass.ops || pass.op[order[k + 1]].wave != given.wave;
    }
}

void md_pass_pack(const MdPass &pass, int first, int end, MdPackedOps *packed) {
    MdPackedOp op[MD_PASS_OPS];
    int order[MD_PASS_OPS];
    md_pass_arrange(pass, op, order);
    packed->count = packed->bytes = 0;
    for (int k = first; k < end; k++) {
        const MdPassOp &given = pass.op[order[k]];
        op[k].offset = packed->bytes;
        packed->op[packed->count++] = op[k];
        memcpy(reinterpret_cast<char *>(packed->params) + packed->bytes, given.params, given.bytes);
        packed->bytes += given.bytes;
    }
}

MdVerletSteps::MdVerletSteps(const MdForceJob &job) {
    const MdPass *pass = job.then;
    memset(this, 0, sizeof *this);
    if (!pass || pass->ops != 2 || !pass->forces_expire || job.use.totals || job.use.adds || job.box_changes)
        return;
    const MdPassOp &closing = pass->op[0], &opening = pass->op[1];
    if (closing.id != md_op_id_kick || opening.id != md_op_id_kick_drift || closing.group != opening.group ||
        memcmp(closing.params, opening.params, sizeof verlet) != 0)
        return;
    steps = job.steps;
    tickets = job.tickets;
    checks = job.checks;
    limit = md_check_limit(&pass->check, nullptr);
    group = closing.group;
    memcpy(&verlet, closing.params, sizeof verlet);
}

MdStatus md_pass_prepare(MdGpu *gpu, const MdPass &pass, bool checks, void *next_x, int blocks, MdAtomPass *job) {
    job->view = gpu->base.view;
    job->next_x = static_cast<double *>(next_x);
    job->uses = pass.uses;
    job->checks = checks;
    job->check_ticket = pass.check_ticket;
    job->check = pass.check;
    md_pass_pack(pass, 0, pass.atom_ops, &job->ops);
    return md_gpu_partials(gpu, &gpu->sums, pass.reduction, blocks, &job->sums);
}

// The first atom is read without waiting to learn whether the device has halted.
static __global__ void __launch_bounds__(THREADS, BLOCKS) plain_pass(MD_CONSTANT MdAtomPass job) {
    __shared__ double limit;
    const MdView &s = job.view;
    md_await_previous();
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, count = s.count, stride = gridDim.x * blockDim.x;
    bool halted = md_halted(&s, s.ticket);
    MdAtom a = {};
    if (i < count)
        md_read_atom(s, i, job.uses, &a);
    if (threadIdx.x == 0 && job.checks)
        limit = md_check_limit(&job.check, s.box);
    if (md_any_in_block(halted))
        return;
    for (; i < count; i += stride) {
        for (int d = 0; d < 3 && job.checks; d++)
            md_prefetch(md_reals(&s, MD_X_BUILT, d) + i);
        md_apply_ops(job.ops.op, job.ops.count, job.ops.params, s, &a);
        md_write_atom(job, limit, a);
        if (i + stride < count)
            md_read_atom(s, i + stride, job.uses, &a);
    }
}

// `heads` is NULL for runs of consecutive atoms.
static __global__ void __launch_bounds__(1024) summing_pass(MD_CONSTANT MdAtomPass job, const MdTileHead *heads) {
    __shared__ MdTileHead head;
    extern __shared__ double scratch[];
    const MdView &s = job.view;
    md_await_previous();
    if (heads)
        md_load_head(heads, &head);
    else if (threadIdx.x < MD_SEGMENTS)
        head.segment[threadIdx.x] = {static_cast<int>(blockIdx.x * RUN), static_cast<uint16_t>(threadIdx.x ? 0xffff : 0)};
    if (!heads && threadIdx.x == 0)
        head.atoms = md_min(RUN, s.count - blockIdx.x * RUN);
    if (!md_halted(&s, s.ticket))
        md_run_tile_pass(&job, &head, scratch);
}

MdStatus md_pass_launch(MdGpu *gpu, const MdPass &pass, bool checks, void *next_x, MdPartials *sums) {
    const MdBackend &b = gpu->base;
    MdAtomPass job;
    bool by_tiles = b.has_lists && gpu->has_tiles;
    int blocks = by_tiles ? md_tile_count(gpu->tiles) : md_blocks(b.view.count, RUN);
    MD_TRY(md_pass_prepare(gpu, pass, checks, next_x, blocks, &job));
    *sums = job.sums;
    if (pass.reduction.count) {
        int threads = md_min(md_blocks(b.view.count / blocks, MD_WARP) * MD_WARP, 2 * THREADS);
        return md_gpu_launch(gpu, {"summing over the atoms", blocks, threads, MD_MAX_SLOTS * MD_TILE_PASS_BYTES}, summing_pass, job, by_tiles ? gpu->tiles.head : nullptr);
    }
    if (!pass.atom_ops && !checks)
        return MD_OK;
    // A small system is spread over more multiprocessors, so that no warp waits for another.
    int threads = b.view.count < THREADS * b.info.multiprocessors / 2 ? THREADS / 2 : THREADS;
    blocks = md_min(md_blocks(b.view.count, threads), BLOCKS * b.info.multiprocessors);
    return md_gpu_launch(gpu, {"updating the atoms", blocks, threads}, plain_pass, job);
}

MdStatus md_gpu_pass(MdBackend *b, const MdPass *pass) {
    MdGpu *gpu = md_gpu(b);
    MdPartials sums;
    if (b->in_persistent)
        return md_persistent_add_pass(gpu, *pass);
    MD_TRY(md_pass_launch(gpu, *pass, pass->checks, b->view.field[MD_X], &sums));
    return md_gpu_finish(gpu, {}, sums, pass);
}

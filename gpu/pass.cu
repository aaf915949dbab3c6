// Passes that follow no forces.
#include "passing.cuh"
#include "persistent/persistent.cuh"

#include <string.h>

constexpr int THREADS = 256, BLOCKS = 4;             // on a multiprocessor
constexpr int SUMMED_RUN = 512, LONGEST_RUN = 32768; // of consecutive atoms that stand for a tile

void md_pass_arrange(MdFunctions functions, const MdPass &pass, MdPackedOp *op, int *order) {
    for (int k = 0; k < pass.ops; k++) {
        int at = k;
        for (; at > pass.atom_ops && pass.op[order[at - 1]].wave > pass.op[k].wave; at--)
            order[at] = order[at - 1];
        order[at] = k;
    }
    for (int k = 0; k < pass.ops; k++) {
        const MdPassOp &given = pass.op[order[k]];
        bool keeps_sums = k == pass.atom_ops - 1 && pass.reduction.count;
        op[k] = {functions[given.id][keeps_sums], 0, {given.group}};
        if (k < pass.atom_ops)
            continue;
        op[k].place = k == pass.atom_ops || op[k - 1].ends_wave ? 0 : op[k - 1].place + 1;
        op[k].ends_wave = k + 1 == pass.ops || pass.op[order[k + 1]].wave != given.wave;
    }
}

void md_pass_pack(const MdGpu *gpu, const MdPass &pass, int first, int end, MdPackedOps *packed) {
    MdPackedOp op[MD_PASS_OPS];
    int order[MD_PASS_OPS];
    md_pass_arrange(first < pass.atom_ops ? gpu->lean_functions : gpu->roomy_functions, pass, op, order);
    packed->view = gpu->base.view;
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
    limit = 0.25 * pass->check.skin * pass->check.skin;
    group = closing.group;
    memcpy(&verlet, closing.params, sizeof verlet);
}

MdStatus md_pass_prepare(MdGpu *gpu, const MdPass &pass, bool checks, void *next_x, int most_atoms, MdLaunch *launch,
                         MdAtomPass *job) {
    constexpr int HELD = sizeof(MdHeldAtoms);
    job->next_x = static_cast<double *>(next_x);
    job->uses = pass.uses | (checks ? MD_READ_X : 0);
    job->checks = checks;
    job->check_ticket = pass.check_ticket;
    job->check = pass.check;
    job->sum_bytes =
        pass.reduction.count ? md_blocks(most_atoms, MD_WARP) * MD_MAX_SUMS * static_cast<int>(sizeof(double)) : 0;
    launch->shared = md_max(launch->shared, job->sum_bytes + HELD);
    job->warps = md_min(launch->threads / MD_WARP, (launch->shared - job->sum_bytes) / HELD);
    md_pass_pack(gpu, pass, 0, pass.atom_ops, &job->ops);
    return md_gpu_partials(gpu, &gpu->sums, pass.reduction, launch->blocks, &job->sums);
}

// `heads` is NULL for runs of consecutive atoms.
static __global__ void __launch_bounds__(1024) lone_pass(MD_CONSTANT MdAtomPass job, const MdTileHead *heads, int run) {
    __shared__ MdTileHead head;
    extern __shared__ double memory[];
    __shared__ MdTilePass pass;
    const MdView &s = job.ops.view;
    md_await_previous();
    bool halted = md_halted(&s, s.ticket);
    if (heads)
        md_load_head(heads, &head);
    else if (threadIdx.x < MD_SEGMENTS)
        head.segment[threadIdx.x] = {static_cast<int>(blockIdx.x * run),
                                     static_cast<uint16_t>(threadIdx.x ? 0xffff : 0)};
    if (!heads && threadIdx.x == 0)
        head.atoms = md_min(run, s.count - static_cast<int>(blockIdx.x * run));
    pass.prepare(job);
    if (!md_any_in_block(halted))
        pass.run(job, head, memory);
}

// Sums go by tiles, as they do after forces, and so have the same bits.
MdStatus md_pass_launch(MdGpu *gpu, const MdPass &pass, bool checks, void *next_x, MdPartials *sums) {
    const MdBackend &b = gpu->base;
    bool by_tiles = pass.reduction.count && b.has_lists && gpu->has_tiles;
    int even = md_blocks(b.view.count, BLOCKS * b.info.multiprocessors * MD_WARP) * MD_WARP;
    int run = by_tiles               ? gpu->tiles.slots
              : pass.reduction.count ? SUMMED_RUN
                                     : md_min(md_max(even, THREADS / 2), LONGEST_RUN);
    MdLaunch launch = {"updating the atoms", by_tiles ? md_tile_count(gpu->tiles) : md_blocks(b.view.count, run)};
    launch.threads = md_min(md_blocks(b.view.count / launch.blocks, MD_WARP) * MD_WARP,
                            launch.blocks > 2 * b.info.multiprocessors ? THREADS : 2 * THREADS);
    launch.shared = launch.threads / MD_WARP * sizeof(MdHeldAtoms) +
                    (pass.reduction.count ? MD_MAX_SLOTS / MD_WARP * MD_MAX_SUMS * sizeof(double) : 0);
    launch.shared = md_min(launch.shared, gpu->shared_per_block - MD_TILE_STATIC_BYTES);
    MdAtomPass job;
    MD_TRY(md_pass_prepare(gpu, pass, checks, next_x, run, &launch, &job));
    *sums = job.sums;
    if (!pass.atom_ops && !checks)
        return MD_OK;
    return md_gpu_launch(gpu, launch, lone_pass, job, by_tiles ? gpu->tiles.head : nullptr, run);
}

MdStatus md_gpu_pass(MdBackend *b, const MdPass *pass) {
    MdGpu *gpu = md_gpu(b);
    MdPartials sums;
    if (b->in_persistent)
        return md_persistent_add_pass(gpu, *pass);
    MD_TRY(md_pass_launch(gpu, *pass, pass->checks, b->view.field[MD_X], &sums));
    return md_gpu_finish(gpu, {}, sums, pass);
}

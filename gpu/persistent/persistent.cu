// Collects the stages of a stretch, and launches it.
#include "persistent.cuh"

#include "program.cuh"

#include <stddef.h>
#include <string.h>

constexpr int MOST_PIECES = 256;

struct MdPersistentHost {
    MdPersistentJob program;
    MdPairTable pair;
    uint64_t ticket; // of the first stage
    int64_t step;
    int moments;
    double range;  // MdPersistentJob.range, in the units of the box
    int unawaited; // the last pass in which the leader has a part, until one awaits it; else -1
    int pieces, piece_start[MOST_PIECES + 1]; // of the pool
    MdScratch board, positions, sums;
};

int md_persistent_bytes_per_slot(const MdGpu *gpu) {
    return sizeof(MdChunk) +
           (gpu->base.precision == MD_MIXED ? MdSlots<float, true>::BYTES : MdSlots<double, true>::BYTES);
}

static MdLaunch shape_of(const MdGpu *gpu) {
    const MdTiles &tiles = gpu->tiles;
    int shared = tiles.slots * md_persistent_bytes_per_slot(gpu);
    return {"running the persistent kernel", md_tile_count(tiles) + 1, gpu->layout.threads, shared, true};
}

MdStatus md_persistent_offer(MdGpu *gpu, double radius, double extent) {
    MdBackend *b = &gpu->base;
    b->offers_persistent = false;
    if (!gpu->layout.persistent)
        return MD_OK;
    if (!gpu->persistent) {
        if (!(gpu->persistent = static_cast<MdPersistentHost *>(calloc(1, sizeof(MdPersistentHost)))))
            return md_fail("Out of host memory while preparing the persistent kernel");
        gpu->persistent->program.moment = 1;
        gpu->persistent->unawaited = -1;
    }
    MdPersistentHost *host = gpu->persistent;
    MdPersistentJob &program = host->program;
    program.per_grain = ldexp(1, 25 - ilogb(radius));
    host->range = 0.9 * ldexp(1, 31) / program.per_grain - 2 * extent; // the box may grow a little
    MdLaunch launch = shape_of(gpu);
    int resident = 0;
    MD_TRY(md_gpu_resident(gpu, launch, md_persistent_kernel(b->precision), &resident));
    b->offers_persistent = launch.blocks <= resident;
    MD_TRY(md_gpu_reserve(gpu, &host->board, 1, &program.board));
    return md_gpu_reserve(gpu, &host->sums, MD_MOST_STAGES * MD_MAX_SUMS * launch.blocks, &program.sums);
}

template <typename Real>
static MdStatus launch_program(MdGpu *gpu) {
    MdPersistentHost *host = gpu->persistent;
    MdPairing<Real> pairing(gpu, host->pair);
    MdView view = gpu->base.view;
    view.ticket = host->ticket;
    view.step = host->step;
    void *arguments[] = {&pairing, &view, &host->program};
    return md_gpu_launch_untyped(gpu, shape_of(gpu), md_persistent_kernel(gpu->base.precision), arguments);
}

MdStatus md_gpu_end_persistent(MdBackend *b) {
    MdGpu *gpu = md_gpu(b);
    MdPersistentHost *host = gpu->persistent;
    MdPersistentJob &program = host->program;
    if (!program.stages)
        return MD_OK;
    MD_TRY(md_gpu_reserve(gpu, &host->positions, 3 * b->view.stride, &program.positions));
    MdStatus status = b->precision == MD_MIXED ? launch_program<float>(gpu) : launch_program<double>(gpu);
    program.moment += host->moments;
    program.stages = host->moments = host->pieces = 0;
    program.has_forces = false;
    host->unawaited = -1;
    return status;
}

// Where the pool has these bytes, a multiple of 8; -1 if they are new and do not fit.
static int pooled(MdPersistentHost *host, const void *piece, int bytes) {
    int *start = host->piece_start;
    for (int k = 0; k < host->pieces; k++)
        if (start[k + 1] - start[k] == bytes && memcmp(host->program.pool + start[k], piece, bytes) == 0)
            return start[k];
    int end = start[host->pieces];
    if (host->pieces == MOST_PIECES || end + bytes > MD_POOL_BYTES)
        return -1;
    memcpy(host->program.pool + end, piece, bytes);
    start[++host->pieces] = end + bytes;
    return end;
}

static int pooled(MdPersistentHost *host, const MdForceJob &job) {
    return pooled(host, &job, sizeof job);
}

static int pooled(MdPersistentHost *host, const MdPass &pass) {
    MdPass outline;
    int bytes = static_cast<int>(offsetof(MdPass, op) + pass.ops * sizeof(MdPassOp));
    static_assert(offsetof(MdPass, op) % 8 == 0 && sizeof(MdPass) <= MD_POOL_BYTES);
    memcpy(&outline, &pass, bytes);
    for (int k = 0; k < pass.ops; k++) {
        int from = pass.op[k].offset, to = k + 1 < pass.ops ? pass.op[k + 1].offset : pass.bytes;
        int offset = pooled(host, reinterpret_cast<const char *>(pass.params) + from, to - from);
        if (offset < 0)
            return -1;
        outline.op[k].offset = offset;
    }
    return pooled(host, &outline, bytes);
}

// If the program is full, it is launched and the stage begins the next.
template <typename Job>
static MdStatus add_stage(MdGpu *gpu, const Job &job, MdStage stage, bool reads_globals, int moments) {
    MdPersistentHost *host = gpu->persistent;
    MdPersistentJob &program = host->program;
    const MdView &s = gpu->base.view;
    bool near = s.ticket - host->ticket <= UINT16_MAX && static_cast<uint64_t>(s.step - host->step) <= UINT16_MAX;
    int offset = program.stages < MD_MOST_STAGES && (near || !program.stages) ? pooled(host, job) : -1;
    if (offset < 0) {
        MD_TRY(md_gpu_end_persistent(&gpu->base));
        offset = pooled(host, job);
    }
    if (!program.stages) {
        host->ticket = s.ticket;
        host->step = s.step;
    }
    stage.job = offset;
    stage.moment = host->moments;
    stage.ticket = s.ticket - host->ticket;
    stage.step = s.step - host->step;
    stage.meets = !stage.forces && program.stages && program.stage[program.stages - 1].checks;
    if (reads_globals && host->unawaited >= 0) {
        program.stage[host->unawaited].publishes = true;
        stage.awaits = program.stage[host->unawaited].moment + 1;
        host->unawaited = -1;
    }
    if (stage.leads && !stage.forces) // only scalar operations read tallies
        host->unawaited = program.stages;
    host->moments += moments;
    program.stage[program.stages++] = stage;
    return MD_OK;
}

MdStatus md_persistent_add_pass(MdGpu *gpu, const MdPass &pass) {
    MdStage stage = {};
    stage.checks = pass.check;
    stage.box_changes = pass.box_changes;
    stage.sums = pass.reduction.count;
    stage.maximum = pass.reduction.maximum;
    stage.leads = pass.reduction.count || pass.ops > pass.atom_ops;
    return add_stage(gpu, pass, stage, pass.reads_globals, 1);
}

MdStatus md_persistent_add_forces(MdGpu *gpu, const MdForceJob &job) {
#define COEFF_BYTES(name) {sizeof(MdCoeffs_##name##_f), sizeof(MdCoeffs_##name##_d)},
    static const int coeff_bytes[][2] = {MD_EACH_PAIR(COEFF_BYTES)};
    MdStage stage = {};
    stage.forces = true;
    stage.checks = job.steps && job.checks >> (job.steps - 1) & 1;
    stage.box_changes = job.box_changes;
    stage.leads = job.totals != nullptr;
    stage.sums = job.totals ? MD_TALLIES : 0;
    MD_TRY(add_stage(gpu, job, stage, job.box_changes, md_max(job.steps, 1)));
    MdPersistentJob &program = gpu->persistent->program;
    gpu->persistent->pair = job.pair;
    program.has_forces = true;
    program.loop = md_persistent_loop(job.pair.formula, job.pair.coeffs);
    program.length = job.pair.length;
    program.grain = static_cast<float>(1 / (program.per_grain * program.length));
    program.range = gpu->persistent->range / program.length;
    program.coeff_bytes = coeff_bytes[job.pair.formula][gpu->base.precision == MD_DOUBLE];
    return MD_OK;
}

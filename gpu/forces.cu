// Hands a force job to its formula's kernels (formulas.cu), or to that of the general list.
#include "added_forces.cuh"
#include "persistent/persistent.cuh"

constexpr int GENERAL_THREADS = 128;

MdFormulaKernels md_formula_kernels(const MdSweep &sweep) {
#define ADDRESS(part) md_formula_kernels_##part,
    static MdFormulaKernels (*const parts[MD_FORMULA_PARTS])(int, bool) = {MD_EACH_FORMULA_PART(ADDRESS)};
    return parts[sweep.formula % MD_FORMULA_PARTS](sweep.formula, !sweep.is_mixed);
}

void MdPairing::set(const MdGpu *gpu, const MdSweep &given) {
    const MdView &s = gpu->base.view;
    for (int k = 0; k < MD_MAX_COEFFS; k++)
        if (given.is_mixed)
            coefficients.uniform.narrow[k] = static_cast<float>(given.uniform[k]);
        else
            coefficients.uniform.wide[k] = given.uniform[k];
    sweep = given;
    coefficients.by_type = static_cast<const char *>(given.coeffs);
    coefficients.table = given.table;
    coefficients.types = given.types;
    coefficients.near = {};
    coeff_bytes = given.is_uniform ? 0 : md_formula_kernels(given).coeff_bytes;
    lanes_log2 = gpu->layout.lanes_log2;
    tiles = gpu->tiles;
    staged = {md_types(&s)};
    for (int n = 0; n < given.inputs; n++)
        staged.input[n] = md_reals(&s, given.input[n].field, given.input[n].column);
    slopes = md_reals(&s, given.embedding.slope, 0);
    energies = md_reals(&s, given.embedding.value, 0);
    scale = 1 / given.length;
    force_unit = given.energy / given.length;
    inverse_mass = gpu->base.uniform_inverse_mass;
}

static __global__ void __launch_bounds__(GENERAL_THREADS)
    general_forces(MD_CONSTANT MdSweep sweep, MD_CONSTANT MdSweepUse use, MD_CONSTANT MdView s, MdGeneralList general,
                   MdPartials totals) {
    md_await_previous();
    if (md_halted(&s, s.ticket))
        return;
    int i = blockIdx.x * GENERAL_THREADS + threadIdx.x;
    double sum[MD_MAX_SUMS] = {}, f[3] = {}, tally[MD_TOTALS] = {};
    if (i < s.count) {
        md_general_sum(&general, &sweep, &s, i, f, tally);
        md_sweep_store(&sweep, &use, &s, i, f, tally, sum);
    }
    if (use.totals)
        md_reduce_block<GENERAL_THREADS>(sum, totals);
}

static MdStatus reserve_totals(MdGpu *gpu, const MdSweepUse &use, int blocks, MdPartials *totals) {
    MD_TRY(md_gpu_partials(gpu, &gpu->totals, {use.totals, use.totals ? MD_TOTALS : 0}, blocks, totals));
    totals->adds = use.adds;
    return MD_OK;
}

static MdStatus launch_general(MdGpu *gpu, const MdForceJob &job) {
    MdBackend *b = &gpu->base;
    MdLaunch launch = {"computing pair forces", md_blocks(b->view.count, GENERAL_THREADS), GENERAL_THREADS};
    MdPartials totals, sums = {};
    if (job.part == MD_INTERIOR)
        return MD_OK;
    MD_TRY(reserve_totals(gpu, job.use, launch.blocks, &totals));
    MD_TRY(md_gpu_launch(gpu, launch, general_forces, *job.sweep, job.use, b->view, gpu->general, totals));
    if (job.then)
        MD_TRY(md_pass_launch(gpu, *job.then, job.checks & 1, b->spare[MD_X], &sums));
    return md_gpu_finish(gpu, totals, sums, job.then);
}

struct Choice {
    const void *kernel;
    MdLaunch launch;
};

// The kernel is NULL if the formula has none for this mode.
static Choice choose(const MdGpu *gpu, const MdSweep &sweep, MdTileMode mode) {
    const MdTiles &tiles = gpu->tiles;
    MdFormulaKernels kernels = md_formula_kernels(sweep);
    if (mode == MD_PLAIN_STEP && !kernels.tiles[false][mode] && !kernels.tiles[true][mode])
        mode = MD_ONE_STEP;
    bool typed = !sweep.is_uniform || !kernels.tiles[false][mode];
    int threads = mode == MD_MANY_STEPS ? gpu->layout.wide_threads : gpu->layout.threads;
    int shared = tiles.slots * md_slot_bytes(!sweep.is_mixed, typed, sweep.inputs) +
                 tiles.chunks * static_cast<int>(sizeof(MdChunk));
    return {kernels.tiles[typed][mode],
            {"computing pair forces", md_tile_count(tiles), md_min(threads, md_tile_threads(!sweep.is_mixed, mode)),
             shared, mode == MD_MANY_STEPS}};
}

// In the shared memory that is left without a loss of blocks.
static void place_near_cubics(const MdGpu *gpu, bool has_pass, MdPairing *p, MdLaunch *launch) {
    constexpr int STATIC_BYTES = 2048, PASS_BYTES = 4096; // the first includes what the driver takes
    int resident = md_min(md_tile_threads(false, MD_PLAIN_STEP) / launch->threads,
                          md_blocks(launch->blocks, gpu->base.info.multiprocessors));
    int room = md_min(gpu->shared_per_multiprocessor / resident, gpu->shared_per_block) - launch->shared -
               STATIC_BYTES - has_pass * PASS_BYTES;
    MdNearCubics &near = p->coefficients.near;
    near.offset = p->tiles.slots * MD_SLOT_BYTES;
    launch->shared += near.choose(gpu, p->sweep, room, near.piece_bytes(p->sweep.embeds));
}

// One launch, which takes the first of the job's steps or all.
static MdStatus launch_tiles(MdGpu *gpu, MdForceJob job, int *steps) {
    MdBackend *b = &gpu->base;
    const void *adding = job.then && !job.use.totals ? md_adding_kernel(*job.sweep) : nullptr;
    MdAddedForces added;
    MdPass rest;
    if (adding && added.take_from(&(rest = *job.then), b->view))
        job.then = &rest;
    else
        adding = nullptr;
    MdTileJob t;
    t.pairing.set(gpu, *job.sweep);
    t.use = job.use;
    t.part = job.part;
    t.verlet = MdVerletSteps(job);
    md_pass_locate(gpu, b->spare[MD_X], &t.then);
    t.x[0] = t.then.x;
    t.x[1] = t.then.next_x;
    t.starts_early = !gpu->has_just_listed && !job.box_changes;
    t.has_pass = job.then && !t.verlet.steps;
    t.reads_velocities = job.then && job.then->uses & MD_READ_V;
    t.then.checks = job.checks & 1;
    t.then.sums = {};

    Choice choice = choose(gpu, *job.sweep, MD_MANY_STEPS);
    int resident = 0;
    if (t.verlet.steps > 1 && !adding && choice.kernel && gpu->cooperates && gpu->layout.wide_threads)
        MD_TRY(md_gpu_resident(gpu, choice.launch, choice.kernel, &resident));
    if (choice.launch.blocks <= resident) {
        *steps = job.steps;
        MD_TRY(md_gpu_reserve(gpu, &gpu->barrier, sizeof(uint4) / sizeof(unsigned), &t.barrier));
    } else {
        choice = choose(gpu, *job.sweep, job.use.totals ? MD_TALLYING : t.has_pass ? MD_ONE_STEP : MD_PLAIN_STEP);
    }
    choice.kernel = adding ? adding : choice.kernel;
    if (!job.use.totals)
        place_near_cubics(gpu, t.has_pass, &t.pairing, &choice.launch);
    MD_TRY(reserve_totals(gpu, job.use, choice.launch.blocks, &t.totals));
    if (t.has_pass)
        MD_TRY(md_pass_prepare(gpu, *job.then, t.then.checks, &choice.launch, &t.then));
    void *arguments[] = {&t, &added};
    MD_TRY(md_gpu_launch_untyped(gpu, choice.launch, choice.kernel, arguments));
    return job.part == MD_INTERIOR ? MD_OK : md_gpu_finish(gpu, t.totals, t.then.sums, t.has_pass ? job.then : nullptr);
}

MdStatus md_gpu_forces(MdBackend *b, const MdForceJob *job) {
    MdGpu *gpu = md_gpu(b);
    if (b->in_persistent)
        return md_persistent_add_forces(gpu, *job);
    bool swaps = job->then && job->then->uses & MD_STORE_X && job->part != MD_INTERIOR;
    uint64_t ticket = b->view.ticket;
    int64_t step = b->view.step;
    for (MdForceJob rest = *job; rest.steps; rest.checks >>= 1) {
        int steps = 1;
        MD_TRY(job->sweep->three_body ? md_gpu_three_body(gpu, rest, job->steps - rest.steps)
               : gpu->layout.tiled    ? launch_tiles(gpu, rest, &steps)
                                      : launch_general(gpu, rest));
        if (swaps && steps % 2)
            md_backend_swap(b, MD_X);
        rest.steps -= steps;
        b->view.ticket += job->tickets;
        b->view.step++;
    }
    b->view.ticket = ticket;
    b->view.step = step;
    return MD_OK;
}

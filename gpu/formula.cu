// The force kernels of one pair formula, MD_FORMULA. The build compiles this file once for each.
#include "tile_forces.cuh"

#define NAMED(prefix) NAMED_WITH(prefix, MD_FORMULA)
#define NAMED_WITH(prefix, formula) MD_JOIN(prefix, formula)

constexpr MdPairId OWN_ID = NAMED(MD_PAIR_);
constexpr int GENERAL_THREADS = 128;

template <MdPairId ID, typename Real>
__global__ void __launch_bounds__(GENERAL_THREADS)
    md_general_forces(MD_CONSTANT MdForceJob job, MD_CONSTANT MdView s, MdGeneralList general, double *next_x,
                      MdPartials partials) {
    md_await_previous();
    if (md_halted(&s, s.ticket))
        return;
    int i = blockIdx.x * GENERAL_THREADS + threadIdx.x;
    double sum[MD_TALLIES] = {}, f[3] = {}, tally[MD_TALLIES] = {};
    if (i < s.count) {
        MdPairFormula<ID, Real>::sum_general(&general, &job.pair, &s, i, f, tally);
        if (job.steps)
            md_force_step(&job, &s, 0, i, f, next_x);
        else
            md_force_store(&job, &s, i, f, tally, sum);
    }
    if (job.totals)
        md_reduce(sum, {job.totals, MD_TALLIES}, partials, job.adds);
}

template <typename Real>
static MdStatus launch_general(MdGpu *gpu, const MdForceJob &job) {
    MdBackend *b = &gpu->base;
    MdLaunch launch = {"computing pair forces", md_blocks(b->view.count, GENERAL_THREADS), GENERAL_THREADS};
    MdPartials partials = {};
    if (job.part == MD_INTERIOR)
        return MD_OK;
    if (job.totals)
        MD_TRY(md_gpu_partials(gpu, launch.blocks, &partials));
    return md_gpu_launch(gpu, launch, md_general_forces<OWN_ID, Real>, job, b->view, gpu->general,
                         static_cast<double *>(b->spare[MD_X]), partials);
}

template <typename Real, bool TYPED, MdTileMode MODE>
static MdLaunch shape_of(const MdGpu *gpu) {
    const MdTiles &tiles = gpu->tiles;
    int threads = MODE == MD_MANY_STEPS ? gpu->layout.wide_threads : gpu->layout.threads;
    return {"computing pair forces", md_tile_count(tiles), md_min(threads, MD_TILE_THREADS<Real, MODE>),
            tiles.slots * MdSlots<Real, TYPED>::BYTES + tiles.chunks * static_cast<int>(sizeof(MdChunk)),
            MODE == MD_MANY_STEPS};
}

template <typename Real, bool TYPED, MdTileMode MODE>
static MdStatus launch_tiles(MdGpu *gpu, const MdForceJob &job) {
    const MdView &s = gpu->base.view;
    MdTileJob<Real> t = {{gpu, job.pair},
                         job,
                         {md_columns(s, s.field[MD_X]), md_columns(s, gpu->base.spare[MD_X])},
                         md_columns(s, s.field[MD_V]),
                         md_columns(s, s.field[MD_F]),
                         md_columns(s, s.field[MD_X_BUILT]),
                         !gpu->has_just_listed && !job.box_changes};
    MdLaunch launch = shape_of<Real, TYPED, MODE>(gpu);
    if (MODE == MD_TALLYING)
        MD_TRY(md_gpu_partials(gpu, launch.blocks, &t.partials));
    if (MODE == MD_MANY_STEPS)
        MD_TRY(md_gpu_reserve(gpu, &gpu->barrier, sizeof(uint4) / sizeof(unsigned), &t.barrier));
    return md_gpu_launch(gpu, launch, md_tile_forces<OWN_ID, Real, TYPED, MODE>, t, s);
}

template <typename Real, bool TYPED>
static MdStatus launch_in_mode(MdGpu *gpu, const MdForceJob &job, int *steps) {
    if (job.totals)
        return launch_tiles<Real, TYPED, MD_TALLYING>(gpu, job);
    MdLaunch all_at_once = shape_of<Real, TYPED, MD_MANY_STEPS>(gpu);
    int resident = 0;
    if (job.steps > 1 && gpu->cooperates && gpu->layout.wide_threads)
        MD_TRY(md_gpu_resident(gpu, all_at_once,
                               reinterpret_cast<const void *>(md_tile_forces<OWN_ID, Real, TYPED, MD_MANY_STEPS>),
                               &resident));
    if (all_at_once.blocks > resident)
        return launch_tiles<Real, TYPED, MD_ONE_STEP>(gpu, job);
    *steps = job.steps;
    return launch_tiles<Real, TYPED, MD_MANY_STEPS>(gpu, job);
}

template <typename Real>
static MdStatus launch(MdGpu *gpu, const MdForceJob &job, int *steps) {
    if (!gpu->layout.tiled)
        return launch_general<Real>(gpu, job);
    return (job.pair.coeffs ? launch_in_mode<Real, true> : launch_in_mode<Real, false>)(gpu, job, steps);
}

// One launch, which takes the first *steps of the job's fused steps.
MdStatus NAMED(md_gpu_forces_)(MdGpu *gpu, const MdForceJob &job, int *steps) {
    *steps = 1;
    return gpu->base.precision == MD_MIXED ? launch<float>(gpu, job, steps) : launch<double>(gpu, job, steps);
}

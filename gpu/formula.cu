// The force kernels of one pair formula, MD_FORMULA. The build compiles this file once for each.
#include "tile_forces.cuh"

#include <string.h>

#define NAMED(prefix, suffix) NAMED_WITH(prefix, MD_FORMULA, suffix)
#define NAMED_WITH(prefix, formula, suffix) JOIN(prefix, formula, suffix)
#define JOIN(prefix, formula, suffix) prefix##formula##suffix

#define OWN_NAMESPACE NAMED(formula_, )
namespace OWN_NAMESPACE {

#define DEFINE_FORMULA(Name, Type, P)                                                                                  \
    struct Name {                                                                                                      \
        using Real = Type;                                                                                             \
        using Coeffs = NAMED(MdCoeffs_, P);                                                                            \
        static __device__ __forceinline__ Real force(const Coeffs *c, const Real *table, Real r2, Real *energy) {      \
            return NAMED(md_pair_, P)(c, table, r2, energy);                                                           \
        }                                                                                                              \
        static __device__ __forceinline__ void sum(const MdLinks *links, const MdPairTable *pair, const MdView *s,     \
                                                   int i, double *f, double *tally) {                                  \
            NAMED(md_links_sum_, P)(links, pair, s, i, f, tally);                                                      \
        }                                                                                                              \
    };
DEFINE_FORMULA(Mixed, float, _f)
DEFINE_FORMULA(Double, double, _d)

constexpr int LINK_THREADS = 128;

template <typename Formula>
__global__ void __launch_bounds__(LINK_THREADS)
    link_forces(MD_CONSTANT MdForceJob job, MD_CONSTANT MdView s, MdLinks links, double *next_x, MdPartials partials) {
    md_await_previous();
    if (md_halted(s.signal, s.ticket))
        return;
    int i = blockIdx.x * LINK_THREADS + threadIdx.x;
    double sum[MD_TALLIES] = {}, f[3] = {}, tally[MD_TALLIES] = {};
    if (i < s.count) {
        Formula::sum(&links, &job.pair, &s, i, f, tally);
        if (job.steps)
            md_force_step(&job, &s, 0, i, f, next_x);
        else
            md_force_store(&job, &s, i, f, tally, sum);
    }
    if (job.totals)
        md_reduce(sum, {job.totals, MD_TALLIES}, partials, job.adds);
}

template <typename Formula>
MdStatus launch_links(MdGpu *gpu, const MdForceJob &job, int *steps) {
    MdBackend *b = &gpu->base;
    MdLaunch launch = {"computing pair forces", md_blocks(b->view.count, LINK_THREADS), LINK_THREADS};
    MdPartials partials = {};
    *steps = 1;
    if (job.part == MD_INTERIOR)
        return MD_OK;
    if (job.totals)
        MD_TRY(md_gpu_partials(gpu, launch.blocks, &partials));
    return md_gpu_launch(gpu, launch, link_forces<Formula>, job, b->view, gpu->links,
                         static_cast<double *>(b->spare[MD_X]), partials);
}

template <typename Formula, bool TYPED, MdTileMode MODE>
MdStatus launch_tiles(MdGpu *gpu, const MdForceJob &job, int *steps) {
    using Real = typename Formula::Real;
    MdBackend *b = &gpu->base;
    const MdView &s = b->view;
    MdTileJob<typename Formula::Coeffs> t = {job, {}, gpu->tiles};
    Real uniform[MD_MAX_COEFFS];
    for (int k = 0; k < MD_MAX_COEFFS; k++)
        uniform[k] = static_cast<Real>(job.pair.uniform[k]);
    memcpy(&t.uniform, uniform, sizeof t.uniform);
    t.x[0] = md_columns(s, s.field[MD_X]);
    t.x[1] = md_columns(s, b->spare[MD_X]);
    t.v = md_columns(s, s.field[MD_V]);
    t.f = md_columns(s, s.field[MD_F]);
    t.held = md_columns(s, s.field[MD_HELD]);
    t.scale = 1 / job.pair.length;
    t.force_unit = job.pair.energy / job.pair.length;
    t.lanes_log2 = gpu->layout.lanes_log2;
    t.inverse_mass = b->uniform_inverse_mass;

    auto kernel = md_tile_forces<Formula, TYPED, MODE>;
    MdLaunch launch = {
        "computing pair forces", md_tile_count(t.tiles), md_min(gpu->layout.threads, MD_TILE_THREADS<Formula, MODE>),
        t.tiles.slots * MdSlots<Real, TYPED>::BYTES + t.tiles.chunks * static_cast<int>(sizeof(MdChunk))};
    if (MODE == MD_TALLYING)
        MD_TRY(md_gpu_partials(gpu, launch.blocks, &t.partials));
    if (MODE == MD_RESIDENT && job.steps > 1 && gpu->cooperates) {
        int resident = 0;
        MD_TRY(md_gpu_reserve(gpu, &gpu->barrier, 1, &t.barrier));
        MD_TRY(md_gpu_resident(gpu, launch, reinterpret_cast<const void *>(kernel), &resident));
        launch.cooperative = launch.blocks <= resident;
    }
    *steps = t.job.steps = launch.cooperative ? job.steps : md_min(job.steps, 1);
    return md_gpu_launch(gpu, launch, kernel, t, s);
}

template <typename Formula, bool TYPED>
MdStatus launch_in_mode(MdGpu *gpu, const MdForceJob &job, int *steps) {
    if (job.totals)
        return launch_tiles<Formula, TYPED, MD_TALLYING>(gpu, job, steps);
    if (!gpu->layout.resident)
        return launch_tiles<Formula, TYPED, MD_STREAMING>(gpu, job, steps);
    return launch_tiles<Formula, TYPED, MD_RESIDENT>(gpu, job, steps);
}

template <typename Formula>
MdStatus launch(MdGpu *gpu, const MdForceJob &job, int *steps) {
    if (!gpu->layout.tiled)
        return launch_links<Formula>(gpu, job, steps);
    return (job.pair.coeffs ? launch_in_mode<Formula, true> : launch_in_mode<Formula, false>)(gpu, job, steps);
}

} // namespace OWN_NAMESPACE

// One launch, which takes the first *steps of the job's fused steps.
MdStatus NAMED(md_gpu_forces_, )(MdGpu *gpu, const MdForceJob &job, int *steps) {
    using namespace OWN_NAMESPACE;
    return gpu->base.precision == MD_MIXED ? launch<Mixed>(gpu, job, steps) : launch<Double>(gpu, job, steps);
}

// Hands a force job to its formula's kernels (formula.cu), as many steps at a time as they take.
#include "gpu.cuh"

using Launcher = MdStatus(MdGpu *gpu, const MdForceJob &job, int *steps);
#define DECLARE(name) Launcher md_gpu_forces_##name;
MD_EACH_PAIR(DECLARE)
#define ADDRESS(name) md_gpu_forces_##name,
static Launcher *const launchers[] = {MD_EACH_PAIR(ADDRESS)};

MdStatus md_gpu_forces(MdBackend *b, const MdForceJob *job) {
    MdForceJob rest = *job;
    uint64_t ticket = b->view.ticket;
    for (;;) {
        int steps = 0;
        MD_TRY(launchers[job->pair.formula](md_gpu(b), rest, &steps));
        if (!job->steps || job->part == MD_INTERIOR)
            break;
        if (steps % 2)
            md_backend_swap(b, MD_X);
        if (!(rest.steps -= steps))
            break;
        rest.checks >>= steps;
        b->view.ticket += static_cast<uint64_t>(steps) * MD_FUSED_TICKETS;
    }
    b->view.ticket = ticket;
    return MD_OK;
}

// Hands a force job to its formula's kernels (formula.cu), as many steps at a time as they take.
#include "persistent/persistent.cuh"

using Launcher = MdStatus(MdGpu *gpu, const MdForceJob &job, int *steps);
#define DECLARE(name) Launcher md_gpu_forces_##name;
MD_EACH_PAIR(DECLARE)
#define ADDRESS(name) md_gpu_forces_##name,
static Launcher *const launchers[] = {MD_EACH_PAIR(ADDRESS)};

MdStatus md_gpu_forces(MdBackend *b, const MdForceJob *job) {
    if (b->in_persistent)
        return md_persistent_add_forces(md_gpu(b), *job);
    int steps = 0;
    if (!job->steps || job->part == MD_INTERIOR)
        return launchers[job->pair.formula](md_gpu(b), *job, &steps);
    uint64_t ticket = b->view.ticket;
    for (MdForceJob rest = *job; rest.steps; rest.steps -= steps) {
        MD_TRY(launchers[job->pair.formula](md_gpu(b), rest, &steps));
        if (steps % 2)
            md_backend_swap(b, MD_X);
        rest.checks >>= 1; // a launch takes one step or all
        b->view.ticket += MD_FUSED_TICKETS;
    }
    b->view.ticket = ticket;
    return MD_OK;
}

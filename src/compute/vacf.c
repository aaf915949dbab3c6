// compute vacf: the mean of v(t) v(0) along each axis, and their sum.
#include "compute/origin.h"
#include "kernel/op/diffusion.h"

static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    MdFromOrigin from = {((MdOriginCompute *)source)->origin};
    MdWeightedSums sums = {source->vector, 4};
    MD_TRY(md_plan_atoms(sim, velocity_correlation, source->group, &from, MD_SUM(source->vector, 5)));
    return md_plan_scalar(sim, divide_by_weight, &sums);
}

static MdStatus create(MdSim *sim, MdCompute *compute, MD_UNUSED MdArgs *args) {
    MdOriginCompute *vacf = (MdOriginCompute *)compute;
    vacf->velocity = true;
    compute->source.update = update;
    compute->source.length = 4;
    MD_TRY(md_source_values(sim, &compute->source, 5, &compute->source.vector));
    return md_origin_create(sim, vacf);
}

MD_COMPUTE_STYLE(vacf) = {"vacf", sizeof(MdOriginCompute), create, md_origin_init};

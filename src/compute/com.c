// compute com: the centre of mass.
#include "compute/com.h"

#include "kernel/op/diffusion.h"

MdStatus md_com_plan(MdSim *sim, uint32_t group, double *values) {
    MdWeightedSums sums = {values, 3};
    MD_TRY(md_plan_atoms(sim, first_moment, group, &(MdCentre){NULL}, MD_SUM(values, MD_COM_VALUES)));
    return md_plan_scalar(sim, divide_by_weight, &sums);
}

static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    return md_com_plan(sim, source->group, source->vector);
}

static MdStatus create(MdSim *sim, MdCompute *compute, MD_UNUSED MdArgs *args) {
    compute->source.update = update;
    compute->source.length = 3;
    return md_source_values(sim, &compute->source, MD_COM_VALUES, &compute->source.vector);
}

MD_COMPUTE_STYLE(com) = {"com", sizeof(MdCompute), create};

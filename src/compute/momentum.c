// compute momentum: the linear momentum of a group.
#include "compute/compute.h"
#include "kernel/op/temperature.h"

static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    return md_plan_atoms(sim, drift_sums, source->group, &(MdDriftBias){MD_NO_BIAS}, MD_SUM(source->vector, 3));
}

static MdStatus create(MdSim *sim, MdCompute *compute, MD_UNUSED MdArgs *args) {
    MdSource *source = &compute->source;
    source->update = update;
    source->length = 3;
    source->vector_extensive = UINT64_MAX;
    return md_source_values(sim, source, 3, &source->vector);
}

MD_COMPUTE_STYLE(momentum) = {"momentum", sizeof(MdCompute), create};

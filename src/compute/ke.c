// compute ke: the kinetic energy of a group.
#include "compute/compute.h"
#include "kernel/op/temperature.h"

static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    MdKinetic kinetic = {sim->units->mvv2e, MD_NO_BIAS};
    return md_plan_atoms(sim, kinetic_energy, source->group, &kinetic, MD_SUM(source->scalar, 1));
}

static MdStatus create(MdSim *sim, MdCompute *compute, MD_UNUSED MdArgs *args) {
    compute->source.update = update;
    compute->source.scalar_extensive = true;
    return md_source_values(sim, &compute->source, 1, &compute->source.scalar);
}

MD_COMPUTE_STYLE(ke) = {"ke", sizeof(MdCompute), create};

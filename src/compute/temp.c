// compute temp: T = sum(m v^2) / (dof kB), with dof = dimension * atoms - extra/dof.
#include "compute/compute.h"
#include "kernel/op/thermo.h"

static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    MdCompute *compute = (MdCompute *)source;
    MD_TRY(md_plan_atoms(sim, kinetic, source->group, &(MdKinetic){sim->units->mvv2e}, MD_SUM(source->vector, 7)));
    MdTemperature temperature = {source->scalar, compute->dof, source->vector, compute->extra_dof,
                                 sim->units->boltzmann};
    source->fresh[MD_SCALAR] = source->fresh[MD_VECTOR] = md_plan_epoch(sim);
    return md_plan_scalar(sim, temperature, &temperature);
}

static MdStatus create(MdSim *sim, MdCompute *compute, MD_UNUSED MdArgs *args) {
    MdSource *source = &compute->source;
    source->update = update;
    source->length = 6;
    source->vector_extensive = ~0ULL;
    compute->extra_dof = sim->box.dimension;
    MD_TRY(md_source_values(sim, source, 1, &source->scalar));
    MD_TRY(md_source_values(sim, source, 1, &compute->dof));
    return md_source_values(sim, source, 7, &source->vector);
}

MD_COMPUTE_STYLE(temp) = {"temp", sizeof(MdCompute), create};

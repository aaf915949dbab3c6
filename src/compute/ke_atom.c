// compute ke/atom: each atom's kinetic energy.
#include "compute/compute.h"
#include "kernel/op/per_atom.h"

static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    MdAtomTerms terms = {source->field, source->group, .mvv2e = sim->units->mvv2e};
    return md_plan_atoms(sim, atom_kinetic_energy, MD_GROUP_ALL, &terms, MD_NO_SUM);
}

static MdStatus create(MdSim *sim, MdCompute *compute, MD_UNUSED MdArgs *args) {
    compute->source.update = update;
    return md_source_per_atom(sim, &compute->source, 1);
}

MD_COMPUTE_STYLE(ke_atom) = {"ke/atom", sizeof(MdCompute), create, .gives = MD_GIVES_ATOM_KINETIC_ENERGY};

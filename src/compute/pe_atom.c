// compute pe/atom: half the energy of each pair that an atom is in. As in LAMMPS, the fixes here add nothing.
#include "compute/compute.h"
#include "kernel/op/per_atom.h"

typedef struct {
    MdCompute compute;
    bool pair;
} Energy;

static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    MdAtomTerms terms = {source->field, source->group, .tallies = -1};
    if (((Energy *)source)->pair)
        MD_TRY(md_plan_tally_atoms(sim, &terms.tallies));
    return md_plan_atoms(sim, atom_potential_energy, MD_GROUP_ALL, &terms, MD_NO_SUM);
}

static MdStatus create(MdSim *sim, MdCompute *compute, MdArgs *args) {
    Energy *energy = (Energy *)compute;
    energy->pair = !md_args_more(args);
    for (int term = 0; md_args_more(args);) {
        MD_TRY(md_args_choice(args, "term", "pair fix bond angle dihedral improper kspace", &term));
        energy->pair |= term == 0;
    }
    compute->source.update = update;
    return md_source_per_atom(sim, &compute->source, 1);
}

MD_COMPUTE_STYLE(pe_atom) = {"pe/atom", sizeof(Energy), create};

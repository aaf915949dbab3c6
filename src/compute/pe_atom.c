// compute pe/atom: half the energy of each pair that an atom is in.
#include "base/names.h"
#include "compute/compute.h"
#include "kernel/op/per_atom.h"

typedef struct {
    MdCompute compute;
    bool pair, fixes;
} Energy;

static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    MdAtomTerms terms = {source->field, source->group, .tallies = -1};
    if (((Energy *)source)->pair)
        MD_TRY(md_plan_tally_atoms(sim, &terms.tallies));
    return md_plan_atoms(sim, atom_potential_energy, MD_GROUP_ALL, &terms, MD_NO_SUM);
}

// LAMMPS shares out the energy of these fixes among the atoms, and leaves out that of the others.
static MdStatus init(MdSim *sim, MdCompute *compute) {
    for (const MdSource *fix = sim->sources; fix && ((Energy *)compute)->fixes; fix = fix->next)
        if (fix->adds_energy && md_name_matches("wall/* spring/self", fix->style))
            return md_fail("compute pe/atom: the energy of fix %s is not supported for single atoms; add the keyword "
                           "pair to leave it out",
                           fix->style);
    return MD_OK;
}

static MdStatus create(MdSim *sim, MdCompute *compute, MdArgs *args) {
    enum { PAIR, FIX };
    Energy *energy = (Energy *)compute;
    energy->pair = energy->fixes = !md_args_more(args);
    for (int term = 0; md_args_more(args);) {
        MD_TRY(md_args_choice(args, "term", "pair fix bond angle dihedral improper kspace", &term));
        energy->pair |= term == PAIR;
        energy->fixes |= term == FIX;
    }
    compute->source.update = update;
    return md_source_per_atom(sim, &compute->source, 1);
}

MD_COMPUTE_STYLE(pe_atom) = {"pe/atom", sizeof(Energy), create, init};

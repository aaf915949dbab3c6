// compute pe/atom: half the energy of each pair and bond that an atom is in, and a third of each angle's. Of the fixes,
// only fix external adds anything.
#include "compute/compute.h"
#include "kernel/op/per_atom.h"

typedef struct {
    MdCompute compute;
    MdTerms terms;
} Energy;

static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    MdAtomTerms terms = {source->field, source->group, .tallies = -1};
    if (((Energy *)source)->terms.pair)
        MD_TRY(md_plan_tally_atoms(sim, &terms.tallies));
    MD_TRY(md_plan_atoms(sim, atom_potential_energy, MD_GROUP_ALL, &terms, MD_NO_SUM));
    for (const MdSource *fix = sim->sources; fix && ((Energy *)source)->terms.fixes; fix = fix->next) {
        MdAddColumns share = {source->field, fix->atom_energy, 0, 1, source->group, 1};
        if (fix->adds_energy && fix->atom_energy)
            MD_TRY(md_plan_map(sim, add_columns, MD_OWNED, 0, &share, MD_NO_SUM));
    }
    return md_terms_add_atoms(sim, &((Energy *)source)->terms, 0, 1, 1, source);
}

static MdStatus create(MdSim *sim, MdCompute *compute, MdArgs *args) {
    MD_TRY(md_terms_arg(args, false, &((Energy *)compute)->terms));
    compute->source.update = update;
    return md_source_per_atom(sim, &compute->source, 1);
}

MD_COMPUTE_STYLE(pe_atom) = {"pe/atom", sizeof(Energy), create, .gives = MD_GIVES_ATOM_POTENTIAL_ENERGY,
                             .needs_atom_tallies = true};

// The corrections of pair_modify tail.
#include "base/memory.h"
#include "pair/pair.h"

MdStatus md_pair_count_types(MdSim *sim) {
    MdPair *pair = sim->pair;
    free(pair->type_atoms);
    MD_TRY(MD_NEW(pair->type_atoms, sim->types));
    MD_TRY(md_host_atoms(sim));
    for (int i = 0; i < sim->atoms.host.count; i++)
        pair->type_atoms[md_types(&sim->atoms.host)[i] - 1]++;
    return md_comm_reduce(sim->comm, pair->type_atoms, sim->types, MD_COMM_SUM);
}

MdStatus md_pair_sum_tails(MdSim *sim) {
    const MdPair *pair = sim->pair;
    sim->forces.tail_energy = sim->forces.tail_virial = 0;
    for (const MdPairTerm *term = pair->term; term < pair->term + pair->terms; term++)
        for (int e = 0; term->tail && term->style->tail && e < sim->types * sim->types; e++) {
            int i = e / sim->types, j = e % sim->types;
            double integral[2] = {0, 0}, pairs = term->factor * pair->type_atoms[i] * pair->type_atoms[j];
            MdPairEntry entry;
            MD_TRY(md_pair_resolve(sim, term, i, j, &entry));
            if (entry.set)
                term->style->tail(entry.param, integral);
            sim->forces.tail_energy += 2 * M_PI * pairs * integral[0];
            sim->forces.tail_virial += 2 * M_PI / 3 * pairs * integral[1];
        }
    return MD_OK;
}

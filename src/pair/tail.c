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

MdStatus md_pair_tail(MdSim *sim, int i, int j, MdTail *tail) {
    *tail = (MdTail){0};
    for (const MdPairTerm *term = sim->pair->term; term < sim->pair->term + sim->pair->terms; term++) {
        double integral[2] = {0, 0};
        MdPairEntry entry;
        if (!term->tail || !term->style->tail)
            continue;
        MD_TRY(md_pair_resolve(sim, term, i, j, &entry));
        if (entry.set)
            term->style->tail(entry.param, integral);
        tail->energy += 2 * M_PI * term->factor * integral[0];
        tail->virial += 2 * M_PI / 3 * term->factor * integral[1];
    }
    return MD_OK;
}

bool md_pair_has_tails(const MdSim *sim) {
    bool any = false;
    for (int k = 0; sim->pair && k < sim->pair->terms; k++)
        any |= sim->pair->term[k].tail;
    return any;
}

MdStatus md_pair_sum_tails(MdSim *sim) {
    const double *atoms = sim->pair->type_atoms;
    int types = md_pair_has_tails(sim) ? sim->types : 0;
    sim->forces.tail_energy = sim->forces.tail_virial = 0;
    for (int i = 0; i < types; i++)
        for (int j = 0; j < types; j++) {
            MdTail tail;
            MD_TRY(md_pair_tail(sim, i, j, &tail));
            sim->forces.tail_energy += atoms[i] * atoms[j] * tail.energy;
            sim->forces.tail_virial += atoms[i] * atoms[j] * tail.virial;
        }
    return MD_OK;
}

#include "pair/weigh.h"

#include "pair/pair.h"

// A damped Coulomb sum, which has a self energy, keeps its pairs whole and takes their bare energy away instead.
static int weigh_term(const MdSim *sim, const MdPairTerm *term, MdWeightedSweep *sweeps) {
    bool charged = term->style->charged, damped = term->style->self_energy != NULL;
    sweeps[0] = (MdWeightedSweep){*term->sweep, .width = charged && term->sweep->is_mixed ? term->style->width : 0};
    sweeps[0].origin = (int)(term->sweep - sim->forces.sweep);
    sweeps[1] = sweeps[0];
    sweeps[0].weight[0] = 1;
    sweeps[1].sweep.input[0].scale = 0;
    for (int distance = 1; distance <= 3; distance++) {
        double plain = sim->topology.weight[0][distance - 1], coulomb = sim->topology.weight[1][distance - 1];
        sweeps[0].weight[distance] = damped ? 1 : charged ? coulomb : plain;
        sweeps[0].bare[distance] = damped ? coulomb - 1 : 0;
        sweeps[1].weight[distance] = plain - sweeps[0].weight[distance];
    }
    return 1 + charged;
}

int md_pair_weigh(const MdSim *sim, MdWeightedSweep *sweeps) {
    int count = 0;
    for (const MdPairTerm *term = sim->pair->term; term < sim->pair->term + sim->pair->terms; term++)
        if (term->sweep && !term->style->many_body)
            count += weigh_term(sim, term, sweeps + count);
    return count;
}

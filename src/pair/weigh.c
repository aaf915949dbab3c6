#include "pair/weigh.h"

#include "pair/pair.h"

static double weight_of(const MdSim *sim, const MdPairTerm *term, int kind, int distance) {
    return (term->has_special[kind] ? term->special : sim->topology.weight)[kind][distance - 1];
}

MdStatus md_pair_check_weights(const MdSim *sim) {
    for (int k = 0; sim->pair && k < sim->pair->terms; k++)
        for (int kind = 0; kind < 2; kind++)
            for (int distance = 1; distance <= 3; distance++) {
                double common = sim->topology.weight[kind][distance - 1];
                if ((common == 0 || common == 1) && weight_of(sim, &sim->pair->term[k], kind, distance) != common)
                    return md_fail("pair_modify special: the 1-%d weight of %s must be %g, as in special_bonds",
                                   distance + 1, sim->pair->term[k].style->name, common);
            }
    return MD_OK;
}

// A damped Coulomb sum, which has a self energy, keeps its pairs whole and takes their bare energy away instead.
static int weigh_term(const MdSim *sim, const MdPairTerm *term, MdWeightedSweep *sweeps) {
    bool charged = term->style->charged, damped = term->style->self_energy != NULL;
    sweeps[0] = (MdWeightedSweep){*term->sweep, .width = charged && term->sweep->is_mixed ? term->style->width : 0};
    sweeps[0].origin = (int)(term->sweep - sim->forces.sweep);
    sweeps[1] = sweeps[0];
    sweeps[0].weight[0] = 1;
    sweeps[1].sweep.input[0].scale = 0;
    for (int distance = 1; distance <= 3; distance++) {
        double plain = weight_of(sim, term, 0, distance), coulomb = weight_of(sim, term, 1, distance);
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

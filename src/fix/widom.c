// fix widom: the excess chemical potential, from the mean Boltzmann factor of an atom at random points.
#include "kernel/op/widom.h"
#include "domain/domain.h"
#include "fix/monte_carlo.h"

#include <limits.h>

enum { MU, BOLTZMANN, VOLUME, OUTPUTS };

typedef struct {
    MdMonteCarlo chain;
    int insertions;
} Widom;

// Each rank takes the points in its own part of the box, among its atoms and ghosts.
static MdStatus insert_at_once(MdSim *sim, Widom *self, double *sum) {
    MdMonteCarlo *chain = &self->chain;
    const MdDomain *domain = sim->domain;
    MdWidom job = {chain->trials.forces, chain->trials.space, chain->base.new_atom, (int)cbrt(self->insertions)};
    for (int d = 0; d < 3; d++) {
        const double *cut = md_domain_cuts(domain, d) + domain->at[d];
        job.lo[d] = domain->at[d] > 0 ? cut[0] : -INFINITY;
        job.hi[d] = domain->at[d] + 1 < domain->grid.ranks[d] ? cut[1] : INFINITY;
    }
    if (job.forces.eam)
        MD_TRY(md_monte_carlo_plan_densities(sim, chain));
    MD_TRY(md_plan_map(sim, widom, self->insertions, 0, &job, MD_SUM(chain->sum, 1)));
    return md_plan_read(sim, sum, chain->sum, sizeof *sum);
}

static MdStatus insert(MdSim *sim, MdFix *fix) {
    Widom *self = (Widom *)fix;
    MdMonteCarlo *chain = &self->chain;
    double *value = chain->base.state.value;
    MdTrialCounts outcome;
    if (!md_turnover_is_due(sim, &chain->base))
        return MD_OK;
    MD_TRY(md_monte_carlo_plan_rebuild(sim));
    MD_TRY(md_monte_carlo_prepare(sim, chain));
    MD_TRY(chain->is_local ? insert_at_once(sim, self, &outcome.boltzmann)
                           : md_monte_carlo_run(sim, chain, self->insertions, true, &outcome));
    value[BOLTZMANN] = outcome.boltzmann / fmax(self->insertions, 1);
    value[MU] = value[BOLTZMANN] > 0 ? -chain->kT * log(value[BOLTZMANN]) : 0;
    value[VOLUME] = chain->volume;
    return md_turnover_publish(sim, &chain->base);
}

static MdStatus init(MdSim *sim, MdFix *fix) {
    MdMonteCarlo *chain = (MdMonteCarlo *)fix;
    MD_TRY(md_monte_carlo_init(sim, fix));
    chain->base.state.value[VOLUME] = chain->volume;
    return md_turnover_publish(sim, &chain->base);
}

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    Widom *self = (Widom *)fix;
    MdMonteCarlo *chain = &self->chain;
    MD_TRY(md_monte_carlo_create(sim, chain, OUTPUTS));
    MD_TRY(md_args_int(args, "N", 1, INT_MAX, &chain->base.every));
    MD_TRY(md_args_int(args, "M", 0, INT_MAX, &self->insertions));
    MD_TRY(md_turnover_type_arg(sim, &chain->base, args));
    MD_TRY(md_monte_carlo_bath_args(sim, chain, args));
    while (md_args_more(args))
        MD_TRY(md_monte_carlo_keyword(sim, chain, args));
    chain->trials.move_below = 0;
    return MD_OK;
}

MD_FIX_STYLE(widom) = {"widom", sizeof(Widom), create, MD_TURNOVER_STYLE(init, insert)};

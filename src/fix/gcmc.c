// fix gcmc: moves, inserts and deletes atoms, to sample the grand canonical ensemble.
#include "fix/monte_carlo.h"

#include <limits.h>

typedef struct {
    MdMonteCarlo chain;
    int exchanges, moves;
    double mu;
    double pressure, fugacity_coefficient; // the pressure is NaN unless it is given
} Gcmc;

// The logarithm of the density that an ideal gas would have.
static double log_activity(const MdSim *sim, const Gcmc *self) {
    const MdUnits *units = sim->units;
    double kT = self->chain.kT, mass = self->chain.base.new_atom.mass;
    if (!isnan(self->pressure))
        return log(self->fugacity_coefficient * self->pressure / (kT * units->nktv2p));
    double wavelength = units->planck > 0 ? units->planck / sqrt(2 * M_PI * mass * units->mvv2e * kT) : 1;
    return self->mu / kT - 3 * log(wavelength);
}

static MdStatus exchange(MdSim *sim, MdFix *fix) {
    Gcmc *self = (Gcmc *)fix;
    MdMonteCarlo *chain = &self->chain;
    MdTrialCounts outcome;
    if (!md_turnover_is_due(sim, &chain->base))
        return MD_OK;
    MD_TRY(md_monte_carlo_prepare(sim, chain));
    chain->trials.log_activity = log_activity(sim, self) + log(chain->volume);
    MD_TRY(md_monte_carlo_run(sim, chain, (int64_t)self->exchanges + self->moves, false, &outcome));
    for (ptrdiff_t kind = MD_TRY_MOVE; kind <= MD_TRY_DELETE; kind++) {
        chain->base.state.value[2 * kind] += outcome.tried[kind];
        chain->base.state.value[2 * kind + 1] += outcome.accepted[kind];
    }
    MD_TRY(md_turnover_publish(sim, &chain->base));
    return outcome.accepted[MD_TRY_INSERT] > 0 ? md_turnover_introduce(sim) : MD_OK;
}

static MdStatus take_group(MdSim *sim, MdSite *atom, MdArgs *args, bool by_type) {
    int type = (int)atom->type;
    const char *name = NULL;
    uint32_t group = 0;
    if (by_type)
        MD_TRY(md_type_arg(sim, args, MD_ATOM_TYPES, &type));
    MD_TRY(md_args_word(args, "the group", &name));
    if (!(group = md_group_find(&sim->groups, name)))
        return md_fail("fix gcmc: there is no group '%s'", name);
    atom->mask = (uint32_t)atom->mask | (type == atom->type ? group : 0);
    return MD_OK;
}

// `move_share` stays as it is unless mcmoves gives it.
static MdStatus take_keyword(MdSim *sim, Gcmc *self, MdArgs *args, double *move_share) {
    MdMonteCarlo *chain = &self->chain;
    bool by_type = md_args_take(args, "grouptype");
    double value[3];
    if (by_type || md_args_take(args, "group"))
        return take_group(sim, &chain->base.new_atom, args, by_type);
    if (md_args_take(args, "mcmoves")) {
        MD_TRY(md_args_reals(args, "mcmoves", 3, value));
        if (value[0] < 0 || value[1] != 0 || value[2] != 0)
            return md_fail("fix gcmc: mcmoves can give a chance to the moves of atoms only");
        *move_share *= value[0] > 0;
        return MD_OK;
    }
    if (md_args_take(args, "tfac_insert")) {
        MD_TRY(md_args_nonnegative(args, "tfac_insert", value));
        chain->insertion_kT = chain->kT * value[0];
        return MD_OK;
    }
    if (md_args_take(args, "maxangle")) // of molecules
        return md_args_real(args, "maxangle", value);
    if (md_args_take(args, "pressure"))
        return md_args_nonnegative(args, "the pressure", &self->pressure);
    if (md_args_take(args, "fugacity_coeff"))
        return md_args_nonnegative(args, "fugacity_coeff", &self->fugacity_coefficient);
    if (md_args_take(args, "overlap_cutoff"))
        return md_args_nonnegative(args, "overlap_cutoff", &chain->overlap);
    if (md_args_take(args, "min"))
        return md_args_long(args, "min", -1, INT64_MAX, &chain->trials.least);
    if (md_args_take(args, "max"))
        return md_args_long(args, "max", 0, INT64_MAX, &chain->trials.most);
    return md_monte_carlo_keyword(sim, chain, args);
}

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    Gcmc *self = (Gcmc *)fix;
    MdMonteCarlo *chain = &self->chain;
    MdTrials *trials = &chain->trials;
    MD_TRY(md_monte_carlo_create(sim, chain, MD_TURNOVER_VALUES));
    MD_TRY(md_args_int(args, "N", 1, INT_MAX, &chain->base.every));
    MD_TRY(md_args_int(args, "X", 0, INT_MAX, &self->exchanges));
    MD_TRY(md_args_int(args, "M", 0, INT_MAX, &self->moves));
    MD_TRY(md_turnover_type_arg(sim, &chain->base, args));
    MD_TRY(md_monte_carlo_bath_args(sim, chain, args));
    MD_TRY(md_args_real(args, "mu", &self->mu));
    MD_TRY(md_args_nonnegative(args, "the displacement", &trials->displacement));
    self->pressure = NAN;
    self->fugacity_coefficient = 1;
    chain->insertion_kT = chain->kT;
    trials->move_below = self->moves / fmax((double)self->exchanges + self->moves, 1);
    while (md_args_more(args))
        MD_TRY(take_keyword(sim, self, args, &trials->move_below));
    trials->insert_below = (1 + trials->move_below) / 2;
    trials->group = fix->source.group;
    fix->changes_count = trials->move_below < 1;
    return MD_OK;
}

MD_FIX_STYLE(gcmc) = {"gcmc", sizeof(Gcmc), create, MD_TURNOVER_STYLE(md_monte_carlo_init, exchange)};

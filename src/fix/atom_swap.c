// fix atom/swap: two atoms trade their types or, in the semi-grand ensemble, one atom changes its type.
#include "base/memory.h"
#include "expr/region.h"
#include "fix/monte_carlo.h"

#include <limits.h>

typedef struct {
    MdMonteCarlo chain;
    int swaps;
} AtomSwap;

// The words of `types` and of `mu`.
typedef struct {
    MdSpecies species[MD_MAX_TYPES];
    int types, mus;
} Lists;

static MdStatus swap(MdSim *sim, MdFix *fix) {
    MdMonteCarlo *chain = (MdMonteCarlo *)fix;
    MdTrialCounts outcome;
    if (!md_turnover_is_due(sim, &chain->base))
        return MD_OK;
    sim->run.retyped = true;
    MD_TRY(md_monte_carlo_prepare(sim, chain));
    MD_TRY(md_monte_carlo_run(sim, chain, ((AtomSwap *)fix)->swaps, false, &outcome));
    chain->base.state.value[0] += outcome.tried[chain->trials.kind];
    chain->base.state.value[1] += outcome.accepted[chain->trials.kind];
    return md_turnover_publish(sim, &chain->base);
}

static bool number_follows(const MdArgs *args) {
    return md_parse_real(md_args_peek(args), &(double){0});
}

static MdStatus take_types(const MdSim *sim, MdArgs *args, Lists *lists) {
    for (int type = 0;; lists->species[lists->types++].type = type) {
        if (number_follows(args))
            MD_TRY(md_type_arg(sim, args, MD_ATOM_TYPES, &type));
        else if (!md_label_take(&sim->labels, args, MD_ATOM_TYPES, &type))
            return MD_OK;
        if (md_species_of(lists->species, lists->types, type) >= 0)
            return md_fail("fix atom/swap: type %d is listed twice", type);
    }
}

static MdStatus take_keyword(MdSim *sim, MdMonteCarlo *chain, MdArgs *args, Lists *lists) {
    bool semi_grand = false;
    if (md_args_take(args, "types"))
        return take_types(sim, args, lists);
    if (md_args_take(args, "mu")) {
        for (; number_follows(args) && lists->mus < MD_MAX_TYPES; lists->species[lists->mus++].mu /= chain->kT)
            MD_TRY(md_args_real(args, "mu", &lists->species[lists->mus].mu));
        return MD_OK;
    }
    if (md_args_take(args, "ke"))
        return md_args_bool(args, "ke", &chain->trials.keeps_kinetic_energy);
    if (md_args_take(args, "region"))
        return md_region_id_arg(sim, args, &chain->base.region);
    if (!md_args_take(args, "semi-grand"))
        return md_args_unknown(args);
    MD_TRY(md_args_bool(args, "semi-grand", &semi_grand));
    chain->trials.kind = semi_grand ? MD_TRY_RETYPE : MD_TRY_SWAP;
    return MD_OK;
}

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    MdMonteCarlo *chain = (MdMonteCarlo *)fix;
    MdTrials *trials = &chain->trials;
    Lists lists = {0};
    MD_TRY(md_monte_carlo_create(sim, chain, 2));
    MD_TRY(md_args_int(args, "N", 1, INT_MAX, &chain->base.every));
    MD_TRY(md_args_int(args, "X", 0, INT_MAX, &((AtomSwap *)fix)->swaps));
    MD_TRY(md_monte_carlo_bath_args(sim, chain, args));
    trials->kind = MD_TRY_SWAP;
    trials->group = fix->source.group;
    trials->keeps_kinetic_energy = true;
    while (md_args_more(args))
        MD_TRY(take_keyword(sim, chain, args, &lists));
    if (trials->kind == MD_TRY_SWAP && (lists.types != 2 || lists.mus))
        return md_fail("fix atom/swap: without 'semi-grand yes' it needs two types, and takes no mu");
    if (trials->kind == MD_TRY_RETYPE && (lists.types < 2 || lists.mus != lists.types))
        return md_fail("fix atom/swap: with 'semi-grand yes' it needs two types or more, and a mu for each");
    MD_TRY(md_buffer_upload(sim, &chain->species, lists.species, (size_t)lists.types * sizeof(MdSpecies)));
    trials->species = chain->species.data;
    trials->species_count = lists.types;
    return MD_OK;
}

MD_FIX_STYLE(atom_swap) = {"atom/swap", sizeof(AtomSwap), create, MD_TURNOVER_STYLE(md_monte_carlo_init, swap)};

// fix thermal/conductivity and fix viscosity: swap kinetic energy or momentum between two slabs.
#include "fix/fix.h"
#include "kernel/op/flux.h"

#include <limits.h>

enum { MOST_SWAPS = 10000 };

typedef struct {
    MdFix fix;
    int every, swaps;
    MdSwap swap;
} Swapper;

static MdStatus end_of_step(MdSim *sim, MdFix *fix) {
    const Swapper *self = (Swapper *)fix;
    const MdSwap *swap = &self->swap;
    MdSwapChoice *choice = swap->choice;
    if (sim->step % self->every != 0)
        return MD_OK;
    MD_TRY(md_plan_map(sim, swap_score, MD_OWNED, 0, swap, MD_NO_SUM));
    for (int k = 0; k < self->swaps; k++) {
        MD_TRY(md_plan_map(sim, swap_best, MD_OWNED, 0, swap, MD_MAXIMUM(choice->score, 2)));
        MD_TRY(md_plan_map(sim, swap_first, MD_OWNED, 0, swap, MD_MAXIMUM(choice->minus_id, 2)));
        MD_TRY(md_plan_map(sim, swap_fetch, MD_OWNED, 0, swap, MD_SUM((double *)choice->atom, 8)));
        MD_TRY(md_plan_map(sim, swap_collide, MD_OWNED, MD_WRITE_V, swap, MD_NO_SUM));
        MD_TRY(md_plan_scalar(sim, swap_tally, swap));
    }
    return MD_OK;
}

static MdStatus take_keyword(MdArgs *args, Swapper *self) {
    if (md_args_take(args, "swap"))
        return md_args_int(args, "swap", 1, MOST_SWAPS, &self->swaps);
    if (self->swap.component < 0 || !md_args_take(args, "vtarget"))
        return md_args_unknown(args);
    self->swap.target = INFINITY;
    return md_args_take(args, "INF") ? MD_OK : md_args_positive(args, "vtarget", &self->swap.target);
}

static MdStatus create(MdSim *sim, Swapper *self, MdArgs *args, bool momentum) {
    MdSource *source = &self->fix.source;
    MdSwap *swap = &self->swap;
    const char *axes = sim->box.dimension == 3 ? "x y z" : "x y";
    *swap = (MdSwap){source->group, .component = -1, .target = INFINITY, .mvv2e = sim->units->mvv2e};
    self->swaps = 1;
    MD_TRY(md_args_int(args, "N", 1, INT_MAX, &self->every));
    if (momentum)
        MD_TRY(md_args_choice(args, "the component", axes, &swap->component));
    MD_TRY(md_args_choice(args, "the axis", axes, &swap->axis));
    MD_TRY(md_args_int(args, "the number of slabs", 4, INT_MAX, &swap->slabs));
    if (swap->slabs % 2)
        return md_fail("%s: the number of slabs must be even", args->command);
    while (md_args_more(args))
        MD_TRY(take_keyword(args, self));

    double *choice = NULL;
    MD_TRY(md_source_values(sim, source, sizeof(MdSwapChoice) / sizeof(double), &choice));
    MD_TRY(md_source_values(sim, source, 1, &source->scalar));
    swap->exchanged = source->scalar;
    swap->choice = (MdSwapChoice *)choice;
    return md_source_field(sim, source, "scores", 2, MD_FIELD_SCRATCH, &swap->scores);
}

static MdStatus create_conductivity(MdSim *sim, MdFix *fix, MdArgs *args) {
    return create(sim, (Swapper *)fix, args, false);
}

static MdStatus create_viscosity(MdSim *sim, MdFix *fix, MdArgs *args) {
    return create(sim, (Swapper *)fix, args, true);
}

MD_FIX_STYLE(thermal_conductivity) = {"thermal/conductivity", sizeof(Swapper), create_conductivity,
                                      .hook = {[MD_END_OF_STEP] = end_of_step}, .swaps_velocities = true};
MD_FIX_STYLE(viscosity) = {"viscosity", sizeof(Swapper), create_viscosity, .hook = {[MD_END_OF_STEP] = end_of_step},
                           .swaps_velocities = true};

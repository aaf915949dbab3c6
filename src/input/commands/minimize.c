// minimize, min_style and min_modify.
#include "run/minimize/minimize.h"
#include "base/memory.h"
#include "base/names.h"
#include "input/command.h"

MD_COMMAND(minimize) {
    MdMinLimits limits;
    MD_TRY(md_sim_needs_box(sim, args->command));
    MD_TRY(md_args_nonnegative(args, "the energy tolerance", &limits.energy));
    MD_TRY(md_args_nonnegative(args, "the force tolerance", &limits.force));
    MD_TRY(md_args_long(args, "the number of iterations", 0, MD_LAST_STEP - sim->step, &limits.iterations));
    MD_TRY(md_args_long(args, "the number of evaluations", 0, INT64_MAX, &limits.evaluations));
    MD_TRY(md_args_end(args));
    return sim->skips_runs ? MD_OK : md_minimize(sim, &limits);
}

MD_COMMAND(min_style) {
    const char *word = NULL;
    MD_SCOPED char *stem = NULL;
    int style = 0;
    MD_TRY(md_args_word(args, "the style", &word));
    MD_TRY(md_text_set(&stem, "%.*s", (int)md_name_stem(word), word));
    MD_TRY(md_args_choice(&(MdArgs){args->command, &stem, 1}, "style", MD_MIN_STYLES, &style));
    return md_minimize_choose(sim, style);
}

static MdStatus take_factor(MdArgs *args, const char *what, bool grows, double *factor) {
    MD_TRY(md_args_positive(args, what, factor));
    if (grows ? *factor < 1 : *factor > 1)
        return md_fail("min_modify: %s must be at %s 1", what, grows ? "least" : "most");
    return MD_OK;
}

static MdStatus take_fire_keyword(MdArgs *args, MdMinSettings *settings) {
    if (md_args_take(args, "integrator"))
        return md_args_choice(args, "integrator", "eulerimplicit verlet leapfrog eulerexplicit",
                              (int *)&settings->integrator);
    if (md_args_take(args, "tmax"))
        return md_args_positive(args, "tmax", &settings->tmax);
    if (md_args_take(args, "tmin"))
        return md_args_nonnegative(args, "tmin", &settings->tmin);
    if (md_args_take(args, "dtgrow"))
        return take_factor(args, "dtgrow", true, &settings->dtgrow);
    if (md_args_take(args, "dtshrink"))
        return take_factor(args, "dtshrink", false, &settings->dtshrink);
    if (md_args_take(args, "alpha0"))
        return md_args_nonnegative(args, "alpha0", &settings->alpha0);
    if (md_args_take(args, "alphashrink"))
        return md_args_nonnegative(args, "alphashrink", &settings->alphashrink);
    if (md_args_take(args, "delaystep"))
        return md_args_int(args, "delaystep", 0, INT32_MAX, &settings->delaystep);
    if (md_args_take(args, "vdfmax"))
        return md_args_int(args, "vdfmax", 0, INT32_MAX - 1, &settings->vdfmax);
    if (md_args_take(args, "halfstepback"))
        return md_args_bool(args, "halfstepback", &settings->halfstepback);
    if (md_args_take(args, "initialdelay"))
        return md_args_bool(args, "initialdelay", &settings->initialdelay);
    if (md_args_take(args, "abcfire"))
        return md_args_bool(args, "abcfire", &settings->abcfire);
    return md_args_unknown(args);
}

MD_COMMAND(min_modify) {
    if (!sim->minimizer)
        MD_TRY(md_minimize_choose(sim, MD_MIN_CG));
    MdMinSettings *settings = sim->minimizer;
    do {
        if (md_args_take(args, "dmax"))
            MD_TRY(md_args_positive(args, "dmax", &settings->dmax));
        else if (md_args_take(args, "line"))
            MD_TRY(md_args_choice(args, "line", "backtrack quadratic forcezero", (int *)&settings->line));
        else if (md_args_take(args, "norm"))
            MD_TRY(md_args_choice(args, "norm", "two inf max", (int *)&settings->norm));
        else
            MD_TRY(take_fire_keyword(args, settings));
    } while (md_args_more(args));
    return MD_OK;
}

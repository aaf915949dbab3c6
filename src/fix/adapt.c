// fix adapt and adapt/fep: pair parameters that follow variables. The host derives the new coefficients and plans their
// upload, so the device stalls only for a variable that depends on the atoms.
#include "fix/fix.h"
#include "pair/parameter.h"

typedef struct {
    MdFix fix;
    int every;
    bool scale, reset, starting;
    bool after;       // it acts one step later, when an average has been written
    bool has_changed; // a parameter, in this run
    bool was_reset;   // on the host only, which a run with `pre no` must make up for
    MdParameter *changes;
    int count;
} Adapt;

static void destroy(MD_UNUSED MdSim *sim, MdSource *source) {
    Adapt *adapt = (Adapt *)source;
    md_parameters_free(adapt->changes, adapt->count);
}

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    Adapt *adapt = (Adapt *)fix;
    fix->source.destroy = destroy;
    MD_TRY(md_args_int(args, "the interval", 0, INT32_MAX, &adapt->every));
    while (md_args_more(args)) {
        bool scales_mass = false; // only with the diameter
        if (md_args_take(args, "pair")) {
            MD_TRY(md_parameters_arg(sim, args, &adapt->changes, &adapt->count));
        } else if (md_args_take(args, "scale")) {
            MD_TRY(md_args_bool(args, "scale", &adapt->scale));
        } else if (md_args_take(args, "reset")) {
            MD_TRY(md_args_bool(args, "reset", &adapt->reset));
        } else if (fix->style->variant && md_args_take(args, "after")) {
            MD_TRY(md_args_bool(args, "after", &adapt->after));
        } else if (md_args_take(args, "mass")) {
            MD_TRY(md_args_bool(args, "mass", &scales_mass));
        } else {
            return md_args_unknown(args);
        }
    }
    return adapt->count ? MD_OK : md_fail("%s: there is nothing to change", args->command);
}

static MdStatus init(MdSim *sim, MdFix *fix) {
    Adapt *adapt = (Adapt *)fix;
    adapt->starting = true;
    for (MdParameter *change = adapt->changes; change < adapt->changes + adapt->count; change++) {
        MD_TRY(md_parameter_find(sim, change));
        MD_TRY(md_pair_allow_changes(sim, change->term));
    }
    return MD_OK;
}

static MdStatus pre_force(MdSim *sim, MdFix *fix) {
    Adapt *adapt = (Adapt *)fix;
    int64_t step = sim->step - adapt->after;
    bool is_due = adapt->every && step % adapt->every == 0 && (step > 0 || !adapt->after || adapt->every == 1);
    is_due |= adapt->starting;
    if (!is_due && !adapt->was_reset)
        return MD_OK;
    adapt->starting = adapt->was_reset = false;
    adapt->has_changed |= is_due;
    md_plan_discard_forces(sim);
    for (int c = 0; c < adapt->count && is_due; c++) {
        double value = 0;
        MD_TRY(md_value_get(sim, &adapt->changes[c].value, &value));
        md_parameter_set(sim, &adapt->changes[c], adapt->scale ? value : 0, adapt->scale ? 0 : value);
    }
    return md_parameters_plan(sim, adapt->changes, adapt->count);
}

// The device keeps the coefficients of the last step, so that its energies can still be asked for.
static MdStatus post_run(MdSim *sim, MdFix *fix) {
    Adapt *adapt = (Adapt *)fix;
    for (int c = 0; c < adapt->count && adapt->reset && adapt->has_changed; c++)
        md_parameter_set(sim, &adapt->changes[c], 1, 0);
    adapt->was_reset |= adapt->reset && adapt->has_changed;
    adapt->has_changed = false;
    return MD_OK;
}

#define HOOKS .hook = {[MD_INIT] = init, [MD_PRE_FORCE] = pre_force, [MD_POST_RUN] = post_run}

MD_FIX_STYLE(adapt) = {"adapt", sizeof(Adapt), create, HOOKS};
MD_FIX_STYLE(adapt_fep) = {"adapt/fep", sizeof(Adapt), create, HOOKS, .variant = 1};

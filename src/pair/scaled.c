// The factors of hybrid/scaled. A factor multiplies its sweep's unit of energy, by which every loop multiplies its sums
// anyway. So a new one on each step costs the device nothing, and whatever else reads the sweep has it too. A term's
// own variables are brought up to date at the same moments.
#include "pair/pair.h"
#include "plan/plan.h"

// For the forces that are planned from now on.
static void scale_term(MdPairTerm *term, double factor) {
    term->factor = factor;
    term->base.is_off = factor == 0;
    if (term->sweep)
        term->sweep->energy = term->energy_unit * factor;
}

MdStatus md_pair_get_factors(MdSim *sim, double *factors) {
    const MdPair *pair = sim->pair;
    for (int k = 0; k < pair->terms; k++)
        factors[k] = 1;
    if (!pair->scaled)
        return MD_OK;
    MD_TRY(md_values_get(sim, pair->factor, pair->terms, factors));
    for (int k = 0; k < pair->terms; k++)
        if (!isfinite(factors[k]))
            return md_fail("pair_style hybrid/scaled: the factor %s is not finite", pair->factor[k].text);
    return MD_OK;
}

static MdStatus follow_variables(MdSim *sim) {
    double factors[MD_MAX_TERMS];
    MD_TRY(md_pair_get_factors(sim, factors));
    for (int k = 0; k < sim->pair->terms; k++) {
        MdPairTerm *term = &sim->pair->term[k];
        scale_term(term, factors[k]);
        if (term->sweep && term->follow_variables)
            MD_TRY(term->follow_variables(sim, term));
    }
    return md_pair_sum_tails(sim);
}

MdStatus md_pair_start_variables(MdSim *sim) {
    MdPair *pair = sim->pair;
    for (int k = 0; k < pair->terms; k++) {
        const MdValue *factor = &pair->factor[k];
        bool varies = factor->kind == MD_VALUE_VARIABLE;
        MD_TRY(md_value_check(sim, factor, MD_SCALAR, NULL));
        scale_term(&pair->term[k], pair->scaled && !varies ? factor->constant : 1);
        sim->forces.rule.inputs_change |= varies || pair->term[k].base.is_off;
        if (varies || pair->term[k].follow_variables)
            sim->forces.follow_variables = follow_variables;
    }
    return MD_OK;
}

MdStatus md_pair_tally_with(MdSim *sim, const double *factors, double *totals) {
    MdPair *pair = sim->pair;
    double own[MD_MAX_TERMS] = {0};
    for (int k = 0; k < pair->terms; k++) {
        own[k] = pair->term[k].factor;
        scale_term(&pair->term[k], factors[k]);
    }
    MdStatus status = md_plan_tally_apart(sim, totals);
    for (int k = 0; k < pair->terms; k++)
        scale_term(&pair->term[k], own[k]);
    return status;
}

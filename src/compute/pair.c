// compute pair: the energy of one pair style, without its tail correction and without its factor in hybrid/scaled.
#include "pair/pair.h"

#include "base/memory.h"
#include "base/names.h"
#include "compute/compute.h"
#include "kernel/op/values.h"

#include <string.h>

enum { BOTH, PLAIN, COULOMB };

typedef struct {
    MdCompute compute;
    char *style;
    int number, part;
    double *totals; // of md_plan_tally_apart
} PairEnergy;

// *term is NULL for a hybrid as a whole.
static MdStatus find_term(const MdSim *sim, const PairEnergy *self, MdPairTerm **term) {
    *term = NULL;
    if (sim->pair && sim->pair->hybrid && strcmp(sim->pair->name, self->style) == 0)
        return MD_OK;
    return md_pair_find_term(sim, "compute pair", self->style, self->number, term);
}

static MdStatus init(MdSim *sim, MdCompute *compute) {
    return find_term(sim, (PairEnergy *)compute, &(MdPairTerm *){NULL});
}

// Adds the wanted part of some totals, which may be NULL, to the scalar.
static MdStatus add(MdSim *sim, const PairEnergy *self, const double *totals, double factor) {
    MdCombine both = {self->compute.source.scalar, totals, 1, .keep = 1, .factor = factor};
    if (totals && self->part != COULOMB)
        MD_TRY(md_plan_scalar(sim, combine, &both));
    if (!totals || self->part == BOTH)
        return MD_OK;
    MdCombine coulomb = {both.into, totals + MD_TOTAL_COULOMB, 1, 1, self->part == COULOMB ? factor : -factor};
    return md_plan_scalar(sim, combine, &coulomb);
}

static MdStatus tally_alone(MdSim *sim, const PairEnergy *self, const MdPairTerm *term) {
    double factors[MD_MAX_TERMS] = {0};
    int mark = 0;
    factors[term - sim->pair->term] = 1;
    MD_TRY(md_plan_begin_with_forces(sim, &mark));
    MD_TRY(md_pair_tally_with(sim, factors, self->totals));
    md_plan_end_with_forces(sim, mark);
    return MD_OK;
}

static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    const PairEnergy *self = (PairEnergy *)source;
    MdPairTerm *term = NULL;
    const double *totals = self->totals, *weighted = md_bonded_totals(&sim->forces, MD_WEIGHTED);
    double factor = 1;
    MD_TRY(find_term(sim, self, &term));
    MD_TRY(md_pair_needs_run(sim, "compute pair"));
    MD_TRY(md_plan_scalar(sim, combine, (&(MdCombine){source->scalar, .count = 1})));
    if (term && !term->sweep)
        return MD_OK;
    if (!term || (sim->forces.terms == 1 && !term->base.is_off)) {
        MD_TRY(md_plan_tally(sim, &totals));
        factor = term ? 1 / term->factor : 1;
    } else {
        MD_TRY(tally_alone(sim, self, term));
        weighted = weighted ? self->totals + MD_TOTALS : NULL;
    }
    MD_TRY(add(sim, self, totals, factor));
    return add(sim, self, weighted, factor);
}

static void destroy(MD_UNUSED MdSim *sim, MdSource *source) {
    free(((PairEnergy *)source)->style);
}

static MdStatus create(MdSim *sim, MdCompute *compute, MdArgs *args) {
    PairEnergy *self = (PairEnergy *)compute;
    MdSource *source = &compute->source;
    const char *style = NULL;
    source->destroy = destroy;
    MD_TRY(md_args_word(args, "the pair style", &style));
    MD_TRY(md_text_set(&self->style, "%.*s", (int)md_name_stem(style), style));
    if (md_parse_integer(md_args_peek(args), &(int64_t){0}))
        MD_TRY(md_args_int(args, "the number of the sub-style", 1, MD_MAX_TERMS, &self->number));
    if (md_args_more(args))
        MD_TRY(md_args_choice(args, "energy", "epair evdwl ecoul", &self->part));
    MD_TRY(init(sim, compute));
    source->update = update;
    source->scalar_extensive = true;
    MD_TRY(md_source_values(sim, source, 1, &source->scalar));
    return md_source_values(sim, source, (size_t)2 * MD_TOTALS, &self->totals);
}

MD_COMPUTE_STYLE(pair) = {"pair", sizeof(PairEnergy), create, init};

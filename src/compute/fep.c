// compute fep: how the pair energy would change with other parameters or charges. It makes the change on the device,
// tallies the terms that it reaches, takes it back and tallies them again, all without the host.
#include "kernel/op/fep.h"

#include "base/memory.h"
#include "compute/compute.h"
#include "kernel/op/fields.h"
#include "kernel/op/values.h"
#include "pair/parameter.h"
#include "system/atom_style.h"

typedef struct {
    MdChargeChange job;
    MdValue value;
} ChargeChange;

typedef struct {
    MdCompute compute;
    double temperature;
    bool tail, volume;
    MdParameter *parameters;
    ChargeChange *charges;
    int parameter_count, charge_count;
    MdFieldPair save; // from the charges to a field of its own
    double *totals;   // of md_plan_tally_apart
} Fep;

static MdStatus check(MdSim *sim, const Fep *fep) {
    if (!sim->pair)
        return md_fail("compute fep needs a pair style");
    if (fep->tail && !md_pair_has_tails(sim))
        return md_fail("compute fep: 'tail yes' needs 'pair_modify tail yes'");
    for (int k = 0; k < fep->parameter_count; k++)
        MD_TRY(md_parameter_find(sim, &fep->parameters[k]));
    for (int k = 0; k < fep->charge_count; k++)
        MD_TRY(md_value_check(sim, &fep->charges[k].value, MD_SCALAR, NULL));
    return MD_OK;
}

static MdStatus init(MdSim *sim, MdCompute *compute) {
    const Fep *fep = (Fep *)compute;
    MD_TRY(check(sim, fep));
    for (int k = 0; k < fep->parameter_count; k++)
        MD_TRY(md_pair_allow_changes(sim, fep->parameters[k].term));
    return MD_OK;
}

// Adds the energy of the terms that change, and the tail correction, with this sign.
static MdStatus add_energy(MdSim *sim, const Fep *fep, double sign, MdPerturbation *result) {
    double factors[MD_MAX_TERMS] = {0};
    for (int k = 0; k < sim->pair->terms; k++) {
        const MdPairTerm *term = &sim->pair->term[k];
        bool changes = fep->charge_count && term->style->charged;
        for (int n = 0; n < fep->parameter_count; n++)
            changes |= fep->parameters[n].term == term;
        factors[k] = changes ? term->factor : 0;
    }
    MD_TRY(md_parameters_plan(sim, fep->parameters, fep->parameter_count));
    if (fep->charge_count)
        MD_TRY(md_plan_share(sim, MD_FIELD_LIST(fep->save.from)));
    MD_TRY(md_pair_tally_with(sim, factors, fep->totals));
    result->tail += fep->tail ? sign * sim->forces.tail_energy : 0;
    MdCombine add = {result->vector, fep->totals, 1, .keep = sign < 0, .factor = sign};
    MD_TRY(md_plan_scalar(sim, combine, &add));
    add = (MdCombine){result->vector, fep->totals + MD_TOTALS, 1, .keep = 1, .factor = sign};
    return md_bonded_totals(&sim->forces, MD_WEIGHTED) ? md_plan_scalar(sim, combine, &add) : MD_OK;
}

static MdStatus add_perturbed(MdSim *sim, const Fep *fep, const double *changes, MdPerturbation *result) {
    for (int k = 0; k < fep->parameter_count; k++)
        md_parameter_set(sim, &fep->parameters[k], 1, changes[k]);
    for (int k = 0; k < fep->charge_count; k++)
        MD_TRY(md_plan_map(sim, change_charges, MD_OWNED, 0, &fep->charges[k].job, MD_NO_SUM));
    return add_energy(sim, fep, 1, result);
}

static MdStatus get_changes(MdSim *sim, const Fep *fep, double *changes) {
    for (int k = 0; k < fep->parameter_count; k++) {
        const MdSweep *sweep = fep->parameters[k].term->sweep;
        if (sweep && sweep->is_uniform)
            return md_fail("compute fep: no run has been set up since its definition: use 'run 0' first");
        MD_TRY(md_value_get(sim, &fep->parameters[k].value, &changes[k]));
    }
    for (int k = 0; k < fep->charge_count; k++)
        MD_TRY(md_value_get(sim, &fep->charges[k].value, &fep->charges[k].job.change));
    return MD_OK;
}

static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    const Fep *fep = (Fep *)source;
    MdPerturbation result = {source->vector, 0, sim->units->boltzmann * fep->temperature, fep->volume};
    MD_SCOPED double *changes = NULL;
    MD_TRY(md_pair_needs_run(sim, "compute fep"));
    if (!md_plan_has_cells(sim))
        return md_fail("compute fep: energies are not known for the system as it is now: use 'run 0' first");
    MD_TRY(check(sim, fep));
    MD_TRY(MD_NEW(changes, fep->parameter_count));
    MD_TRY(get_changes(sim, fep, changes));
    MD_TRY(md_plan_share(sim, MD_FIELD_LIST(MD_X))); // since the forces, a fix may have moved the atoms
    if (fep->charge_count)
        MD_TRY(md_plan_map(sim, copy_field, MD_OWNED, 0, &fep->save, MD_NO_SUM));
    MdStatus status = add_perturbed(sim, fep, changes, &result);
    for (int k = 0; k < fep->parameter_count; k++)
        md_parameter_set(sim, &fep->parameters[k], 1, 0);
    if (fep->charge_count)
        MD_TRY(md_plan_map(sim, copy_field, MD_OWNED, 0, (&(MdFieldPair){fep->save.from, fep->save.to}), MD_NO_SUM));
    MD_TRY(status);
    MD_TRY(add_energy(sim, fep, -1, &result));
    return md_plan_scalar(sim, perturbation, &result);
}

static void destroy(MD_UNUSED MdSim *sim, MdSource *source) {
    Fep *fep = (Fep *)source;
    md_parameters_free(fep->parameters, fep->parameter_count);
    free(fep->charges);
}

static MdStatus take_charges(MdSim *sim, Fep *fep, MdArgs *args) {
    MdSource *source = &fep->compute.source;
    const char *variable = NULL;
    MD_TRY(md_args_choice(args, "atom parameter", "charge", &(int){0}));
    MD_TRY(md_atom_style_field(sim, "q", args->command, &fep->save.from));
    if (!fep->charge_count)
        MD_TRY(md_source_field(sim, source, "charges", 1, MD_FIELD_SCRATCH, &fep->save.to));
    MD_TRY(MD_RESIZE(fep->charges, fep->charge_count + 1));
    ChargeChange *change = &fep->charges[fep->charge_count++];
    change->job = (MdChargeChange){fep->save.from, .group = source->group};
    MD_TRY(md_types_arg(sim, args, MD_ATOM_TYPES, &change->job.first_type, &change->job.last_type));
    MD_TRY(md_args_word(args, "the variable", &variable));
    return md_value_parse(variable, MD_VALUE_VARIABLE, args->command, &change->value);
}

static MdStatus take_keyword(MdSim *sim, Fep *fep, MdArgs *args) {
    if (md_args_take(args, "pair"))
        return md_parameters_arg(sim, args, &fep->parameters, &fep->parameter_count);
    if (md_args_take(args, "atom"))
        return take_charges(sim, fep, args);
    if (md_args_take(args, "tail"))
        return md_args_bool(args, "tail", &fep->tail);
    return md_args_take(args, "volume") ? md_args_bool(args, "volume", &fep->volume) : md_args_unknown(args);
}

static MdStatus create(MdSim *sim, MdCompute *compute, MdArgs *args) {
    Fep *fep = (Fep *)compute;
    MdSource *source = &compute->source;
    source->destroy = destroy;
    MD_TRY(md_sim_needs_box(sim, args->command));
    MD_TRY(md_args_positive(args, "the temperature", &fep->temperature));
    while (md_args_more(args))
        MD_TRY(take_keyword(sim, fep, args));
    if (!fep->parameter_count && !fep->charge_count)
        return md_fail("%s: there is nothing to change", args->command);
    source->update = update;
    source->length = 3;
    MD_TRY(md_source_values(sim, source, 3, &source->vector));
    return md_source_values(sim, source, (size_t)2 * MD_TOTALS, &fep->totals);
}

MD_COMPUTE_STYLE(fep) = {"fep", sizeof(Fep), create, init};

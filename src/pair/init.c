// From the terms of a potential to the tables of the device.
#include "base/memory.h"
#include "comm/comm.h"
#include "kernel/op/coeffs.h"
#include "pair/pair.h"
#include "pair/send.h"
#include "plan/plan.h"
#include "system/atom_style.h"
#include "system/capacity.h"

#include <string.h>

// Allocates *all, laid out as MdSweep.coeffs.
static MdStatus resolve_all(const MdSim *sim, const MdPairTerm *term, MdPairEntry **all) {
    MD_TRY(MD_NEW(*all, sim->types * sim->types));
    for (int e = 0; e < sim->types * sim->types; e++)
        MD_TRY(md_pair_resolve(sim, term, e / sim->types, e % sim->types, *all + e));
    return MD_OK;
}

static void choose_units(const MdPairStyle *style, const MdPairEntry *all, int count, MdSweep *sweep) {
    double length = 0, energy = 0;
    for (int e = 0; e < count; e++)
        length = fmax(length, md_pair_cutoff(style, &all[e]) / 2);
    sweep->length = md_power_of_two_below(length);
    for (int e = 0; e < count; e++)
        for (int k = 0; k < md_pair_params(style) && all[e].set; k++)
            if (style->param[k].energy == 1)
                energy = fmax(energy, fabs(all[e].param[k]) / pow(sweep->length, style->param[k].length));
    sweep->energy = md_power_of_two_below(energy);
}

// Allocates *coeffs.
static MdStatus derive_all(const MdSim *sim, const MdPairTerm *term, const MdPairEntry *all, double **coeffs) {
    int width = term->style->width;
    MD_TRY(MD_NEW(*coeffs, sim->types * sim->types * width));
    for (int e = 0; e < sim->types * sim->types; e++) {
        MdPairCoeffs derived = md_pair_derive(term, &all[e], term->sweep->length, term->energy_unit);
        memcpy(*coeffs + e * width, derived.value, (size_t)width * sizeof(double));
    }
    return MD_OK;
}

static MdStatus send_bins(MdSim *sim, MdPairTerm *term) {
    MdSweep *sweep = term->sweep;
    double unit[2] = {term->energy_unit / sweep->length / sweep->length, term->energy_unit};
    bool overflows = false;
    MD_TRY(md_pair_send_cubics(sim, term, sweep->is_mixed && term->refitted ? term->refitted : term->bins,
                               term->bin_count, unit, &overflows));
    if (!overflows && term->style->reads_file)
        sweep->not_finite = "it has come closer to another atom than the inner cutoff of their pair table";
    return MD_OK;
}

static MdStatus send_coeffs(MdSim *sim, MdPairTerm *term, const MdPairEntry *all, bool by_type) {
    MD_SCOPED double *coeffs = NULL;
    MD_TRY(derive_all(sim, term, all, &coeffs));
    return md_pair_send_coeffs(sim, term, coeffs, term->style->width, by_type);
}

// In a hybrid, LAMMPS gives a self energy only to the types that the term acts on, but a sweep gives it to all.
static MdStatus check_self_energy(MdSim *sim, const MdPairTerm *term, const MdPairEntry *all, int field) {
    const MdView *host = &sim->atoms.host;
    for (int type = 1; type <= sim->types; type++) {
        bool acts = false;
        int64_t charged = 0;
        for (int other = 0; other < sim->types; other++)
            acts |= all[(type - 1) * sim->types + other].set;
        if (acts)
            continue;
        MD_TRY(md_host_atoms(sim));
        for (int i = 0; i < host->count; i++)
            charged += md_types(host)[i] == type && md_reals(host, field, 0)[i] != 0;
        MD_TRY(md_comm_reduce_long(sim->comm, &charged, 1, MD_COMM_SUM));
        if (charged)
            return md_fail("pair_style %s: %s must act on all types that have charges, but has no pair with type %d",
                           sim->pair->name, term->style->name, type);
    }
    return MD_OK;
}

// `used` is any of the pairs of types that the term acts on.
static MdStatus add_charges(MdSim *sim, MdPairTerm *term, const MdPairEntry *all, const MdPairEntry *used) {
    MdSweep *sweep = term->sweep;
    int field = md_field_find(sim, "q");
    if (field < 0)
        return md_fail("pair_style %s needs charges, but atom_style %s has none. Use atom_style charge or full",
                       term->style->name, md_atom_style_name(sim));
    if (term->style->self_energy) {
        MdPairCoeffs coeffs = md_pair_derive(term, used, sweep->length, sweep->energy);
        sweep->self_energy = term->style->self_energy(&coeffs);
        MD_TRY(check_self_energy(sim, term, all, field));
    }
    return md_forces_add_input(&sim->forces, sweep, field, 0, sqrt(md_sim_coulomb(sim) / sweep->energy / sweep->length),
                               true);
}

static MdStatus plan_term(MdSim *sim, const MdForceTerm *term) {
    return md_plan_sweep(sim, ((const MdPairTerm *)term)->sweep);
}

static MdStatus add_many_body(MdSim *sim, MdPairTerm *term, const MdPairEntry *all) {
    MD_SCOPED bool *acts = NULL;
    MD_TRY(MD_NEW(acts, sim->types * sim->types));
    for (int e = 0; e < sim->types * sim->types; e++)
        acts[e] = all[e].set;
    MD_TRY(md_forces_add_term(&sim->forces, &term->base));
    MD_TRY(term->style->many_body->start(sim, term, acts));
    term->energy_unit = term->sweep->energy;
    return MD_OK;
}

static double cutoff_of(const MdSim *sim, const MdPairTerm *term, const MdPairEntry *all, int e) {
    const MdManyBody *many_body = term->style->many_body;
    return many_body && all[e].set ? many_body->cutoff(term, e / sim->types, e % sim->types)
                                   : md_pair_cutoff(term->style, &all[e]);
}

// Raises the cutoff of each pair of types to this term's.
static MdStatus add_term(MdSim *sim, MdPairTerm *term, double *cutoffs) {
    const MdPairStyle *style = term->style;
    int count = sim->types * sim->types;
    if (term->tail && (term->shift || sim->box.dimension == 2))
        return md_fail("pair_modify tail is not possible %s", term->shift ? "together with shift" : "in 2d");
    if (style->survey)
        MD_TRY(style->survey(sim, term));
    MD_SCOPED MdPairEntry *all = NULL;
    MD_TRY(resolve_all(sim, term, &all));
    const MdPairEntry *used = NULL;
    for (int e = 0; e < count; e++) {
        cutoffs[e] = fmax(cutoffs[e], cutoff_of(sim, term, all, e));
        used = all[e].set ? &all[e] : used;
    }
    if (!used)
        return md_fail("pair_style %s: no pair_coeff uses the sub-style %s", sim->pair->name, style->name);
    if (term->tail)
        MD_TRY(md_pair_count_types(sim));
    term->sweep = NULL;
    term->energy_unit = 1;
    if (style->many_body && !term->idle)
        return add_many_body(sim, term, all);
    if (!style->derive || term->idle)
        return MD_OK;
    term->base.plan = plan_term;
    MD_TRY(md_forces_add_term(&sim->forces, &term->base));
    MD_TRY(md_forces_add_sweep(&sim->forces, &term->sweep));
    *term->sweep = md_pair_new_sweep(sim, style->formula);
    choose_units(style, all, count, term->sweep);
    term->energy_unit = term->sweep->energy;
    if (style->charged)
        MD_TRY(add_charges(sim, term, all, used));
    if (style->connect)
        MD_TRY(style->connect(sim, term));
    if (term->bins)
        MD_TRY(send_bins(sim, term));
    return send_coeffs(sim, term, all, false);
}

// Marks the pairs of types that are not listed, and drops the table if it says nothing.
static MdStatus finish_cutoffs(MdSim *sim, MdForceField *forces) {
    int count = sim->types * sim->types;
    double *cutoffs = forces->cutoffs, shortest = INFINITY;
    for (int e = 0; e < count; e++) {
        forces->cutoff = fmax(forces->cutoff, cutoffs[e]);
        cutoffs[e] = cutoffs[e] > 0 ? cutoffs[e] : MD_TYPES_INERT;
    }
    for (int k = 0; k < sim->neighbor.type_exclusions; k++) {
        int i = sim->neighbor.excluded_types[k][0] - 1, j = sim->neighbor.excluded_types[k][1] - 1;
        if (md_max(i, j) >= sim->types)
            return md_fail("neigh_modify exclude: type %d is outside 1 to %d", md_max(i, j) + 1, sim->types);
        cutoffs[i * sim->types + j] = cutoffs[j * sim->types + i] = MD_TYPES_EXCLUDED;
    }
    for (int e = 0; e < count; e++)
        shortest = fmin(shortest, cutoffs[e]);
    if (shortest == forces->cutoff) {
        free(cutoffs);
        forces->cutoffs = NULL;
    }
    return shortest > 0 && !sim->dry ? md_capacity_check_lists(sim, shortest + sim->neighbor.skin) : MD_OK;
}

MdStatus md_pair_init(MdSim *sim) {
    MdPair *pair = sim->pair;
    MdForceField *forces = &sim->forces;
    md_forces_clear(forces);
    forces->rule.types = sim->types;
    for (int k = 0; k < forces->rule.exclusions; k++)
        if (forces->rule.excluded[k][2] != MD_ANY_MOLECULES) {
            MD_TRY(md_atom_style_field(sim, "molecule", "neigh_modify exclude", &forces->rule.molecules));
            MD_TRY(md_forces_fetch(forces, forces->rule.molecules));
        }
    if (pair) {
        MD_TRY(MD_NEW(forces->cutoffs, sim->types * sim->types));
        for (int k = 0; k < pair->terms; k++)
            MD_TRY(add_term(sim, &pair->term[k], forces->cutoffs));
        MD_TRY(finish_cutoffs(sim, forces));
        MD_TRY(md_pair_start_variables(sim));
        MD_TRY(md_pair_sum_tails(sim));
    }
    return md_forces_set_skin(sim, sim->neighbor.skin);
}

MdStatus md_pair_allow_changes(MdSim *sim, MdPairTerm *term) {
    MD_SCOPED MdPairEntry *all = NULL;
    MD_TRY(resolve_all(sim, term, &all));
    return term->sweep ? send_coeffs(sim, term, all, true) : MD_OK;
}

MdStatus md_pair_send_again(MdSim *sim, MdPairTerm *term) {
    MD_SCOPED MdPairEntry *all = NULL;
    MD_TRY(resolve_all(sim, term, &all));
    MD_TRY(send_bins(sim, term));
    return send_coeffs(sim, term, all, false);
}

MdStatus md_pair_plan_change(MdSim *sim, const MdPairTerm *term) {
    MD_TRY(md_pair_sum_tails(sim));
    if (!term->sweep)
        return MD_OK;
    MD_SCOPED MdPairEntry *all = NULL;
    MD_SCOPED double *coeffs = NULL;
    MD_TRY(resolve_all(sim, term, &all));
    MD_TRY(derive_all(sim, term, all, &coeffs));
    MdSetCoeffs set = {term->device_coeffs.data, .width = term->style->width,
                       .narrow = sim->backend->precision == MD_MIXED, .keeps_cutoffs = !sim->pair->hybrid};
    for (int total = sim->types * sim->types * set.width; set.first < total; set.first += MD_COUNT(set.value)) {
        int count = md_min(MD_COUNT(set.value), total - set.first);
        memcpy(set.value, coeffs + set.first, (size_t)count * sizeof(double));
        MD_TRY(md_plan_map(sim, set_coeffs, count, 0, &set, MD_NO_SUM));
    }
    return MD_OK;
}

// From the parameters of a script to the tables of the device.
#include "base/memory.h"
#include "comm/comm.h"
#include "pair/pair.h"
#include "plan/plan.h"

#include <string.h>

static double mix_distance(MdMixRule rule, double a, double b) {
    if (rule == MD_SIXTHPOWER)
        return pow(0.5 * (pow(a, 6) + pow(b, 6)), 1.0 / 6);
    return rule == MD_ARITHMETIC ? 0.5 * (a + b) : sqrt(a * b);
}

// a and b each point to an energy and the distance after it.
static double mix_energy(MdMixRule rule, const double *a, const double *b) {
    if (rule == MD_SIXTHPOWER)
        return 2 * sqrt(a[0] * b[0]) * pow(a[1], 3) * pow(b[1], 3) / (pow(a[1], 6) + pow(b[1], 6));
    return sqrt(a[0] * b[0]);
}

MdStatus md_pair_resolve(const MdSim *sim, int i, int j, MdPairEntry *entry) {
    const MdPair *pair = sim->pair;
    const MdPairEntry *a = &pair->entries[i * sim->types + i], *b = &pair->entries[j * sim->types + j];
    *entry = pair->entries[i * sim->types + j];
    for (int k = 0; k < pair->style->params && !entry->set; k++) {
        MdMixAs mix = pair->style->param[k].mix;
        if (!a->set || !b->set || mix == MD_MIX_NEVER)
            return md_fail("There is no pair_coeff for types %d and %d", i + 1, j + 1);
        entry->param[k] = mix == MD_MIX_ENERGY ? mix_energy(pair->mix, a->param + k, b->param + k)
                                               : mix_distance(pair->mix, a->param[k], b->param[k]);
    }
    return MD_OK;
}

static double power_of_two_below(double value) {
    return value > 0 ? ldexp(1, ilogb(value)) : 1;
}

static void choose_units(const MdPairStyle *style, const MdPairEntry *all, int count, MdPairTable *table) {
    double length = 0, energy = 0;
    for (int e = 0; e < count; e++)
        length = fmax(length, all[e].param[style->params - 1] / 2);
    table->length = power_of_two_below(length);
    for (int e = 0; e < count; e++)
        for (int k = 0; k < style->params; k++)
            if (style->param[k].energy == 1)
                energy = fmax(energy, fabs(all[e].param[k]) / pow(table->length, style->param[k].length));
    table->energy = power_of_two_below(energy);
}

static MdStatus make_table(MdSim *sim, const MdPairEntry *all, MdPairTable *table) {
    MdPair *pair = sim->pair;
    const MdPairStyle *style = pair->style;
    size_t count = (size_t)sim->types * (size_t)sim->types, width = style->coeff_bytes / sizeof(double);
    *table = (MdPairTable){.formula = style->formula, .types = sim->types};
    choose_units(style, all, (int)count, table);
    MD_SCOPED double *coeffs = NULL;
    MD_TRY(MD_NEW(coeffs, count * width));
    bool uniform = true;
    for (size_t e = 0; e < count; e++) {
        double reduced[MD_MAX_PAIR_PARAMS];
        _Alignas(32) double derived[MD_MAX_COEFFS] = {0};
        for (int k = 0; k < style->params; k++)
            reduced[k] = all[e].param[k] / pow(table->length, style->param[k].length) /
                         pow(table->energy, style->param[k].energy);
        style->derive(reduced, pair->shift, derived);
        memcpy(coeffs + e * width, derived, style->coeff_bytes);
        uniform &= memcmp(coeffs, derived, style->coeff_bytes) == 0;
    }
    memcpy(table->uniform, coeffs, style->coeff_bytes);
    if (uniform)
        return MD_OK;
    MD_SCOPED float *narrow = NULL;
    MD_TRY(MD_NEW(narrow, count * width));
    for (size_t k = 0; k < count * width; k++)
        narrow[k] = (float)coeffs[k];
    if (sim->backend->precision == MD_MIXED)
        MD_TRY(md_buffer_upload(sim, &pair->coeffs, narrow, count * width * sizeof *narrow));
    else
        MD_TRY(md_buffer_upload(sim, &pair->coeffs, coeffs, count * width * sizeof *coeffs));
    table->coeffs = pair->coeffs.data;
    return MD_OK;
}

static MdStatus make_rule(MdSim *sim, const MdPairEntry *all, MdListRule *rule) {
    int count = sim->types * sim->types;
    MD_SCOPED double *radius2 = NULL;
    MD_TRY(MD_NEW(radius2, count));
    bool uniform = true;
    for (int e = 0; e < count; e++) {
        double cutoff = all[e].param[sim->pair->style->params - 1], radius = cutoff + sim->neighbor.skin;
        radius2[e] = cutoff > 0 ? radius * radius : -1;
        rule->radius = fmax(rule->radius, radius);
        uniform &= cutoff > 0 && radius2[e] == radius2[0];
    }
    if (!uniform) {
        MD_TRY(md_buffer_upload(sim, &sim->pair->radius2, radius2, (size_t)count * sizeof *radius2));
        rule->radius2 = sim->pair->radius2.data;
    }
    return MD_OK;
}

static MdStatus add_tail(MdSim *sim, const MdPairEntry *all) {
    MD_SCOPED double *atoms = NULL;
    MD_TRY(MD_NEW(atoms, sim->types));
    MD_TRY(md_host_atoms(sim));
    for (int i = 0; i < sim->atoms.host.count; i++)
        atoms[md_types(&sim->atoms.host)[i] - 1]++;
    MD_TRY(md_comm_reduce(atoms, sim->types, MD_COMM_SUM));
    for (int e = 0; e < sim->types * sim->types; e++) {
        double energy = 0, virial = 0, pairs = atoms[e / sim->types] * atoms[e % sim->types];
        sim->pair->style->tail(all[e].param, &energy, &virial);
        sim->forces.tail_energy += 2 * M_PI * pairs * energy;
        sim->forces.tail_virial += 2 * M_PI / 3 * pairs * virial;
    }
    return MD_OK;
}

MdStatus md_pair_init(MdSim *sim) {
    const MdPair *pair = sim->pair;
    MdForceField *forces = &sim->forces;
    forces->formulas = 0;
    forces->tail_energy = forces->tail_virial = 0;
    forces->rule.radius = sim->neighbor.skin;
    forces->rule.radius2 = NULL;
    forces->rule.types = sim->types;
    if (!pair)
        return MD_OK;
    if (!pair->entries)
        return md_fail("pair_style %s has no pair_coeff", pair->style->name);
    if (pair->tail && (pair->shift || sim->box.dimension == 2))
        return md_fail("pair_modify tail is not possible %s", pair->shift ? "together with shift" : "in 2d");
    MD_SCOPED MdPairEntry *all = NULL;
    MD_TRY(MD_NEW(all, sim->types * sim->types));
    for (int i = 0; i < sim->types; i++)
        for (int j = 0; j < sim->types; j++)
            MD_TRY(md_pair_resolve(sim, md_min(i, j), md_max(i, j), &all[i * sim->types + j]));
    MD_TRY(make_table(sim, all, &forces->table[forces->formulas++]));
    MD_TRY(make_rule(sim, all, &forces->rule));
    return pair->tail && pair->style->tail ? add_tail(sim, all) : MD_OK;
}

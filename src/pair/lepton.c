// pair_style lepton. Each formula becomes a table at the start of a run, and again whenever one of its variables has
// changed.
#include "expr/lepton.h"
#include "base/memory.h"
#include "pair/pair.h"
#include "plan/plan.h"

#include <string.h>

enum { FORMULA, LAYOUT, STEP, TYPICAL_ENERGY, OFFSET, CUTOFF }; // STEP is the width of a bin, in r^2

typedef struct {
    MdLepton *formulas;
    int count;
    bool is_tabulated, is_mixed, is_shifted;
} Model;

static MdStatus read_settings(MdPairTerm *term, MD_UNUSED MdArgs *args) {
    if (term->model)
        ((Model *)term->model)->is_tabulated = false;
    return MD_OK;
}

static MdStatus read_coeff(MdSim *sim, MdPairTerm *term, MdArgs *args, double *p) {
    const char *text = NULL;
    Model *model = term->model;
    MD_TRY(md_args_word(args, "the formula", &text));
    if (md_args_more(args))
        MD_TRY(md_args_real(args, "the cutoff", &p[CUTOFF]));
    if (!model)
        MD_TRY(MD_NEW(model, 1));
    term->model = model;
    MD_TRY(MD_RESIZE(model->formulas, model->count + 1));
    MD_TRY(md_lepton_compile(sim, text, "r", args->command, &model->formulas[model->count]));
    p[FORMULA] = model->count++;
    model->is_tabulated = false;
    return MD_OK;
}

static void release(MD_UNUSED MdSim *sim, MdPairTerm *term) {
    Model *model = term->model;
    for (int k = 0; k < model->count; k++)
        md_lepton_free(&model->formulas[k]);
    free(model->formulas);
    free(model);
}

static MdLepton *formula_of(const MdPairTerm *term, const double *p) {
    return &((const Model *)term->model)->formulas[(int)p[FORMULA]];
}

static void print_coeff(FILE *stream, const MdPairTerm *term, const double *p) {
    fprintf(stream, " %s %.17g", formula_of(term, p)->text, p[CUTOFF]);
}

typedef struct {
    MdLepton *formula;
    const double *p;
} Radial;

// Where atoms coincide, force / r is that of a little further out, unless the energy is not finite.
static void sample(const void *context, double fraction, double value[2]) {
    const Radial *radial = context;
    double cutoff = radial->p[CUTOFF], r = cutoff * sqrt(fmax(fraction, ldexp(0.25, -MD_MOST_BIN_BITS)));
    MdSloped energy = md_lepton_at(radial->formula, r);
    bool diverges = fraction == 0 && isinf(md_lepton_at(radial->formula, 0).value);
    value[MD_CUBIC_ENERGY] = diverges ? NAN : energy.value - radial->p[OFFSET];
    value[MD_CUBIC_FORCE] = diverges ? NAN : -energy.slope / r;
}

static MdStatus add_table(MdPairTerm *term, bool is_mixed, double *p) {
    Radial radial = {formula_of(term, p), p};
    MdFitted fitted = {0};
    MD_TRY(md_fit_function(&(MdSampled){sample, &radial}, is_mixed, &term->bins, &term->bin_count, &fitted));
    if (!isfinite(fitted.typical_energy))
        return md_fail("pair_style lepton: '%.80s' has no finite value between a quarter of the cutoff and the cutoff",
                       radial.formula->text);
    p[LAYOUT] = md_cubics_layout(fitted.first, is_mixed ? fitted.digits : -fitted.digits, false);
    p[STEP] = p[CUTOFF] * p[CUTOFF] / fitted.bins;
    p[TYPICAL_ENERGY] = fitted.typical_energy;
    return MD_OK;
}

static bool acts(const MdPairEntry *entry) {
    return entry->set && entry->param[CUTOFF] > 0;
}

// Pairs of types share a table if they can. As in LAMMPS, the shift is that at the start of the run.
static MdStatus tabulate(const MdSim *sim, MdPairTerm *term, bool starts) {
    Model *model = term->model;
    model->is_tabulated = false;
    term->bin_count = 0;
    for (MdPairEntry *entry = term->entries; entry < term->entries + sim->types * sim->types; entry++) {
        double *p = entry->param;
        const MdPairEntry *same = term->entries;
        if (!acts(entry))
            continue;
        while (!acts(same) || same->param[CUTOFF] != p[CUTOFF] ||
               strcmp(formula_of(term, same->param)->text, formula_of(term, p)->text) != 0)
            same++;
        if (starts)
            p[OFFSET] = term->shift ? md_lepton_at(formula_of(term, p), p[CUTOFF]).value : 0;
        if (same == entry)
            MD_TRY(add_table(term, model->is_mixed, p));
        else
            memcpy(p + LAYOUT, same->param + LAYOUT, (CUTOFF - LAYOUT) * sizeof *p);
    }
    if (!term->bin_count) { // the loops read a piece even for pairs that do not interact
        MD_TRY(MD_RESIZE(term->bins, 1));
        term->bins[term->bin_count++] = (MdCubics){0};
    }
    model->is_tabulated = starts;
    return MD_OK;
}

static MdStatus update_variables(MdSim *sim, MdPairTerm *term, bool *changed) {
    for (const MdPairEntry *entry = term->entries; entry < term->entries + sim->types * sim->types; entry++)
        if (acts(entry))
            MD_TRY(md_lepton_update(sim, formula_of(term, entry->param), changed));
    return MD_OK;
}

static MdStatus survey(MdSim *sim, MdPairTerm *term) {
    Model *model = term->model;
    if (!model || !term->entries)
        return MD_OK;
    bool is_mixed = sim->backend->precision == MD_MIXED && sim->run.active;
    bool changed = !model->is_tabulated || model->is_mixed != is_mixed || model->is_shifted != term->shift;
    model->is_tabulated = false;
    model->is_mixed = is_mixed;
    model->is_shifted = term->shift;
    MD_TRY(update_variables(sim, term, &changed));
    model->is_tabulated = !changed;
    return changed ? tabulate(sim, term, true) : MD_OK;
}

static MdStatus follow_variables(MdSim *sim, MdPairTerm *term) {
    bool changed = false;
    MD_TRY(update_variables(sim, term, &changed));
    if (!changed)
        return MD_OK;
    MD_TRY(md_plan_sync(sim));
    MD_TRY(tabulate(sim, term, false));
    return md_pair_send_again(sim, term);
}

static MdStatus connect(MD_UNUSED MdSim *sim, MdPairTerm *term) {
    const Model *model = term->model;
    term->follow_variables = NULL;
    for (int k = 0; k < model->count; k++)
        if (model->formulas[k].has_variables)
            term->follow_variables = follow_variables;
    term->sweep->not_finite = "its lepton formula is not finite at its distance from another atom";
    return MD_OK;
}

static void derive(const double *p, void *coeffs) {
    *(MdCoeffs_table_d *)coeffs = (MdCoeffs_table_d){p[CUTOFF] * p[CUTOFF], 0, 1 / p[STEP], p[LAYOUT]};
}

MD_PAIR_STYLE(lepton) = {
    "lepton",
    {{"the formula"},
     {"the layout", .origin = MD_FROM_NOWHERE},
     {"the step", 2, .origin = MD_FROM_NOWHERE},
     {"a typical energy", 0, 1, .origin = MD_FROM_NOWHERE},
     {"the shift", .origin = MD_FROM_NOWHERE},
     MD_PARAM_CUTOFF},
    MD_FORMULA(table),
    .read_settings = read_settings,
    .read_coeff = read_coeff,
    .print_coeff = print_coeff,
    .survey = survey,
    .connect = connect,
    .release = release,
};

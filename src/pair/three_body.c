#include "pair/three_body.h"

#include "base/memory.h"
#include "pair/potential_file.h"
#include "pair/send.h"
#include "plan/plan.h"

#include <stdio.h>

enum { MOST_ELEMENTS = 64 };

typedef struct {
    int64_t line; // where it starts; 0 if the file has none
    double value[MD_MAX_TRIPLET_PARAMS];
} Entry;

typedef struct {
    const MdThreeBodyStyle *style;
    int elements;
    int *element;   // of each type, from 1; 0 for NULL too, which has no bonds
    Entry *entries; // by md_triplet_index
    double cutoff;

    MdThreeBody body; // as of the last run, whose forces may be evaluated again
    MdBuffer device_elements;
} Model;

// ---- The file

typedef struct {
    MdPotentialFile *file;
    const MdThreeBodyStyle *style;
    int elements;
    const char *name[MOST_ELEMENTS];
    Entry *entries;
} Reader;

// The number of elements if it is none of them.
static int find_element(const Reader *r, const char *name) {
    int e = 0;
    while (e < r->elements && strcmp(r->name[e], name) != 0)
        e++;
    return e;
}

static MdStatus map_types(const MdSim *sim, Reader *r, const char *const *names, int *element) {
    for (int type = 0; type < sim->types; type++) {
        int e = element[type + 1] = names[type] ? find_element(r, names[type]) : 0;
        if (!names[type] || e < r->elements)
            continue;
        if (e == MOST_ELEMENTS)
            return md_fail("pair_coeff: the limit is %d different elements", MOST_ELEMENTS);
        r->name[r->elements++] = names[type];
    }
    return MD_OK;
}

// `e` gets the three elements, and `named` a bit for each that is in use.
static MdStatus read_names(const Reader *r, int e[3], uint64_t *named) {
    for (int k = 0; k < 3; k++) {
        const char *word = "";
        double number = 0;
        MD_TRY(md_potential_word(r->file, "the three elements of an entry", &word));
        e[k] = find_element(r, word);
        if (e[k] < r->elements)
            *named |= (uint64_t)1 << e[k];
        else if (k == 0 && md_parse_real(word, &number) && strpbrk(word, ".eE"))
            return md_lines_fail(&r->file->lines, "an entry must start with an element, not '%s'. It has %d numbers",
                                 word, r->style->params);
    }
    return MD_OK;
}

static MdStatus check_entry(const Reader *r, const Entry *entry) {
    const MdThreeBodyStyle *style = r->style;
    for (int k = 0; k < style->params; k++)
        if (entry->value[k] < 0 && !style->param[k].is_signed)
            return md_lines_fail(&r->file->lines, "%s must not be negative", style->param[k].name);
    const char *problem = style->problem ? style->problem(entry->value) : NULL;
    return problem ? md_lines_fail(&r->file->lines, "%s", problem) : MD_OK;
}

// As in LAMMPS, any words that follow it on its last line are dropped.
static MdStatus read_entry(const Reader *r, uint64_t *named) {
    const MdThreeBodyStyle *style = r->style;
    Entry entry = {r->file->lines.number};
    int e[3];
    MD_TRY(read_names(r, e, named));
    for (int k = 0; k < style->params; k++) {
        char what[96];
        snprintf(what, sizeof what, "%s of the entry from line %lld", style->param[k].name, (long long)entry.line);
        MD_TRY(md_potential_real(r->file, what, &entry.value[k]));
        entry.value[k] *= pow(r->file->energy, style->param[k].energy);
    }
    if (md_max(e[0], md_max(e[1], e[2])) == r->elements)
        return MD_OK;
    Entry *kept = &r->entries[(e[0] * r->elements + e[1]) * r->elements + e[2]];
    if (kept->line)
        return md_lines_fail(&r->file->lines, "line %lld already has an entry for %s %s %s", (long long)kept->line,
                             r->name[e[0]], r->name[e[1]], r->name[e[2]]);
    *kept = entry;
    return check_entry(r, kept);
}

static MdStatus read_entries(const Reader *r) {
    const MdLines *lines = &r->file->lines;
    int n = r->elements;
    uint64_t named = 0;
    MD_TRY(md_potential_next_words(r->file));
    while (!lines->ended) {
        MD_TRY(read_entry(r, &named));
        MD_TRY(md_potential_next_words(r->file));
    }
    for (int e = 0; e < n; e++)
        if (!(named >> e & 1))
            return md_lines_fail(lines, "the file ends without naming the element %s", r->name[e]);
    for (int t = 0; t < n * n * n; t++)
        if (!r->entries[t].line)
            return md_lines_fail(lines, "the file ends without an entry for %s %s %s", r->name[t / n / n],
                                 r->name[t / n % n], r->name[t % n]);
    return MD_OK;
}

MdStatus md_three_body_read(MdSim *sim, MdPairTerm *term, const char *path, const char *const *names,
                            const MdThreeBodyStyle *style) {
    MD_POTENTIAL_FILE(file);
    MD_SCOPED int *element = NULL;
    MD_SCOPED Entry *entries = NULL;
    Reader r = {&file, style};
    MD_TRY(MD_NEW(element, sim->types + 1));
    MD_TRY(map_types(sim, &r, names, element));
    int triplets = r.elements * r.elements * r.elements;
    MD_TRY(MD_NEW(entries, triplets));
    r.entries = entries;
    MD_TRY(md_potential_open(sim, &file, path));
    MD_TRY(read_entries(&r));
    double cutoff = 0;
    for (int t = 0; t < triplets; t++)
        cutoff = fmax(cutoff, style->cutoff(entries[t].value));
    if (!(cutoff > 0 && isfinite(cutoff)))
        return md_lines_fail(&file.lines, "the entries of these elements have no finite cutoff above zero");

    Model *model = term->model;
    if (!model)
        MD_TRY(MD_NEW(model, 1));
    free(model->element);
    free(model->entries);
    *model = (Model){style, r.elements, element, entries, cutoff, model->body, model->device_elements};
    term->model = model;
    element = NULL;
    entries = NULL;
    return MD_OK;
}

double md_three_body_cutoff(const MdPairTerm *term, MD_UNUSED int i, MD_UNUSED int j) {
    return ((const Model *)term->model)->cutoff;
}

void md_three_body_release(MdSim *sim, MdPairTerm *term) {
    Model *model = term->model;
    md_buffer_free(sim, &model->device_elements);
    free(model->element);
    free(model->entries);
    free(model);
}

// ---- The sweep

static void choose_units(const Model *model, MdSweep *sweep) {
    double energy = 0;
    for (int t = 0; t < model->elements * model->elements * model->elements; t++)
        for (int k = 0; k < model->style->params; k++)
            energy = fmax(energy, model->style->param[k].energy == 1 ? model->entries[t].value[k] : 0);
    sweep->length = md_power_of_two_below(model->cutoff / 2);
    sweep->energy = md_power_of_two_below(energy);
}

static Entry reduced(const Model *model, const MdSweep *sweep, int i, int j, int k) {
    Entry entry = model->entries[md_triplet_index(&model->body, i, j, k)];
    for (int n = 0; n < model->style->params; n++) {
        const MdTripletParam *param = &model->style->param[n];
        entry.value[n] /= pow(sweep->length, param->length) * pow(sweep->energy, param->energy);
    }
    return entry;
}

// Fills the table, and the longest bond that counts between each two elements.
static void derive_all(const MdSim *sim, const MdPairTerm *term, MdTriplet_d *table, double *longest) {
    const Model *model = term->model;
    const MdSweep *sweep = term->sweep;
    int n = model->elements;
    for (int t = 0; t < n * n * n; t++) {
        int i = t / n / n, j = t / n % n, k = t % n;
        Entry ijk = reduced(model, sweep, i, j, k), ikj = reduced(model, sweep, i, k, j);
        Entry ijj = reduced(model, sweep, i, j, j);
        MdTripletEntries entries = {ijk.value, ikj.value, ijj.value, j == k, sim, term};
        longest[i * n + k] = longest[k * n + i] = fmax(longest[i * n + k], model->style->derive(&entries, &table[t]));
    }
    if (model->style->complete)
        model->style->complete(table, n);
}

static MdStatus send_table(MdSim *sim, MdPairTerm *term, const MdTriplet_d *table, size_t triplets) {
    _Static_assert(sizeof(MdTriplet_d) == 2 * sizeof(MdTriplet_f), "it is narrowed number by number");
    MdThreeBody *body = &((Model *)term->model)->body;
    bool is_mixed = term->sweep->is_mixed;
    size_t bytes = is_mixed ? sizeof(MdTriplet_f) : sizeof(MdTriplet_d),
           count = triplets * sizeof *table / sizeof(double);
    MD_SCOPED float *narrow = NULL;
    MD_TRY(MD_NEW(narrow, count));
    for (size_t k = 0; k < count; k++)
        narrow[k] = (float)((const double *)table)[k];
    const void *values = is_mixed ? (const void *)narrow : table;
    memcpy(&body->first, values, bytes);
    MD_TRY(md_buffer_upload(sim, &term->device_coeffs, values, triplets * bytes));
    term->sweep->coeffs = term->device_coeffs.data;
    return MD_OK;
}

static bool is_lopsided(const Model *model) {
    bool differs = false;
    for (int i = 0; i < model->elements; i++)
        for (int j = 0; j < i; j++)
            for (int k = 0; k < model->style->params; k++)
                differs |= model->style->pair_params >> k & 1 &&
                           model->entries[md_triplet_index(&model->body, i, j, j)].value[k] !=
                               model->entries[md_triplet_index(&model->body, j, i, i)].value[k];
    return differs;
}

// `longest` is from derive_all.
static MdStatus send_cutoffs(MdSim *sim, MdPairTerm *term, const bool *acts, const double *longest) {
    Model *model = term->model;
    MdThreeBody *body = &model->body;
    int count = sim->types * sim->types;
    MD_SCOPED double *cutoff2 = NULL;
    MD_TRY(MD_NEW(cutoff2, count));
    for (int e = 0; e < count; e++) {
        double cutoff =
            longest[model->element[e / sim->types + 1] * model->elements + model->element[e % sim->types + 1]];
        cutoff2[e] = acts[e] ? cutoff * cutoff : 0;
        body->longest2 = fmax(body->longest2, cutoff * cutoff);
        term->sweep->is_uniform &= acts[e];
    }
    MD_TRY(md_buffer_upload(sim, &term->device_table, cutoff2, (size_t)count * sizeof *cutoff2));
    MD_TRY(md_buffer_upload(sim, &model->device_elements, model->element, (size_t)(sim->types + 1) * sizeof(int)));
    body->cutoff2 = term->device_table.data;
    body->element = model->device_elements.data;
    return MD_OK;
}

static MdStatus plan(MdSim *sim, const MdForceTerm *term) {
    return md_plan_sweep(sim, ((const MdPairTerm *)term)->sweep);
}

MdStatus md_three_body_start(MdSim *sim, MdPairTerm *term, const bool *acts) {
    Model *model = term->model;
    int n = model->elements;
    model->body = (MdThreeBody){model->style->formula, n};
    model->body.is_lopsided = is_lopsided(model);
    term->base.plan = plan;
    sim->forces.short_cutoff = fmax(sim->forces.short_cutoff, model->cutoff);
    MD_TRY(md_forces_add_sweep(&sim->forces, &term->sweep));
    *term->sweep = md_pair_new_sweep(sim, 0); // the formula is in `three_body`
    term->sweep->three_body = &model->body;
    term->sweep->is_uniform = n == 1;
    choose_units(model, term->sweep);

    size_t triplets = (size_t)n * (size_t)n * (size_t)n;
    MD_SCOPED MdTriplet_d *table = NULL;
    MD_SCOPED double *longest = NULL;
    MD_TRY(MD_NEW(table, triplets));
    MD_TRY(MD_NEW(longest, n * n));
    derive_all(sim, term, table, longest);
    MD_TRY(send_table(sim, term, table, triplets));
    return send_cutoffs(sim, term, acts, longest);
}

// The commands that choose a pair style and its parameters.
#include "pair/pair.h"

#include "base/memory.h"
#include "base/names.h"
#include "style_list.h"

#include <string.h>

static const MdPairStyle none = {"none"}, hybrid = {"hybrid"}, overlay = {"hybrid/overlay"}, scaled = {"hybrid/scaled"};

#define DECLARE(name) extern MD_PAIR_STYLE(name);
MD_EACH_PAIR_STYLE(DECLARE)
#define ADDRESS(name) &md_pair_style_##name,
static const MdPairStyle *const styles[] = {MD_EACH_PAIR_STYLE(ADDRESS) & none, &hybrid, &overlay, &scaled};

void md_pair_free(MdSim *sim) {
    MdPair *pair = sim->pair;
    if (!pair)
        return;
    for (MdPairTerm *term = pair->term; term < pair->term + pair->terms; term++) {
        if (term->model)
            (term->style->many_body ? term->style->many_body->release : term->style->release)(sim, term);
        md_buffer_free(sim, &term->device_coeffs);
        md_buffer_free(sim, &term->device_table);
        free(term->settings);
        free(term->entries);
        free(term->bins);
        free(term->refitted);
    }
    free(pair->named);
    free(pair->type_atoms);
    free(pair);
    sim->pair = NULL;
    md_forces_clear(&sim->forces);
}

static bool is_named(const MdPairStyle *style, const char *word) {
    size_t length = md_name_stem(word);
    return strlen(style->name) == length && strncmp(style->name, word, length) == 0;
}

static bool is_style(const char *word) {
    bool found = false;
    for (int k = 0; k < MD_COUNT(styles); k++)
        found |= is_named(styles[k], word);
    return found;
}

// Tells the names of styles from the arguments of one that mdrun does not know.
static bool is_unsupported_style(const char *word) {
    if (is_style(word))
        return false;
    return md_name_is_absent("pair_style", word) ? !strchr(word, '.')
                                                 : md_name_matches("[a-z]*([a-z0-9])+(/+([a-zA-Z0-9]))", word);
}

// Adds the other sub-styles that are unsupported to the error about the first.
static MdStatus refuse_sub_styles(const MdArgs *args) {
    MD_SCOPED char *message = NULL;
    MD_TRY(md_text_set(&message, "%s", md_error()->message));
    for (int k = args->next, found = 0; k < args->count; k++)
        if (is_unsupported_style(args->word[k]) && strcmp(args->word[k], args->word[args->next - 1]) != 0)
            MD_TRY(md_text_set(&message, "%s%s '%s'", message,
                               found++                               ? ","
                               : message[strlen(message) - 1] == '?' ? " Also unsupported:"
                                                                     : ". Also unsupported:",
                               args->word[k]));
    md_error_clear();
    return md_fail("%s", message);
}

static MdStatus take_style(MdArgs *args, const MdPairStyle **style) {
    const char *name = NULL;
    int position = 0;
    MD_TRY(md_args_word(args, "the style", &name));
    if (md_name_find("pair_style", name, styles, MD_COUNT(styles), &position) != MD_OK)
        return md_name_matches("hybrid*", args->word[0]) ? refuse_sub_styles(args) : MD_ERROR;
    *style = styles[position];
    return MD_OK;
}

enum { IN_PAIR_STYLE = 1 << MD_FROM_STYLE | 1 << MD_FROM_EITHER };

// `origins` has a bit for each MdParamOrigin.
static MdStatus take_params(const MdPairStyle *style, MdArgs *args, unsigned origins, double *values) {
    for (int k = 0; k < md_pair_params(style); k++) {
        const MdPairParam *param = &style->param[k];
        if (!(origins >> param->origin & 1))
            continue;
        if (param->repeats && !md_parse_real(md_args_peek(args), &values[k]))
            values[k] = values[k - 1];
        else if (param->repeats || (param->origin == MD_FROM_EITHER && origins == IN_PAIR_STYLE))
            MD_TRY(md_args_nonnegative(args, param->name, &values[k]));
        else
            MD_TRY(md_args_real(args, param->name, &values[k]));
    }
    return MD_OK;
}

// As in LAMMPS, pairs keep their own parameters but lose their own cutoffs.
static void apply_defaults(const MdSim *sim, MdPairTerm *term) {
    for (int e = 0; term->entries && e < sim->types * sim->types; e++)
        for (int k = 0; k < md_pair_params(term->style); k++)
            if (IN_PAIR_STYLE >> term->style->param[k].origin & 1)
                term->entries[e].param[k] = term->defaults.param[k];
}

static MdStatus take_settings(const MdSim *sim, MdPairTerm *term, MdArgs *args) {
    // The GPU package of 2010 chose its devices here.
    int device = 0;
    if (md_args_take(args, "one/node") || md_args_take(args, "one/gpu") || md_args_take(args, "multi/gpu"))
        MD_TRY(md_args_int(args, "the GPU number", 0, INT32_MAX, &device));
    int first = args->next;
    MD_TRY(take_params(term->style, args, IN_PAIR_STYLE, term->defaults.param));
    for (int k = 0; k < md_pair_params(term->style); k++)
        if (term->style->param[k].origin == MD_FROM_ADAPT)
            term->defaults.param[k] = 1;
    if (term->style->read_settings)
        MD_TRY(term->style->read_settings(term, args));
    MD_TRY(md_text_set(&term->settings, "%s", term->style->name));
    for (int k = first; k < args->next; k++)
        MD_TRY(md_text_set(&term->settings, "%s %s", term->settings, args->word[k]));
    apply_defaults(sim, term);
    return MD_OK;
}

// The next sub-style's factor must not pass for an optional number of this one.
static MdStatus take_scaled_settings(const MdSim *sim, MdPairTerm *term, MdArgs *args) {
    MdArgs own = *args;
    for (int k = args->count - 1; k > args->next; k--)
        own.count = is_style(args->word[k]) ? k - 1 : own.count;
    MD_TRY(take_settings(sim, term, &own));
    args->next = own.next;
    return MD_OK;
}

static MdStatus take_sub_styles(const MdSim *sim, MdArgs *args) {
    MdPair *pair = sim->pair;
    do {
        const MdPairStyle *style = NULL;
        MdValue factor = {0};
        if (pair->scaled)
            MD_TRY(md_value_arg(args, "the factor of a sub-style", &factor));
        MD_TRY(take_style(args, &style));
        if (style == &none || style == &hybrid || style == &overlay || style == &scaled)
            return md_fail("pair_style %s: %s cannot be a sub-style", pair->name, style->name);
        if (pair->terms == MD_MAX_TERMS)
            return md_fail("pair_style %s: the limit is %d sub-styles", pair->name, MD_MAX_TERMS);
        pair->factor[pair->terms] = factor;
        MdPairTerm *term = &pair->term[pair->terms++];
        term->style = style;
        MD_TRY(pair->scaled ? take_scaled_settings(sim, term, args) : take_settings(sim, term, args));
    } while (md_args_more(args));
    return MD_OK;
}

MdStatus md_pair_style(MdSim *sim, MdArgs *args) {
    const MdPairStyle *style = NULL;
    MD_TRY(take_style(args, &style));
    MdPair *old = sim->pair;
    if (old && !old->hybrid && old->term[0].style == style && !(style->reads_file && old->term[0].bin_count))
        return take_settings(sim, old->term, args);
    md_pair_free(sim);
    if (style == &none)
        return MD_OK;
    MD_TRY(MD_NEW(sim->pair, 1));
    bool overlays = style == &overlay || style == &scaled;
    *sim->pair = (MdPair){style->name, style == &hybrid || overlays, overlays, style == &scaled};
    if (sim->pair->hybrid)
        return take_sub_styles(sim, args);
    sim->pair->term[sim->pair->terms++].style = style;
    return take_settings(sim, sim->pair->term, args);
}

int md_pair_term_number(const MdPair *pair, const MdPairTerm *term) {
    int number = 0, alike = 0;
    for (const MdPairTerm *other = pair->term; other < pair->term + pair->terms; other++) {
        alike += other->style == term->style;
        number = other == term ? alike : number;
    }
    return alike > 1 ? number : 0;
}

MdStatus md_pair_find_term(const MdSim *sim, const char *user, const char *style, int number, MdPairTerm **term) {
    bool in_use = false;
    for (int k = 0; sim->pair && k < sim->pair->terms; k++) {
        *term = &sim->pair->term[k];
        if (!is_named((*term)->style, style))
            continue;
        in_use = true;
        int own = md_pair_term_number(sim->pair, *term);
        if (own == number || (!own && number == 1))
            return MD_OK;
    }
    if (in_use)
        return md_fail("%s: pair style %s needs the number of one of its instances", user, style);
    return md_fail("%s: pair style '%s' is not in use", user, style);
}

MdStatus md_pair_term_arg(const MdSim *sim, MdArgs *args, MdPairTerm **term) {
    const char *style = NULL;
    int alike = 0, number = 0;
    MD_TRY(md_args_word(args, "the sub-style", &style));
    for (int k = 0; k < sim->pair->terms; k++)
        alike += is_named(sim->pair->term[k].style, style);
    if (alike > 1)
        MD_TRY(md_args_int(args, "the number of the sub-style", 1, alike, &number));
    return md_pair_find_term(sim, args->command, style, number, term);
}

MdStatus md_pair_needs_run(const MdSim *sim, const char *user) {
    if (!sim->pair)
        return md_fail("%s needs a pair style", user);
    return sim->pair->term->energy_unit != 0 ? MD_OK
                                             : md_fail("%s: no run has used this pair style: use 'run 0' first", user);
}

MdStatus md_pair_needs_pairwise(const MdSim *sim, const char *user) {
    for (int k = 0; sim->pair && k < sim->pair->terms; k++)
        if (sim->pair->term[k].style->many_body)
            return md_fail("%s needs the force and energy of single pairs, but pair style %s is a many-body potential",
                           user, sim->pair->term[k].style->name);
    return MD_OK;
}

static MdStatus take_entry(MdSim *sim, MdPairTerm *term, MdArgs *args, bool restores, MdPairEntry *entry) {
    const MdPairStyle *style = term->style;
    *entry = term->defaults;
    entry->set = true;
    if (style->read_coeff) {
        MD_TRY(style->read_coeff(sim, term, args, entry->param));
    } else {
        MD_TRY(take_params(style, args, 1 << MD_FROM_COEFF, entry->param));
        if (md_args_more(args))
            MD_TRY(take_params(style, args, 1 << MD_FROM_EITHER | restores << MD_FROM_ADAPT, entry->param));
    }
    const char *problem = style->problem ? style->problem(entry->param) : NULL;
    if (!problem && md_pair_cutoff(style, entry) < 0)
        problem = "the cutoff must not be negative";
    return problem ? md_fail("%s: for %s, %s", args->command, style->name, problem) : MD_OK;
}

// From 0. Two single types may come in either order.
static MdStatus take_types(const MdSim *sim, MdArgs *args, int first[2], int last[2]) {
    bool ranges = false;
    for (int k = 0; k < 2; k++) {
        ranges |= strchr(md_args_peek(args), '*') != NULL;
        MD_TRY(md_types_arg(sim, args, MD_ATOM_TYPES, &first[k], &last[k]));
        first[k]--;
        last[k]--;
    }
    if (!ranges && first[0] > first[1]) {
        first[0] = last[1];
        first[1] = last[1] = last[0];
        last[0] = first[0];
    }
    return first[0] <= last[1]
               ? MD_OK
               : md_fail("%s: the ranges name no pair with the first type at most the second", args->command);
}

static MdStatus allocate_entries(const MdSim *sim) {
    MdPair *pair = sim->pair;
    for (int k = 0; k < pair->terms; k++)
        MD_TRY(MD_NEW(pair->term[k].entries, sim->types * sim->types));
    return MD_NEW(pair->named, sim->types * sim->types);
}

// Gives a pair of types to a term, or with NULL to none.
static void assign(MdPair *pair, int e, MdPairTerm *term, MdPairEntry entry) {
    pair->named[e] = true; // NOLINT(clang-analyzer-core.NullDereference): allocate_entries has run
    for (int k = 0; k < pair->terms && !(pair->overlay && term); k++)
        pair->term[k].entries[e].set = false;
    if (term)
        term->entries[e] = entry;
}

static void withdraw(MdPair *pair, int e, MdPairTerm *term) {
    term->entries[e].set = pair->named[e] = false;
    for (int k = 0; k < pair->terms; k++)
        pair->named[e] |= pair->term[k].entries[e].set;
}

static MdStatus take_elements(const MdSim *sim, const MdPairStyle *style, MdArgs *args, const int first[2],
                              const int last[2], const char **element) {
    if (style->many_body->file_per_type) {
        int low = md_max(first[0], first[1]), high = md_min(last[0], last[1]);
        for (int type = low; type <= high; type++)
            element[type] = "";
        return low <= high ? md_args_end(args)
                           : md_fail("%s: %s takes a file for each type, and mixes unlike types by itself",
                                     args->command, style->name);
    }
    if (first[0] || first[1] || md_min(last[0], last[1]) < sim->types - 1)
        return md_fail("%s: for %s, the types must be * *", args->command, style->name);
    if (args->count - args->next != sim->types)
        return md_fail("%s: %s needs an element or NULL for each of the %d types after the file, but has %d",
                       args->command, style->name, sim->types, args->count - args->next);
    bool any = false;
    for (int type = 0; type < sim->types; type++) {
        element[type] = md_args_take(args, "NULL") ? NULL : args->word[args->next++];
        any |= element[type] != NULL;
    }
    return any ? MD_OK : md_fail("%s: for %s, at least one type needs an element", args->command, style->name);
}

static MdStatus take_many_body(MdSim *sim, MdPairTerm *term, MdArgs *args, const int first[2], const int last[2]) {
    const MdManyBody *style = term->style->many_body;
    const char *path = NULL;
    MD_SCOPED const char **element = NULL;
    MD_TRY(MD_NEW(element, sim->types));
    MD_TRY(md_args_word(args, "the file", &path));
    MD_TRY(take_elements(sim, term->style, args, first, last, element));
    MD_TRY(style->read(sim, term, path, element));
    if (!sim->pair->named)
        MD_TRY(allocate_entries(sim));
    for (int i = 0; i < sim->types; i++)
        for (int j = i; j < (style->file_per_type ? i + 1 : sim->types); j++) {
            int e = md_pair_index(sim, i, j);
            if (element[i] && element[j])
                assign(sim->pair, e, term, (MdPairEntry){.set = true});
            else if (term->entries[e].set && !style->file_per_type)
                withdraw(sim->pair, e, term);
        }
    return MD_OK;
}

static MdStatus take_coeffs(MdSim *sim, MdArgs *args, bool restores) {
    MdPair *pair = sim->pair;
    MD_TRY(md_sim_needs_box(sim, args->command));
    if (!pair)
        return md_fail("%s: there is no pair_style yet", args->command);
    int first[2], last[2];
    MD_TRY(take_types(sim, args, first, last));
    MdPairTerm *term = pair->hybrid ? NULL : pair->term;
    MdPairEntry entry = {0};
    if (pair->hybrid && !md_args_take(args, "none"))
        MD_TRY(md_pair_term_arg(sim, args, &term));
    if (term && term->style->many_body)
        return take_many_body(sim, term, args, first, last);
    if (term)
        MD_TRY(take_entry(sim, term, args, restores, &entry));
    if (!pair->named)
        MD_TRY(allocate_entries(sim));
    for (int i = first[0]; i <= last[0]; i++)
        for (int j = md_max(i, first[1]); j <= last[1]; j++)
            assign(pair, md_pair_index(sim, i, j), term, entry);
    return MD_OK;
}

MdStatus md_pair_coeff(MdSim *sim, MdArgs *args) {
    return take_coeffs(sim, args, false);
}

MdStatus md_pair_restore_coeff(MdSim *sim, MdArgs *args) {
    return take_coeffs(sim, args, true);
}

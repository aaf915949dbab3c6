// The pair settings as text, for restart and data files.
#include "base/memory.h"
#include "pair/pair.h"

#include <stdio.h>

// The parameters whose MdParamOrigin has its bit in `origins`, each after a space.
static void print_params(FILE *stream, const MdPairTerm *term, const double *values, unsigned origins,
                         bool omits_repeats) {
    const MdPairStyle *style = term->style;
    if (style->print_coeff) {
        style->print_coeff(stream, term, values);
        return;
    }
    for (int k = 0; k < md_pair_params(style); k++)
        if (origins >> style->param[k].origin & 1 &&
            !(omits_repeats && style->param[k].repeats && values[k] == values[k - 1]))
            fprintf(stream, " %.17g", values[k]);
}

static void print_sub_style(FILE *stream, const MdPair *pair, const MdPairTerm *term, const char *before) {
    int number = md_pair_term_number(pair, term);
    if (pair->hybrid)
        fprintf(stream, "%s %s", before, term->style->name);
    if (number)
        fprintf(stream, " %d", number);
}

static const char *yes_or_no(bool value) {
    return value ? "yes" : "no";
}

static void print_settings(FILE *stream, const MdPair *pair) {
    fprintf(stream, pair->hybrid ? "pair_style %s" : "pair_style", pair->name);
    for (int k = 0; k < pair->terms; k++)
        fprintf(stream, "%s%s %s", pair->scaled ? " " : "", pair->factor[k].text, pair->term[k].settings);
    for (const MdPairTerm *term = pair->term; term < pair->term + pair->terms; term++) {
        fputs("\npair_modify", stream);
        print_sub_style(stream, pair, term, " pair");
        fprintf(stream, " mix %s shift %s tail %s%s", md_mix_names[term->mix], yes_or_no(term->shift),
                yes_or_no(term->tail), term->idle ? " compute no" : "");
        for (int kind = 0; kind < 2; kind++)
            if (term->has_special[kind])
                fprintf(stream, " special %s %.17g %.17g %.17g", kind ? "coul" : "lj", term->special[kind][0],
                        term->special[kind][1], term->special[kind][2]);
    }
    fputc('\n', stream);
}

static void print_coeffs(FILE *stream, const MdSim *sim, int i, int j) {
    const MdPair *pair = sim->pair;
    bool interacts = false;
    for (const MdPairTerm *term = pair->term; term < pair->term + pair->terms; term++) {
        const MdPairEntry *entry = &term->entries[md_pair_index(sim, i, j)];
        interacts |= entry->set;
        if (!entry->set || term->style->reads_file || term->style->many_body)
            continue;
        fprintf(stream, "pair_coeff %d %d", i + 1, j + 1);
        print_sub_style(stream, pair, term, "");
        print_params(stream, term, entry->param, 1 << MD_FROM_COEFF | 1 << MD_FROM_EITHER | 1 << MD_FROM_ADAPT, false);
        fputc('\n', stream);
    }
    if (!interacts)
        fprintf(stream, "pair_coeff %d %d none\n", i + 1, j + 1);
}

typedef struct {
    FILE *stream;
    char *written;
    size_t length;
} Text;

static MdStatus start(Text *out) {
    out->stream = open_memstream(&out->written, &out->length);
    return out->stream ? MD_OK : md_fail_for_good("Out of host memory");
}

static MdStatus finish(Text *out, char **text) {
    MdStatus status = fclose(out->stream) == 0 ? md_text_set(text, "%s", out->written + (out->written[0] == ' '))
                                               : md_fail_for_good("Out of host memory");
    free(out->written);
    return status;
}

MdStatus md_pair_describe(const MdSim *sim, char **text) {
    const MdPair *pair = sim->pair;
    Text out = {0};
    MD_TRY(start(&out));
    if (pair)
        print_settings(out.stream, pair);
    for (int i = 0; pair && pair->named && i < sim->types; i++)
        for (int j = i; j < sim->types; j++)
            if (pair->named[md_pair_index(sim, i, j)])
                print_coeffs(out.stream, sim, i, j);
    return finish(&out, text);
}

const char *md_pair_data_style(const MdSim *sim) {
    const MdPair *pair = sim->pair;
    if (!pair || !pair->named || pair->hybrid)
        return NULL;
    return pair->term->style->absent_from_data_files || pair->term->style->many_body ? NULL : pair->name;
}

MdStatus md_pair_describe_types(const MdSim *sim, int i, int j, bool with_cutoff, char **text) {
    const MdPairTerm *term = sim->pair->term;
    MdPairEntry entry;
    Text out = {0};
    MD_TRY(md_pair_resolve(sim, term, i - 1, j - 1, &entry));
    MD_TRY(start(&out));
    print_params(out.stream, term, entry.param, 1 << MD_FROM_COEFF | with_cutoff << MD_FROM_EITHER,
                 term->style->data_omits_repeats);
    return finish(&out, text);
}

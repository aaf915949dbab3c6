// The pair settings as text, for restart and data files.
#include "base/memory.h"
#include "pair/pair.h"

#include <stdio.h>

static MdStatus finish(FILE *stream, char **written, char **text) {
    MdStatus status = fclose(stream) == 0 ? md_text_set(text, "%s", *written) : md_fail("Out of host memory");
    free(*written);
    return status;
}

static void print_values(FILE *stream, const double *values, int count) {
    for (int k = 0; k < count; k++)
        fprintf(stream, k ? " %.17g" : "%.17g", values[k]);
}

MdStatus md_pair_describe(const MdSim *sim, char **text) {
    static const char *const mixes[] = {"geometric", "arithmetic", "sixthpower"};
    const MdPair *pair = sim->pair;
    if (!pair)
        return md_text_set(text, "%s", "");
    char *written = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&written, &length);
    if (!stream)
        return md_fail("Out of host memory");
    fprintf(stream, "pair_style %s %.17g\n", pair->style->name, pair->cutoff);
    fprintf(stream, "pair_modify mix %s shift %s tail %s\n", mixes[pair->mix], pair->shift ? "yes" : "no",
            pair->tail ? "yes" : "no");
    for (int e = 0; pair->entries && e < sim->types * sim->types; e++) {
        if (!pair->entries[e].set)
            continue;
        fprintf(stream, "pair_coeff %d %d ", e / sim->types + 1, e % sim->types + 1);
        print_values(stream, pair->entries[e].param, pair->style->params);
        fputc('\n', stream);
    }
    return finish(stream, &written, text);
}

const char *md_pair_data_style(const MdSim *sim) {
    return sim->pair && sim->pair->entries ? sim->pair->style->name : NULL;
}

MdStatus md_pair_describe_types(const MdSim *sim, int i, int j, bool with_cutoff, char **text) {
    MdPairEntry entry;
    MD_TRY(md_pair_resolve(sim, i - 1, j - 1, &entry));
    char *written = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&written, &length);
    if (!stream)
        return md_fail("Out of host memory");
    print_values(stream, entry.param, sim->pair->style->params - !with_cutoff);
    return finish(stream, &written, text);
}

// The commands that choose a pair style and its parameters.
#include "pair/pair.h"

#include "base/memory.h"
#include "base/names.h"
#include "style_list.h"

#include <string.h>

#define DECLARE(name) extern MD_PAIR_STYLE(name);
MD_EACH_PAIR_STYLE(DECLARE)
#define ADDRESS(name) &md_pair_style_##name,
static const MdPairStyle *const styles[] = {MD_EACH_PAIR_STYLE(ADDRESS)};

void md_pair_free(MdSim *sim) {
    if (!sim->pair)
        return;
    md_buffer_free(sim, &sim->pair->coeffs);
    md_buffer_free(sim, &sim->pair->radius2);
    free(sim->pair->entries);
    free(sim->pair);
    sim->pair = NULL;
}

MdStatus md_pair_style(MdSim *sim, MdArgs *args) {
    const char *name = NULL;
    MD_TRY(md_args_word(args, "the style", &name));
    int position = 0;
    MD_TRY(md_name_find("pair_style", name, styles, MD_COUNT(styles), &position));
    const MdPairStyle *style = styles[position];
    if (!sim->pair || sim->pair->style != style) {
        md_pair_free(sim);
        MD_TRY(MD_NEW(sim->pair, 1));
        sim->pair->style = style;
    }
    MdPair *pair = sim->pair;
    // The GPU package of 2010 chose its devices here.
    int device = 0;
    if (md_args_take(args, "one/node") || md_args_take(args, "one/gpu") || md_args_take(args, "multi/gpu"))
        MD_TRY(md_args_int(args, "the GPU number", 0, INT32_MAX, &device));
    MD_TRY(md_args_nonnegative(args, "the cutoff", &pair->cutoff));
    for (int k = 0; pair->entries && k < sim->types * sim->types; k++)
        pair->entries[k].param[style->params - 1] = pair->cutoff;
    return MD_OK;
}

MdStatus md_pair_coeff(MdSim *sim, MdArgs *args) {
    MdPair *pair = sim->pair;
    MD_TRY(md_sim_needs_box(sim, args->command));
    if (!pair)
        return md_fail("pair_coeff: there is no pair_style yet");
    int first[2], last[2], cutoff = pair->style->params - 1;
    for (int k = 0; k < 2; k++)
        MD_TRY(md_args_range(args, "type", sim->types, &first[k], &last[k]));
    MdPairEntry entry = {.set = true};
    entry.param[cutoff] = pair->cutoff;
    for (int k = 0; k < cutoff || (k == cutoff && md_args_more(args)); k++)
        MD_TRY(md_args_real(args, pair->style->param[k].name, &entry.param[k]));
    if (first[0] == last[0] && first[1] == last[1] && first[0] > first[1]) {
        first[0] = last[0] = first[1];
        first[1] = last[1] = (int)strtol(args->word[0], NULL, 10);
    }
    if (first[0] > last[1])
        return md_fail("pair_coeff: the ranges name no pair with the first type at most the second");
    if (!pair->entries)
        MD_TRY(MD_NEW(pair->entries, sim->types * sim->types));
    for (int i = first[0]; i <= last[0]; i++)
        for (int j = md_max(i, first[1]); j <= last[1]; j++)
            pair->entries[(i - 1) * sim->types + j - 1] = entry;
    return MD_OK;
}

MdStatus md_pair_modify(MdSim *sim, MdArgs *args) {
    MdPair *pair = sim->pair;
    if (!pair)
        return md_fail("pair_modify: there is no pair_style yet");
    do {
        if (md_args_take(args, "mix"))
            MD_TRY(md_args_choice(args, "mix", "geometric arithmetic sixthpower", (int *)&pair->mix));
        else if (md_args_take(args, "shift"))
            MD_TRY(md_args_bool(args, "shift", &pair->shift));
        else if (md_args_take(args, "tail"))
            MD_TRY(md_args_bool(args, "tail", &pair->tail));
        else
            return md_args_unknown(args);
    } while (md_args_more(args));
    return MD_OK;
}

// pair_modify
#include "pair/pair.h"

#include <string.h>

// These tune Coulomb tables, and how LAMMPS arrives at the same sums.
static MdStatus skip_keyword(MdArgs *args) {
    bool flag = false;
    int bits = 0;
    double number = 0;
    if (md_args_take(args, "table") || md_args_take(args, "table/disp"))
        return md_args_int(args, "the bits of the table", 0, 32, &bits);
    if (md_args_take(args, "tabinner") || md_args_take(args, "tabinner/disp"))
        return md_args_real(args, "the inner cutoff of the table", &number);
    if (md_args_take(args, "neigh/trim") || md_args_take(args, "compute/tally"))
        return md_args_bool(args, args->word[args->next - 1], &flag);
    return md_args_take(args, "nofdotr") ? MD_OK : md_args_unknown(args);
}

static MdStatus take_special(MdPairTerm *term, MdArgs *args) {
    enum { BOTH = 2 };
    int which = 0;
    double weights[3];
    MD_TRY(md_args_choice(args, "special", "lj coul lj/coul", &which));
    for (int k = 0; k < 3; k++)
        MD_TRY(md_args_nonnegative(args, "a special weight", &weights[k]));
    for (int kind = 0; kind < 2; kind++)
        if (which == kind || which == BOTH) {
            term->has_special[kind] = true;
            memcpy(term->special[kind], weights, sizeof weights);
        }
    return MD_OK;
}

static MdStatus modify(MdPairTerm *term, MdArgs *args) {
    do {
        if (md_args_take(args, "mix")) {
            int rule = 0;
            MD_TRY(md_args_choice(args, "mix", "geometric arithmetic sixthpower", &rule));
            term->mix = rule;
        } else if (md_args_take(args, "shift")) {
            MD_TRY(md_args_bool(args, "shift", &term->shift));
        } else if (md_args_take(args, "tail")) {
            MD_TRY(md_args_bool(args, "tail", &term->tail));
        } else if (md_args_take(args, "compute")) {
            bool computes = true;
            MD_TRY(md_args_bool(args, "compute", &computes));
            term->idle = !computes;
        } else if (md_args_take(args, "special")) {
            MD_TRY(take_special(term, args));
        } else {
            MD_TRY(skip_keyword(args));
        }
    } while (md_args_more(args));
    return MD_OK;
}

MdStatus md_pair_modify(MdSim *sim, MdArgs *args) {
    MdPair *pair = sim->pair;
    if (!pair)
        return md_fail("pair_modify: there is no pair_style yet");
    if (pair->hybrid && md_args_take(args, "pair")) {
        MdPairTerm *term = NULL;
        MD_TRY(md_pair_term_arg(sim, args, &term));
        return modify(term, args);
    }
    for (int k = 0, first = args->next; k < pair->terms; k++) {
        args->next = first;
        MD_TRY(modify(&pair->term[k], args));
    }
    return MD_OK;
}

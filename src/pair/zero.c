// pair_style zero: no forces, but cells and ghosts that reach to a cutoff.
#include "pair/style.h"

enum { IGNORES_COEFFS };

static MdStatus read_settings(MdPairTerm *term, MdArgs *args) {
    term->option[IGNORES_COEFFS] = false;
    for (bool more = true; more;)
        if (md_args_take(args, "nocoeff"))
            term->option[IGNORES_COEFFS] = true;
        else
            more = md_args_take(args, "full");
    return MD_OK;
}

static MdStatus read_coeff(MD_UNUSED MdSim *sim, MdPairTerm *term, MdArgs *args, double *cutoff) {
    if (term->option[IGNORES_COEFFS])
        args->next = args->count;
    return md_args_more(args) ? md_args_real(args, "the cutoff", cutoff) : MD_OK;
}

MD_PAIR_STYLE(zero) = {"zero", {MD_PARAM_CUTOFF}, .read_settings = read_settings, .read_coeff = read_coeff};

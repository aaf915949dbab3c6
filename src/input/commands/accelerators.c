// Commands that tune how LAMMPS computes and change no result. mdrun makes these choices itself.
#include "input/command.h"

MD_COMMAND(suffix) {
    const char *suffix = NULL;
    MD_TRY(md_args_word(args, "the suffix", &suffix));
    args->next = args->count;
    return MD_OK;
}

MD_COMMAND(package) {
    int package = 0;
    MD_TRY(md_args_choice(args, "the package", "gpu kokkos omp intel", &package));
    args->next = args->count;
    return MD_OK;
}

MD_COMMAND(newton) {
    bool on = false;
    MD_TRY(md_args_bool(args, "the setting for pairs", &on));
    return md_args_more(args) ? md_args_bool(args, "the setting for bonds", &on) : MD_OK;
}

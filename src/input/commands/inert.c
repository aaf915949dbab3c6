// Commands about dihedrals, impropers and long-range solvers that general-purpose scripts carry, in the forms that ask
// for nothing.
#include "input/command.h"

static MdStatus take_none(MdArgs *args, const char *feature) {
    const char *style = NULL;
    if (md_args_take(args, "none"))
        return MD_OK;
    MD_TRY(md_args_word(args, "the style", &style));
    return md_fail("%s: style '%s' is not supported: it is a LAMMPS feature for %s", args->command, style, feature);
}

MD_COMMAND(dihedral_style) {
    return take_none(args, "dihedrals and impropers");
}

MD_COMMAND(improper_style) {
    return take_none(args, "dihedrals and impropers");
}

MD_COMMAND(kspace_style) {
    return take_none(args, "long-range solvers");
}

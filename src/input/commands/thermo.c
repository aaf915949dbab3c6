#include "io/thermo.h"
#include "input/command.h"

MD_COMMAND(thermo) {
    return md_interval_arg(args, 0, &sim->thermo->interval);
}

MD_COMMAND(thermo_style) {
    return md_thermo_style(sim, args);
}

MD_COMMAND(thermo_modify) {
    return md_thermo_modify(sim, args);
}

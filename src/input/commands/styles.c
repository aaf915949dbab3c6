// Defining fixes and computes.
#include "compute/compute.h"
#include "fix/fix.h"
#include "input/command.h"

MD_COMMAND(fix) {
    MD_TRY(md_sim_needs_box(sim, args->command));
    return md_fix_create(sim, args);
}

MD_COMMAND(compute) {
    MD_TRY(md_sim_needs_box(sim, args->command));
    return md_compute_create(sim, args);
}

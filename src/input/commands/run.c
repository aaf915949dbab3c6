#include "run/run.h"
#include "input/command.h"

MD_COMMAND(run) {
    int64_t steps = 0;
    MD_TRY(md_sim_needs_box(sim, args->command));
    MD_TRY(md_args_long(args, "the number of steps", 0, INT64_MAX / 2 - sim->step, &steps));
    MD_TRY(md_args_end(args));
    return md_run_dynamics(sim, (MdRunState){.last = sim->step + steps, .start = sim->step, .stop = sim->step + steps});
}

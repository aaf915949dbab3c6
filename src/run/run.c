// The Verlet loop, in LAMMPS's order of operations. It only plans; see plan/plan.h.
#include "run/run.h"

#include "base/clock.h"
#include "compute/compute.h"
#include "fix/fix.h"
#include "io/output.h"
#include "pair/pair.h"
#include "run/summary.h"

MdStatus md_run_prepare(MdSim *sim) {
    for (int type = 1; type <= sim->types; type++)
        if (sim->mass[type] == 0)
            return md_fail("The mass of type %d is not set", type);
    if (sim->neighbor.delay % sim->neighbor.every != 0)
        return md_fail("neigh_modify: delay must be 0 or a multiple of every");
    sim->wrap.remap_velocity = false;
    MD_TRY(md_pair_init(sim));
    MD_TRY(md_computes_init(sim));
    MD_TRY(md_fixes_call(sim, MD_INIT));
    return md_plan_setup(sim);
}

static MdStatus advance(MdSim *sim) {
    sim->step++;
    md_plan_new_epoch(sim);
    MD_TRY(md_fixes_call(sim, MD_INITIAL_INTEGRATE));
    MD_TRY(md_fixes_call(sim, MD_POST_INTEGRATE));
    MD_TRY(md_fixes_call(sim, MD_PRE_NEIGHBOR));
    md_outputs_announce(sim);
    MD_TRY(md_plan_neighbor(sim));
    MD_TRY(md_fixes_call(sim, MD_PRE_FORCE));
    MD_TRY(md_plan_forces(sim));
    MD_TRY(md_fixes_call(sim, MD_POST_FORCE));
    MD_TRY(md_fixes_call(sim, MD_FINAL_INTEGRATE));
    MD_TRY(md_fixes_call(sim, MD_END_OF_STEP));
    return md_outputs_write(sim, sim->step == sim->run.last || sim->run.stops);
}

MdStatus md_run_dynamics(MdSim *sim, int64_t last, int64_t start, int64_t stop) {
    sim->run = (MdRunState){.active = true, .first = sim->step, .last = last, .start = start, .stop = stop};
    MD_TRY(md_run_prepare(sim));
    MD_TRY(md_fixes_call(sim, MD_PRE_FORCE));
    MD_TRY(md_plan_forces(sim));
    MD_TRY(md_fixes_call(sim, MD_SETUP));
    MD_TRY(md_outputs_begin(sim));
    MD_TRY(md_plan_reset_counts(sim));

    sim->run.began = md_clock();
    while (sim->step < last && !sim->run.stops)
        MD_TRY(advance(sim));
    MD_TRY(md_plan_sync(sim));
    MD_TRY(md_outputs_end(sim));
    double seconds = md_clock() - sim->run.began;

    MD_TRY(md_fixes_call(sim, MD_POST_RUN));
    sim->run.active = sim->box_changes = false;
    return md_summary_print(sim, seconds);
}

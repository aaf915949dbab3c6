// The Verlet loop, in LAMMPS's order of operations. It only plans; see plan/plan.h.
#include "run/run.h"

#include "base/clock.h"
#include "bonded/bonded.h"
#include "compute/compute.h"
#include "fix/fix.h"
#include "io/thermo.h"
#include "pair/pair.h"
#include "run/progress.h"
#include "run/stop.h"
#include "run/summary.h"
#include "run/warnings.h"
#include "system/capacity.h"

MdStatus md_run_prepare(MdSim *sim) {
    MD_TRY(md_sim_needs_masses(sim, sim->run.minimizes ? "minimize" : "run"));
    if (sim->neighbor.delay % sim->neighbor.every != 0)
        return md_fail("neigh_modify: delay must be 0 or a multiple of every");
    sim->wrap.remap_velocity = false;
    sim->flip_beyond = sim->longest_dt = 0;
    sim->backend->precision = sim->run.minimizes ? MD_DOUBLE : sim->precision;
    if (sim->neighbor.ghost_cutoff > 0 && !sim->dry)
        MD_TRY(md_capacity_check_ghosts(sim));
    MD_TRY(md_pair_init(sim));
    MD_TRY(md_computes_init(sim));
    MD_TRY(md_fixes_call(sim, MD_INIT));
    MD_TRY(md_bonded_init(sim));
    MD_TRY(md_warn_about_settings(sim));
    return sim->dry ? MD_OK : md_plan_setup(sim);
}

static MdStatus advance(MdSim *sim) {
    MD_TRY(md_stop_poll(sim));
    md_plan_next_step(sim);
    MD_TRY(md_fixes_call(sim, MD_INITIAL_INTEGRATE));
    MD_TRY(md_fixes_call(sim, MD_POST_INTEGRATE));
    MD_TRY(md_fixes_call(sim, MD_PRE_EXCHANGE));
    md_outputs_announce(sim);
    MD_TRY(md_fixes_call(sim, MD_PRE_NEIGHBOR));
    MD_TRY(md_plan_neighbor(sim));
    MD_TRY(md_outputs_before_forces(sim));
    MD_TRY(md_fixes_call(sim, MD_PRE_FORCE));
    MD_TRY(md_plan_forces(sim));
    MD_TRY(md_fixes_call(sim, MD_POST_FORCE));
    MD_TRY(md_fixes_call(sim, MD_FINAL_INTEGRATE));
    MD_TRY(md_fixes_call(sim, MD_END_OF_STEP));
    return md_outputs_write(sim, sim->step == sim->run.last || sim->run.stops);
}

static MdStatus plan_first_forces(MdSim *sim) {
    MD_TRY(md_fixes_call(sim, MD_PRE_FORCE));
    MD_TRY(md_plan_forces(sim));
    return md_fixes_call(sim, MD_SETUP);
}

MdStatus md_run_set_up(MdSim *sim) {
    MD_TRY(md_run_prepare(sim));
    return plan_first_forces(sim);
}

// Finds what the start of a run would, and skips its steps.
static MdStatus pretend(MdSim *sim) {
    MdStatus status = md_run_prepare(sim);
    if (status == MD_OK)
        status = md_warn_about_dynamics(sim);
    if (status == MD_OK)
        status = md_thermo_check(sim);
    sim->step = sim->run.last;
    sim->run.active = sim->box_changes = false;
    return status;
}

MdStatus md_run_dynamics(MdSim *sim, MdRunState request) {
    request.active = true;
    request.first = sim->step;
    request.began = md_clock();
    request.continues &= md_plan_has_cells(sim);
    sim->box_changes = request.continues && sim->run.box_changed;
    sim->run = request;
    if (sim->time_lapses)
        md_sim_set_time(sim, sim->time_base);
    if (sim->dry)
        return pretend(sim);
    if (!request.continues)
        MD_TRY(md_run_prepare(sim));
    MD_TRY(md_warn_about_dynamics(sim));
    if (!request.continues)
        MD_TRY(plan_first_forces(sim));
    MD_TRY(md_outputs_begin(sim));
    MD_TRY(md_plan_reset_counts(sim));

    sim->run.began = md_clock();
    for (double due = md_progress_start(sim); sim->step < request.last && !sim->run.stops && !sim->run.halts;) {
        MD_TRY(advance(sim));
        if (request.after_step)
            MD_TRY(request.after_step(sim, request.context));
        md_progress_show(sim, &due);
    }
    MD_TRY(md_plan_sync(sim));
    MD_TRY(md_outputs_end(sim));
    double seconds = md_clock() - sim->run.began;

    MD_TRY(md_bonded_report(sim));
    MD_TRY(md_fixes_call(sim, MD_POST_RUN));
    sim->run.box_changed = sim->box_changes;
    sim->run.active = sim->box_changes = false;
    return request.brief ? md_summary_print_brief(sim, seconds) : md_summary_print(sim, seconds);
}

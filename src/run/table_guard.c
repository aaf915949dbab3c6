#include "run/table_guard.h"

#include "io/output.h"
#include "kernel/op/checks.h"
#include "plan/plan.h"

// Of a plain step: the opening kick and drift, the neighbour item and the forces; then the closing kick.
enum { OPENING_TICKETS = MD_FUSED_TICKETS - 1, CLOSING_TICKETS = 1 };

MdTableGuard md_table_guard_begin(const MdSim *sim) {
    return (MdTableGuard){md_plan_next_ticket(sim)};
}

MdStatus md_table_guard_plan(MdSim *sim, MdTableGuard *guard) {
    guard->ticket = md_plan_next_ticket(sim);
    if (!sim->forces.too_close)
        return MD_OK;
    return md_plan_atoms(sim, refuse_nan_force, MD_GROUP_ALL, &(MdRefuseNan){sim->forces.too_close}, MD_NO_SUM);
}

void md_table_guard_relax(MdSim *sim, MdTableGuard *guard) {
    guard->withdrawn = sim->forces.too_close && sim->forces.formulas == 1 &&
                       guard->ticket - guard->first_ticket == OPENING_TICKETS && md_plan_withdraw(sim, guard->ticket);
}

static bool writes_output(const MdSim *sim) {
    bool writes = sim->step == sim->run.last || sim->run.stops || sim->run.halts;
    for (const MdOutput *output = sim->outputs; output; output = output->next)
        writes |= output->due == sim->step;
    return writes;
}

MdStatus md_table_guard_end(MdSim *sim, MdTableGuard *guard) {
    if (!guard->withdrawn)
        return MD_OK;
    if (md_plan_next_ticket(sim) - guard->ticket > CLOSING_TICKETS || writes_output(sim))
        return md_table_guard_plan(sim, guard);
    const MdNeighborSettings *lists = &sim->neighbor;
    sim->wrap.not_finite = sim->forces.too_close;
    if (!lists->check || lists->once || md_max(lists->every, lists->delay) > 1) // the NaN has time to spread
        sim->wrap.not_finite = sim->forces.too_close = sim->forces.not_finite[0] =
            "since the last rebuild of the lists, it or an atom near it has come closer to another than the inner "
            "cutoff of their pair table";
    return MD_OK;
}

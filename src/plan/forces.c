// Planning an evaluation of the forces, and learning afterwards what it must tally.
#include "plan/queue.h"

#include <string.h>

MdStatus md_plan_sweep(MdSim *sim, const MdSweep *sweep) {
    MdPlan *plan = sim->plan;
    MdItem item = {MD_ITEM_SWEEP, .forces = {sweep, .energy = sweep ? sweep->energy : 0}};
    if (sweep && sweep->embeds)
        return md_queue_append(sim, item);
    item.forces.adds = plan->last_sweep >= 0;
    plan->last_sweep = plan->count;
    return md_queue_append(sim, item);
}

static MdStatus plan_sweeps(MdSim *sim) {
    sim->plan->last_sweep = -1;
    for (int k = 0; k < sim->forces.terms; k++)
        if (!sim->forces.term[k]->is_off)
            MD_TRY(sim->forces.term[k]->plan(sim, sim->forces.term[k]));
    return sim->plan->last_sweep < 0 ? md_plan_sweep(sim, NULL) : MD_OK;
}

static MdStatus plan_terms(MdSim *sim) {
    MdPlan *plan = sim->plan;
    plan->forces_item = plan->count;
    MD_TRY(plan_sweeps(sim));
    plan->items[plan->last_sweep].forces.closes = true;
    for (int k = plan->forces_item; k <= plan->last_sweep; k++)
        plan->items[k].evaluates = true;
    return MD_OK;
}

void md_plan_discard_forces(MdSim *sim) {
    sim->plan->owes_zero_forces = sim->plan->awaits_forces = true;
}

MdStatus md_plan_forces(MdSim *sim) {
    md_plan_discard_forces(sim);
    if (sim->forces.follow_variables)
        MD_TRY(sim->forces.follow_variables(sim));
    if (sim->forces.bonded && sim->forces.bonded->prepare)
        MD_TRY(sim->forces.bonded->prepare(sim));
    for (int k = 0; k < sim->forces.terms; k++)
        if (sim->forces.term[k]->prepare)
            MD_TRY(sim->forces.term[k]->prepare(sim, sim->forces.term[k]));
    sim->plan->owes_zero_forces = sim->plan->awaits_forces = false;
    sim->plan->forces_step = sim->step;
    sim->plan->tallied = MD_TALLY_NONE;
    sim->plan->epoch++;
    MD_TRY(plan_terms(sim));
    return sim->forces.bonded ? sim->forces.bonded->plan(sim) : MD_OK;
}

static MdStatus need_cells(const MdSim *sim) {
    return md_plan_has_cells(sim)
               ? MD_OK
               : md_fail("Energies and virials are not known for the system as it is now: use 'run 0' first");
}

MdStatus md_plan_begin_with_forces(MdSim *sim, int *mark) {
    MD_TRY(need_cells(sim));
    if (sim->plan->awaits_forces)
        return md_fail("A variable of the potential cannot depend directly on the energy of one sub-style of a hybrid. "
                       "Take that energy from a fix ave/time");
    *mark = sim->plan->count;
    return sim->plan->forces_item < 0 ? md_plan_share(sim, MD_FIELD_LIST(MD_X)) : MD_OK;
}

// They go before the sweeps, for what follows those may have moved the atoms.
void md_plan_end_with_forces(MdSim *sim, int mark) {
    MdPlan *plan = sim->plan;
    for (int moved = mark; moved < plan->count && plan->forces_item >= 0; moved++) {
        MdItem *first = plan->items + plan->forces_item, last = plan->items[plan->count - 1];
        last.step = first->step;
        memmove(first + 1, first, (size_t)(plan->count - 1 - plan->forces_item) * sizeof *first);
        *first = last;
    }
}

static MdStatus insert_bonded_tallies(MdSim *sim, MdTallyLevel level) {
    int mark = sim->plan->count;
    MD_TRY(sim->forces.bonded->plan_tallies(sim, level == MD_TALLY_ATOMS));
    md_plan_end_with_forces(sim, mark);
    return MD_OK;
}

static MdStatus request_tally(MdSim *sim, MdTallyLevel level) {
    MdPlan *plan = sim->plan;
    bool again = plan->forces_item < 0;
    // Whoever asks before a step's forces gets the last ones, which cannot be repeated once the atoms have moved.
    if ((plan->awaits_forces || plan->forces_step != sim->step) && plan->tally_at_stalls < level)
        plan->tally_at_stalls = level;
    if (plan->tallied >= level)
        return MD_OK;
    if (again) {
        MD_TRY(need_cells(sim));
        MD_TRY(plan_terms(sim));
    }
    if (sim->forces.bonded)
        MD_TRY(insert_bonded_tallies(sim, level));
    for (MdItem *item = plan->items + plan->forces_item; item < plan->items + plan->count; item++)
        if (item->kind == MD_ITEM_SWEEP && !item->forces.apart) {
            item->forces.tally = level;
            item->forces.keeps_forces |= again;
        }
    plan->tallied = level;
    return MD_OK;
}

MdStatus md_queue_tally_at_stall(MdSim *sim) {
    return sim->plan->forces_item < 0 ? MD_OK : request_tally(sim, sim->plan->tally_at_stalls);
}

MdStatus md_plan_tally(MdSim *sim, const double **totals) {
    *totals = sim->plan->totals;
    return request_tally(sim, MD_TALLY_TOTALS);
}

MdStatus md_plan_tally_atoms(MdSim *sim, int *field) {
    MdPlan *plan = sim->plan;
    if (plan->tally_field < 0)
        MD_TRY(md_field_add(sim, "tallies", 8, MD_TALLIES, MD_FIELD_SCRATCH, &plan->tally_field));
    *field = plan->tally_field;
    return request_tally(sim, MD_TALLY_ATOMS);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the device writes them
MdStatus md_plan_tally_apart(MdSim *sim, double *totals) {
    MdPlan *plan = sim->plan;
    int first = plan->count;
    MD_TRY(need_cells(sim));
    MD_TRY(plan_sweeps(sim));
    for (MdItem *item = plan->items + first; item < plan->items + plan->count; item++)
        if (item->kind == MD_ITEM_SWEEP) {
            item->forces.tally = MD_TALLY_TOTALS;
            item->forces.keeps_forces = true;
            item->forces.apart = totals;
        }
    MD_TRY(md_plan_combine_ranks(sim, MD_SUM(totals, MD_TOTALS)));
    return sim->forces.bonded ? sim->forces.bonded->tally_weighted(sim, totals + MD_TOTALS) : MD_OK;
}

MdStatus md_plan_tally_at_stalls(MdSim *sim, bool per_atom) {
    int field = 0;
    if (per_atom) // a stall is too late to make the field
        MD_TRY(md_plan_tally_atoms(sim, &field));
    sim->plan->tally_at_stalls = per_atom ? MD_TALLY_ATOMS : MD_TALLY_TOTALS;
    return MD_OK;
}

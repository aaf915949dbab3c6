// A rebuild: wrap, migrate, sort, fetch ghosts, list. On one rank in a fixed box the host waits for none of it.
#include "comm/comm.h"
#include "domain/balance.h"
#include "domain/domain.h"
#include "domain/halo.h"
#include "plan/queue.h"

#include <stdlib.h>

MdListDecision md_rebuild_decide(const MdSim *sim, const MdItem *neighbor) {
    const MdNeighborSettings *settings = &sim->neighbor;
    int64_t ago = neighbor->step - sim->plan->built;
    if (neighbor->neighbor.order != MD_REBUILD_IF_DUE)
        return MD_BUILD_LISTS;
    if (settings->once || ago < settings->delay || ago % settings->every != 0)
        return MD_KEEP_LISTS;
    return settings->check ? MD_CHECK_LISTS : MD_BUILD_LISTS;
}

MdStatus md_rebuild_lists(MdSim *sim, bool grow, bool afresh) {
    MdPlan *plan = sim->plan;
    MdBackend *b = sim->backend;
    if (sim->forces.sweeps) {
        MD_TRY(md_meter_begin(&plan->meter, b, MD_KERNEL_LIST, 1, 3 * sizeof(double), 0));
        MD_TRY(b->ops->list(b, &sim->forces.rule, &sim->box, grow, afresh));
        MD_TRY(md_meter_end(&plan->meter, b));
    }
    plan->lists_in_flight = !grow;
    if (grow)
        return md_device_wait(sim, -1);
    return md_comm_size(sim->comm) > 1 ? md_ranks_share_lists(sim) : b->ops->record(b, MD_EVENT_LISTS);
}

static MdStatus sort_owned(MdSim *sim, bool wrap) {
    MdBackend *b = sim->backend;
    int moved = (int)md_fields_bytes(sim, MD_FIELD_KEPT);
    // Beside the fields: positions and IDs are read to make the keys, which are written and read once.
    enum { KEY_SOURCE_BYTES = 32, KEY_BYTES = 28, BUILT_BYTES = 24 };
    MD_TRY(md_meter_begin(&sim->plan->meter, b, MD_KERNEL_SORT, 1, moved + KEY_SOURCE_BYTES + KEY_BYTES,
                          moved + KEY_BYTES + (b->view.field[MD_X_BUILT] ? BUILT_BYTES : 0)));
    MD_TRY(b->ops->sort(b, &(MdSortJob){.wrap = wrap, .rule = sim->wrap}));
    return md_meter_end(&sim->plan->meter, b);
}

MdStatus md_plan_recount(MdSim *sim, int added, int dropped) {
    MdBackend *b = sim->backend;
    enum { FEW_ATOMS = 256 };
    int64_t total[2] = {added, dropped};
    MD_TRY(md_plan_sync(sim));
    MD_TRY(md_comm_reduce_long(sim->comm, total, 2, MD_COMM_SUM));
    md_plan_force_rebuild(sim, false);
    if (!total[0] && !total[1])
        return MD_OK;
    b->view.count += added;
    b->view.ghosts = 0;
    MD_TRY(b->ops->sort(b, &(MdSortJob){0})); // after which no pass goes by the tiles of the old lists
    b->view.count -= dropped;
    sim->atom_count += total[0] - total[1];
    // Cells and tiles suit the number of atoms that they were chosen for.
    int64_t chosen_for = sim->plan->atoms_afresh;
    md_plan_force_rebuild(sim, 2 * llabs(sim->atom_count - chosen_for) > chosen_for + FEW_ATOMS);
    sim->atoms.host_current = false;
    sim->plan->epoch++;
    sim->plan->velocity_epoch++;
    return MD_OK;
}

MdStatus md_rebuild(MdSim *sim, MdRebuildOrder order, bool afresh) {
    MdView *view = &sim->backend->view;
    double radius = md_skin_reach(sim);
    bool split = md_comm_size(sim->comm) > 1, migrates = split || sim->lost != MD_LOST_ERROR,
         shrinks = md_sim_shrinks(sim);
    if (sim->box_changes && order == MD_REBUILD_MOVED && !md_ranks_use_hosts(sim))
        sim->box = view->alarm->box;
    else if (sim->box_changes)
        MD_TRY(md_device_copy(sim, &sim->box, view->box, sizeof sim->box));
    if (sim->box_changes && sim->flip_beyond > 0)
        MD_TRY(md_domain_flip(sim));
    if (shrinks)
        MD_TRY(md_domain_shrink_wrap(sim));
    if (sim->domain->balancer)
        MD_TRY(md_balance_before(sim, sim->domain->balancer));
    if (order == MD_REBUILD_AFRESH)
        sim->plan->atoms_afresh = sim->atom_count;
    if (afresh || sim->box_changes || shrinks || split)
        MD_TRY(md_domain_choose_cells(sim, radius, &view->grid));

    int remaining = view->count;
    if (migrates)
        MD_TRY(md_domain_migrate(sim, &remaining));
    MD_TRY(sort_owned(sim, !migrates));
    view->count = remaining;
    if (sim->domain->balancer)
        MD_TRY(md_balance_after(sim, sim->domain->balancer));
    if (split)
        MD_TRY(md_halo_build(sim, md_forces_halo(&sim->forces, radius)));
    if (sim->forces.bonded && sim->run.active)
        MD_TRY(sim->forces.bonded->rebuild(sim));
    return md_rebuild_lists(sim, afresh, afresh);
}

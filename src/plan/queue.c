// Runs the queue ahead of what the host knows.
//
// Two things can turn out otherwise than assumed: an atom has moved far enough for a rebuild, or new lists did not fit.
// The device then halts and skips what was launched after that point; the host goes back to that item and carries on.
#include "plan/queue.h"
#include "comm/comm.h"
#include "domain/halo.h"

// Ranks rebuild together, so they wait for each test and share its outcome.
static MdStatus share_halt(uint64_t *halt) {
    int64_t earliest = *halt == MD_RUNNING ? INT64_MAX : (int64_t)*halt;
    MD_TRY(md_comm_reduce_long(&earliest, 1, MD_COMM_MIN));
    *halt = earliest == INT64_MAX ? MD_RUNNING : (uint64_t)earliest;
    return MD_OK;
}

// Learns how the assumptions turned out. If one failed, plan->next goes back and `halted` is set.
static MdStatus confirm(MdSim *sim, bool *halted) {
    MdPlan *plan = sim->plan;
    MdBackend *b = sim->backend;
    uint64_t halt = MD_RUNNING;
    if (plan->checks_in_flight || plan->lists_in_flight)
        MD_TRY(md_device_wait(sim, plan->checks_in_flight ? -1 : MD_MARK_LISTS, &halt));
    if (plan->checks_in_flight && md_comm_size() > 1)
        MD_TRY(share_halt(&halt));
    plan->checks_in_flight = plan->lists_in_flight = false;
    *halted = halt != MD_RUNNING;
    if (!*halted)
        return MD_OK;

    b->view.ticket = halt / MD_HALT_REASONS;
    plan->next = (int)(b->view.ticket - plan->first_ticket);
    MdItem *item = &plan->items[plan->next];
    md_meter_discard(&plan->meter, b->view.ticket);
    if (b->view.field[MD_X] != item->neighbor.positions)
        md_backend_swap(b, MD_X);
    MD_TRY(md_device_resume(sim));
    if (halt % MD_HALT_REASONS == MD_HALT_FULL) {
        plan->next++;
        return md_rebuild_lists(sim, true, false);
    }
    item->neighbor.order = MD_REBUILD_NOW;
    plan->dangerous += item->step - plan->built == md_max(sim->neighbor.every, sim->neighbor.delay);
    return MD_OK;
}

static MdStatus run_neighbor(MdSim *sim) {
    MdPlan *plan = sim->plan;
    MdItem *item = &plan->items[plan->next];
    MdListDecision decision = md_rebuild_decide(sim, item);
    bool halted = false;
    item->neighbor.positions = sim->backend->view.field[MD_X];
    if (decision == MD_CHECK_LISTS && plan->checked != sim->backend->view.ticket)
        MD_TRY(md_launch_check(sim));
    if (decision == MD_BUILD_LISTS ||
        (decision == MD_CHECK_LISTS && (item->step >= plan->horizon || md_comm_size() > 1)))
        MD_TRY(confirm(sim, &halted));
    if (halted)
        return MD_OK;

    plan->next++;
    if (decision == MD_BUILD_LISTS) {
        bool afresh = item->neighbor.order == MD_REBUILD_AFRESH;
        // The next rebuild is expected after about as many steps as this one.
        plan->interval = afresh ? 0 : item->step - plan->built;
        plan->horizon = item->step + plan->interval + 1;
        plan->built = item->step;
        plan->builds++;
        MD_TRY(md_rebuild(sim, afresh));
        item->neighbor.positions = sim->backend->view.field[MD_X];
        return MD_OK;
    }
    if (decision == MD_CHECK_LISTS && item->step >= plan->horizon)
        plan->horizon = item->step + 2 + (item->step - plan->built) / 4;
    plan->halo_in_flight = md_comm_size() > 1;
    return plan->halo_in_flight ? md_halo_begin(sim, MD_FIELD(MD_X)) : MD_OK;
}

static MdStatus run_next(MdSim *sim) {
    MdPlan *plan = sim->plan;
    const MdItem *item = &plan->items[plan->next];
    sim->backend->view.ticket = plan->first_ticket + (uint64_t)plan->next;
    sim->backend->view.step = item->step;
    if (item->kind == MD_ITEM_FORCES)
        return md_launch_forces(sim);
    MD_TRY(md_launch_finish_halo(sim));
    switch (item->kind) {
    case MD_ITEM_NEIGHBOR:
        return run_neighbor(sim);
    case MD_ITEM_MAP:
        return md_launch_map(sim);
    case MD_ITEM_COMBINE:
        plan->next++;
        return md_launch_combine(sim, &item->reduction);
    case MD_ITEM_SHARE:
        plan->next++;
        plan->halo_in_flight = true;
        return md_halo_begin(sim, item->fields);
    default:
        return md_launch_pass(sim);
    }
}

MdStatus md_queue_drain(MdSim *sim) {
    MdPlan *plan = sim->plan;
    for (;;) {
        bool at_end = plan->next == plan->count, halted = false;
        if (at_end || md_meter_full(&plan->meter)) {
            MD_TRY(confirm(sim, &halted));
            if (halted)
                continue;
            if (at_end)
                break;
            MD_TRY(md_meter_collect(&plan->meter, sim->backend));
        }
        MD_TRY(run_next(sim));
    }
    MD_TRY(md_launch_finish_halo(sim));
    plan->first_ticket += (uint64_t)plan->count;
    plan->count = plan->next = plan->queued_steps = 0;
    plan->param_bytes = 0;
    plan->forces_item = -1;
    return MD_OK;
}

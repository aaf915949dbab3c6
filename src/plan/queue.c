// Runs the queue ahead of what the host knows.
//
// Two things can turn out otherwise than assumed: an atom has moved far enough for a rebuild, or new lists did not fit.
// The device then halts and skips what was launched after that point; the host goes back to that item and carries on.
#include "plan/queue.h"
#include "base/assert.h"
#include "comm/comm.h"
#include "domain/halo.h"

#include <string.h>

// The host plans about this far ahead: enough for long launches, and little enough to notice a request to stop soon.
enum { MOST_STEPS = 64, MOST_ITEMS = 1 << 14 };

static MdStatus await_outcome(MdSim *sim, uint64_t *halt) {
    MdPlan *plan = sim->plan;
    MD_TRY(md_launch_end_persistent(sim));
    if (plan->checks_in_flight)
        MD_TRY(md_device_wait_or_halt(sim));
    else if (plan->lists_in_flight)
        MD_TRY(md_device_wait(sim, MD_EVENT_LISTS));
    plan->checks_in_flight = plan->lists_in_flight = false;
    *halt = md_device_halt(sim);
    if (*halt)
        sim->backend->view.resumed = *halt;
    return MD_OK;
}

MdStatus md_queue_confirm(MdSim *sim, bool *halted) {
    uint64_t halt = 0;
    MD_TRY(md_comm_size(sim->comm) > 1 ? md_ranks_await_outcome(sim, &halt) : await_outcome(sim, &halt));
    *halted = halt != 0;
    if (halt)
        return md_queue_go_back(sim, halt);
    sim->plan->settled = sim->plan->next;
    return MD_OK;
}

MdStatus md_queue_go_back(MdSim *sim, uint64_t halt) {
    MdPlan *plan = sim->plan;
    MdBackend *b = sim->backend;
    int64_t reached = (int64_t)(halt / MD_HALT_REASONS - plan->first_ticket);
    MD_ASSERT(plan->settled <= reached && reached <= plan->next);
    plan->settled = plan->next = (int)reached;
    MD_ASSERT(plan->next < plan->count && plan->items[plan->next].kind == MD_ITEM_NEIGHBOR);
    MdItem *item = &plan->items[plan->next];
    plan->checked = 0; // the device has skipped any later test
    b->view.ticket = halt / MD_HALT_REASONS;
    md_meter_discard(&plan->meter, b->view.ticket, item->step);
    if (b->view.field[MD_X] != item->neighbor.positions)
        md_backend_swap(b, MD_X);
    MD_ASSERT(b->view.field[MD_X] == item->neighbor.positions);
    if (halt % MD_HALT_REASONS == MD_HALT_FULL) {
        MD_ASSERT(item->step == plan->built);
        plan->next++;
        return md_rebuild_lists(sim, true, false);
    }
    MD_ASSERT(md_rebuild_decide(sim, item) == MD_CHECK_LISTS);
    item->neighbor.order = MD_REBUILD_MOVED;
    plan->dangerous += item->step - plan->built == md_max(sim->neighbor.every, sim->neighbor.delay);
    return MD_OK;
}

// Whether the host must know the outcome of all earlier work before it passes this item.
static bool needs_outcome(const MdSim *sim, const MdItem *item) {
    MdListDecision decision = item->kind == MD_ITEM_NEIGHBOR ? md_rebuild_decide(sim, item) : MD_KEEP_LISTS;
    return decision == MD_BUILD_LISTS ||
           (decision == MD_CHECK_LISTS && (item->step >= sim->plan->horizon || md_ranks_use_hosts(sim)));
}

static MdStatus rebuild(MdSim *sim, MdItem *item) {
    MdPlan *plan = sim->plan;
    int64_t interval = item->neighbor.order == MD_REBUILD_AFRESH ? 0 : item->step - plan->built;
    MD_ASSERT(!plan->checks_in_flight && !plan->lists_in_flight && !sim->backend->in_persistent);
    plan->built = item->step;
    plan->interval[1] = plan->interval[0];
    plan->interval[0] = interval;
    plan->builds++;
    plan->hosts_are_here = true; // by the migration
    MD_TRY(md_skin_rebuild(sim, item->neighbor.order, item->step));
    // The next rebuild is expected after about as many steps. Going too far costs the persistent kernel next to
    // nothing.
    plan->horizon = item->step + interval + 1 + (md_launch_persists(sim) ? 2 + interval / 2 : 0);
    if (sim->run.minimizes) // the host waits after each evaluation anyway
        plan->horizon = INT64_MAX;
    item->neighbor.positions = sim->backend->view.field[MD_X];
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
    if (decision == MD_BUILD_LISTS) {
        MD_TRY(md_queue_confirm(sim, &halted));
        plan->next += !halted;
        return halted ? MD_OK : rebuild(sim, item);
    }

    plan->next++;
    plan->checks_in_flight |= decision == MD_CHECK_LISTS;
    if (md_comm_size(sim->comm) > 1)
        MD_TRY(md_halo_begin(sim, MD_FIELD_LIST(MD_X), &plan->halo_in_flight));
    if (needs_outcome(sim, item) && !md_ranks_defer_check(sim, item))
        MD_TRY(md_queue_confirm(sim, &halted));
    if (!halted && decision == MD_CHECK_LISTS && item->step >= plan->horizon)
        plan->horizon = item->step + 2 + (item->step - plan->built) / 4;
    return MD_OK;
}

static MdStatus run_next(MdSim *sim) {
    MdPlan *plan = sim->plan;
    const MdItem *item = &plan->items[plan->next];
    bool halted = false;
    if (md_ranks_owe_check(sim) && !item->evaluates)
        return md_queue_confirm(sim, &halted);
    if (item->kind != MD_ITEM_NEIGHBOR || md_rebuild_decide(sim, item) != MD_BUILD_LISTS)
        MD_TRY(md_ranks_gather_hosts(sim));
    sim->backend->view.ticket = plan->first_ticket + (uint64_t)plan->next;
    sim->backend->view.step = item->step;
    if (item->kind == MD_ITEM_SWEEP)
        return md_launch_forces(sim);
    MD_TRY(md_launch_finish_halo(sim));
    switch (item->kind) {
    case MD_ITEM_NEIGHBOR:
        return run_neighbor(sim);
    case MD_ITEM_MAP:
        return md_launch_map(sim);
    case MD_ITEM_COMBINE:
        plan->next++;
        return md_ranks_sum(sim, MD_NO_SUM, item->reduction);
    case MD_ITEM_SHARE:
        plan->next++;
        return md_halo_begin(sim, item->fields, &plan->halo_in_flight);
    default:
        return md_launch_pass(sim);
    }
}

static bool enough_planned(const MdSim *sim) {
    const MdPlan *plan = sim->plan;
    double steps = (double)(sim->step - plan->items[plan->next].step);
    return steps >= MOST_STEPS || plan->count - plan->next >= MOST_ITEMS ||
           steps * (double)sim->atom_count / md_comm_size(sim->comm) >= sim->backend->atom_steps_ahead;
}

static MdStatus fetch_globals(MdSim *sim) {
    MdGlobals *globals = &sim->globals;
    MD_TRY(md_launch_end_persistent(sim));
    return md_device_copy(sim, globals->mirror, globals->device, (size_t)globals->used * sizeof(double));
}

// Launches the items before `end`. With `all` it then fetches the global values, and learns whether any has halted.
// Without, it returns where it would have to wait, unless enough is planned beyond that point: the host so plans while
// the device works.
static MdStatus launch_items(MdSim *sim, int end, bool all) {
    MdPlan *plan = sim->plan;
    MD_TRY(md_fields_send_table(sim));
    for (plan->end = end;;) {
        bool at_end = plan->next == end, halted = false;
        MD_ASSERT(plan->next <= end && end <= plan->count);
        if (!at_end && !all && needs_outcome(sim, &plan->items[plan->next]) && !enough_planned(sim))
            break;
        bool collects = md_meter_full(&plan->meter, !md_ranks_owe_check(sim));
        if (at_end && all)
            MD_TRY(fetch_globals(sim));
        if ((at_end && (all || plan->next - plan->settled >= MOST_ITEMS)) || collects ||
            (md_comm_size(sim->comm) == 1 && md_device_halt(sim))) // several must learn of it at the same item
            MD_TRY(md_queue_confirm(sim, &halted));
        if (halted)
            continue;
        if (collects)
            MD_TRY(md_meter_collect(&plan->meter, sim->backend));
        if (at_end)
            break;
        MD_TRY(run_next(sim));
    }
    if (!plan->checks_in_flight && !plan->lists_in_flight)
        plan->settled = plan->next;
    MD_TRY(md_launch_end_persistent(sim));
    return md_launch_finish_halo(sim);
}

static MdStatus launch_until(MdSim *sim, int end, bool all) {
    sim->plan->hosts_are_here = false;
    MdStatus status = launch_items(sim, end, all);
    if (status != MD_OK)
        md_ranks_leave(sim);
    return status;
}

static bool has_params(const MdItem *item) {
    return item->kind == MD_ITEM_ATOMS || item->kind == MD_ITEM_MAP || item->kind == MD_ITEM_SCALAR;
}

static void drop_settled(MdPlan *plan) {
    size_t first_byte = plan->param_bytes;
    plan->count -= plan->settled;
    for (int k = 0; k < plan->count; k++) {
        MdItem *item = &plan->items[k];
        *item = item[plan->settled];
        first_byte = has_params(item) && item->op.offset < first_byte ? item->op.offset : first_byte;
    }
    for (int k = 0; k < plan->count; k++)
        if (has_params(&plan->items[k]))
            plan->items[k].op.offset -= first_byte;
    plan->param_bytes -= first_byte;
    if (plan->param_bytes)
        memmove(plan->params, plan->params + first_byte, plan->param_bytes);
    plan->first_ticket += (uint64_t)plan->settled;
    plan->forces_item = plan->forces_item < plan->next ? -1 : plan->forces_item - plan->settled;
    plan->next -= plan->settled;
    plan->settled = 0;
}

MdStatus md_queue_drain(MdSim *sim) {
    MD_TRY(launch_until(sim, sim->plan->count, true));
    drop_settled(sim->plan);
    MD_ASSERT(sim->plan->count == 0 && !sim->plan->halo_in_flight);
    return MD_OK;
}

MdStatus md_queue_advance(MdSim *sim) {
    MdPlan *plan = sim->plan;
    if (!enough_planned(sim))
        return MD_OK;
    MD_TRY(launch_until(sim, plan->forces_item < 0 ? plan->count : plan->forces_item, false));
    if (plan->settled > plan->count - plan->count / 4)
        drop_settled(plan);
    return MD_OK;
}

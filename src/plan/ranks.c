// What the ranks must tell each other within a step: their sums, and whether an atom has moved too far.
//
// Devices that can meet do that among themselves (kernel/meeting.h), and the hosts run ahead as on one rank. Otherwise
// it takes a collective, and a test of the distances is *owed* until one has carried its outcome. Between nodes the
// forces start before that, so that the collective can overlap them or wait for their sums. Such work is *tentative*:
// it leaves the old positions and velocities in the spares, and a rebuild goes back to those.
#include "base/assert.h"
#include "comm/comm.h"
#include "domain/transport.h"
#include "kernel/op/values.h"
#include "plan/queue.h"

static bool devices_meet(const MdSim *sim) {
    return md_comm_size(sim->comm) > 1 && md_transport_meets(sim->job->channels);
}

bool md_ranks_use_hosts(const MdSim *sim) {
    return md_comm_size(sim->comm) > 1 && !devices_meet(sim);
}

bool md_ranks_owe_check(const MdSim *sim) {
    return sim->plan->checks_in_flight && md_ranks_use_hosts(sim);
}

// MPI would wait without a limit for a rank that the device has already given up on.
MdStatus md_ranks_gather_hosts(MdSim *sim) {
    if (sim->plan->hosts_are_here || !devices_meet(sim))
        return MD_OK;
    sim->plan->hosts_are_here = true;
    MD_TRY(md_device_wait_or_halt(sim));
    return md_comm_agree(sim->comm);
}

void md_ranks_leave(MdSim *sim) {
    sim->backend->meets_next = false;
    if (!devices_meet(sim))
        return;
    MdMeeting meeting = md_transport_meeting(sim->job->channels);
    meeting.leaves = true;
    (void)sim->backend->ops->meet(sim->backend, &meeting, NULL); // if this fails too, the others run out of patience
}

// Devices that meet halt together. Else each host sees to its own lists, before anything depends on them.
MdStatus md_ranks_share_lists(MdSim *sim) {
    MdBackend *b = sim->backend;
    if (devices_meet(sim)) {
        MdMeeting meeting = md_transport_meeting(sim->job->channels);
        MD_TRY(b->ops->meet(b, &meeting, NULL));
        return b->ops->record(b, MD_EVENT_LISTS);
    }
    sim->plan->lists_in_flight = false;
    MD_TRY(md_device_wait(sim, -1));
    if (!md_device_halt(sim))
        return MD_OK;
    b->view.resumed = md_device_halt(sim);
    return md_rebuild_lists(sim, true, false);
}

// ---- Tentative work

// Where rebuilds come at a steady pace, the forces of the next such step would most likely be wasted.
bool md_ranks_defer_check(const MdSim *sim, const MdItem *neighbor) {
    const MdPlan *plan = sim->plan;
    bool is_expected = plan->interval[0] == plan->interval[1] && neighbor->step == plan->built + plan->interval[0];
    return md_comm_node_size(sim->comm) < md_comm_size(sim->comm) && !is_expected;
}

bool md_ranks_can_take_back(const MdPass *pass) {
    MdRange sums = {(const char *)pass->reduction.into, pass->reduction.count * (int)sizeof(double), .writes = true};
    bool lasts = pass->uses & MD_ADDS_UP;
    for (const MdPassOp *op = pass->op; op < pass->op + pass->atom_ops; op++)
        for (const MdRange *range = op->range; range < op->range + op->ranges; range++)
            lasts |= range->writes || md_ranges_conflict(range, 1, &sums, 1);
    return !lasts;
}

static MdStatus work_on_copy(MdSim *sim, int field) {
    MdBackend *b = sim->backend;
    MD_TRY(md_device_copy(sim, b->spare[field], b->view.field[field], (size_t)b->view.stride * sizeof(double[3])));
    md_backend_swap(b, field);
    return MD_OK;
}

MdStatus md_ranks_begin_tentative(MdSim *sim, unsigned uses) {
    MdBackend *b = sim->backend;
    b->keeps_velocities = b->moves_to_spare && uses & MD_STORE_V;
    if (!b->moves_to_spare && uses & MD_STORE_X)
        MD_TRY(work_on_copy(sim, MD_X));
    if (!b->moves_to_spare && uses & MD_STORE_V) {
        MD_TRY(work_on_copy(sim, MD_V));
        sim->plan->has_old_velocities = true;
    }
    return MD_OK;
}

void md_ranks_end_tentative(MdSim *sim) {
    MdBackend *b = sim->backend;
    if (b->keeps_velocities) {
        md_backend_swap(b, MD_V);
        sim->plan->has_old_velocities = md_ranks_owe_check(sim);
    }
    b->keeps_velocities = false;
}

void md_ranks_take_back(MdSim *sim) {
    if (sim->plan->has_old_velocities)
        md_backend_swap(sim->backend, MD_V);
    sim->plan->has_old_velocities = sim->backend->keeps_velocities = false;
}

// ---- Outcomes

// A test that belongs to an item still to be launched is known on this rank alone.
static uint64_t halt_so_far(const MdSim *sim) {
    uint64_t halt = md_device_halt(sim);
    return halt / MD_HALT_REASONS < sim->plan->first_ticket + (uint64_t)sim->plan->next ? halt : 0;
}

// The device may have halted there too, or at the next step's test, or not at all.
static MdStatus forget_own_halt(MdSim *sim) {
    MdView *view = &sim->backend->view;
    MD_TRY(md_device_wait(sim, -1));
    if (!md_device_halt(sim))
        return MD_OK;
    view->alarm->halt = view->resumed;
    return md_device_upload(sim, &view->signal->halt, &view->resumed, sizeof view->resumed);
}

// The one collective of a step. It carries the test that is owed, once the device has run that.
static MdStatus combine_on_hosts(MdSim *sim, double *values, int sums, int maxima, uint64_t *halt) {
    MdPlan *plan = sim->plan;
    int64_t latest = plan->checks_in_flight ? (int64_t)halt_so_far(sim) : 0;
    MD_TRY(md_comm_combine(sim->comm, values, sums, maxima, &latest));
    *halt = (uint64_t)latest;
    plan->checks_in_flight = false;
    plan->has_old_velocities &= *halt != 0;
    if (!*halt)
        return MD_OK;
    plan->halo_in_flight = false;
    md_ranks_take_back(sim);
    return forget_own_halt(sim);
}

MdStatus md_ranks_await_outcome(MdSim *sim, uint64_t *halt) {
    MdPlan *plan = sim->plan;
    *halt = 0;
    if (!plan->checks_in_flight && !plan->lists_in_flight)
        return MD_OK;
    if (md_ranks_use_hosts(sim)) {
        MD_TRY(md_device_wait(sim, MD_EVENT_HALO)); // the ghosts are packed after the test
        return combine_on_hosts(sim, NULL, 0, 0, halt);
    }
    MD_TRY(plan->checks_in_flight ? md_device_wait_or_halt(sim) : md_device_wait(sim, MD_EVENT_LISTS));
    plan->checks_in_flight = plan->lists_in_flight = false;
    if (!(*halt = halt_so_far(sim)))
        return MD_OK;
    sim->backend->view.resumed = *halt;
    plan->hosts_are_here = false; // and another device may still be in that meeting
    return MD_OK;
}

// ---- Sums

static MdStatus sum_on_hosts(MdSim *sim, MdReduction totals, MdReduction sums) {
    MdBuffer *joined = &sim->plan->joined;
    int count = totals.count + sums.count, maxima = sums.maximum ? sums.count : 0;
    uint64_t halt = 0;
    joined->kind = MD_PINNED_MEMORY;
    MD_TRY(md_buffer_reserve(sim, joined, (size_t)count * sizeof(double)));
    MdJoinValues join = {{totals, sums}, joined->data};
    MD_TRY(md_device_map(sim, join_values, &join, count));
    MD_TRY(md_device_wait(sim, -1));
    MD_TRY(combine_on_hosts(sim, join.joined, count - maxima, maxima, &halt));
    if (halt)
        return md_queue_go_back(sim, halt);
    join.splits = true;
    return md_device_map(sim, join_values, &join, count);
}

// Those that do not fit into one notice take several meetings.
static MdStatus sum_on_devices(MdSim *sim, MdReduction totals, MdReduction sums) {
    MdBackend *b = sim->backend;
    b->meets_next = false;
    MD_ASSERT(!totals.count || totals.count + sums.count <= MD_NOTICE_VALUES);
    do {
        MdMeeting meeting = md_transport_meeting(sim->job->channels);
        MdPass then;
        meeting.part[0] = totals;
        meeting.part[1] = sums;
        meeting.part[1].count = md_min(sums.count, MD_NOTICE_VALUES);
        sums.count -= meeting.part[1].count;
        if (sums.count)
            sums.into += MD_NOTICE_VALUES;
        else
            md_launch_take_scalars(sim, &then);
        MD_TRY(b->ops->meet(b, &meeting, !sums.count && then.ops ? &then : NULL));
    } while (sums.count);
    return MD_OK;
}

void md_ranks_expect_sums(MdSim *sim, bool any) {
    sim->backend->meets_next = any && devices_meet(sim);
}

MdStatus md_ranks_sum(MdSim *sim, MdReduction totals, MdReduction sums) {
    if (md_comm_size(sim->comm) == 1 || (!totals.count && !sums.count))
        return MD_OK;
    return devices_meet(sim) ? sum_on_devices(sim, totals, sums) : sum_on_hosts(sim, totals, sums);
}

// Turns queued items into launches, fusing those that no reduction separates.
#include "comm/comm.h"
#include "domain/halo.h"
#include "kernel/op/average.h"
#include "kernel/op/values.h"
#include "plan/queue.h"

#include <string.h>

enum { VECTOR_BYTES = 3 * sizeof(double) };

static MdReduction reduction_of(const MdItem *item) {
    return item->reduction.optional ? MD_NO_SUM : item->reduction;
}

MdStatus md_launch_finish_halo(MdSim *sim) {
    if (!sim->plan->halo_in_flight)
        return MD_OK;
    sim->plan->halo_in_flight = false;
    return md_halo_finish(sim);
}

bool md_launch_persists(const MdSim *sim) {
    return sim->backend->offers_persistent && sim->backend->has_lists && sim->run.active && !sim->run.minimizes &&
           md_comm_size(sim->comm) == 1 && sim->forces.sweeps == 1 + sim->forces.sweep->embeds &&
           !sim->forces.rule.inputs_change && !sim->forces.needs_launches;
}

static MdStatus begin_persistent(MdSim *sim) {
    if (sim->backend->in_persistent || !md_launch_persists(sim))
        return MD_OK;
    MD_TRY(md_meter_begin(&sim->plan->meter, sim->backend, MD_KERNEL_STEP, 0, 0, 0));
    sim->backend->in_persistent = true;
    return MD_OK;
}

MdStatus md_launch_end_persistent(MdSim *sim) {
    MdBackend *b = sim->backend;
    if (!b->in_persistent)
        return MD_OK;
    b->in_persistent = false;
    MD_TRY(b->ops->end_persistent(b));
    return md_meter_end_persistent(&sim->plan->meter, b);
}

static bool is_skipped(const MdItem *item) {
    return item->reduction.optional && !item->reduction.count;
}

// Adds the next item to the pass if it is of this kind and fits.
static bool join(MdPlan *plan, MdItemKind kind, MdPass *pass) {
    if (plan->next == plan->end)
        return false;
    const MdItem *item = &plan->items[plan->next];
    int bytes = (int)md_padded(item->op.bytes);
    if (item->kind != kind || pass->ops == MD_PASS_OPS || pass->bytes + bytes > MD_PASS_BYTES)
        return false;
    plan->next++;
    if (is_skipped(item))
        return true;
    pass->op[pass->ops++] = (MdPassOp){item->op.id,
                                       item->op.group,
                                       item->op.wave,
                                       bytes,
                                       item->op.ranges,
                                       plan->params + item->op.offset,
                                       md_item_ranges(plan, item)};
    pass->bytes += bytes;
    pass->uses |= item->op.uses;
    return true;
}

// Whether an operation of the pass would read sums that are not complete before it ends, if the next item, an atom
// operation, joined: the totals of its sweep, or what another operation adds to.
static bool reads_open_sums(const MdPlan *plan, const MdPass *pass, const double *totals) {
    const MdItem *item = &plan->items[plan->next];
    MdRange tallied = {(const char *)totals, MD_TOTALS * sizeof *totals, .writes = true};
    bool reads = false;
    for (const MdRange *range = md_item_ranges(plan, item), *end = range + item->op.ranges; range < end; range++) {
        reads |= totals && md_ranges_conflict(range, 1, &tallied, 1);
        for (const MdPassOp *op = pass->op; op < pass->op + pass->ops; op++)
            for (int k = 0; k < op->ranges; k++)
                reads |= range->writes != op->range[k].writes && md_ranges_conflict(range, 1, &op->range[k], 1);
    }
    return reads;
}

static bool next_is(const MdPlan *plan, int at, MdItemKind kind) {
    return at < plan->count && plan->items[at].kind == kind;
}

// Whether the items from here on replace the forces before anything can read them.
static bool forces_expire(const MdPlan *plan, int at) {
    if (!next_is(plan, at++, MD_ITEM_NEIGHBOR))
        return false;
    while (next_is(plan, at, MD_ITEM_SHARE)
               ? plan->items[at].fields.field[0] >= MD_CORE_FIELDS
               : next_is(plan, at, MD_ITEM_MAP) && plan->items[at].op.uses & MD_FEEDS_SWEEP)
        at++;
    return next_is(plan, at, MD_ITEM_SWEEP) && !plan->items[at].forces.keeps_forces;
}

static bool has_last_stage(const MdPass *pass) {
    return pass->reduction.count || pass->ops > pass->atom_ops;
}

static void start_pass(const MdSim *sim, MdPass *pass) {
    memset(pass, 0, offsetof(MdPass, op));
    pass->check = (MdCheck){sim->forces.skin, sim->plan->skin.is_chosen ? md_skin_reach(sim) : 0, sim->box_changes};
}

void md_launch_take_scalars(MdSim *sim, MdPass *pass) {
    start_pass(sim, pass);
    while (join(sim->plan, MD_ITEM_SCALAR, pass))
        ;
}

// Takes all items that can run as one pass, after a sweep that leaves these totals or NULL. Unless it `keeps_positions`
// as they were to its end, a pass that reads those of other atoms must move none.
static void gather(MdSim *sim, MdPass *pass, const double *totals, bool keeps_positions) {
    MdPlan *plan = sim->plan;
    start_pass(sim, pass);
    while (!pass->reduction.count && next_is(plan, plan->next, MD_ITEM_ATOMS) && !reads_open_sums(plan, pass, totals) &&
           (keeps_positions || !(pass->uses & MD_READ_OTHERS) || !(plan->items[plan->next].op.uses & MD_STORE_X)) &&
           join(plan, MD_ITEM_ATOMS, pass))
        pass->reduction = reduction_of(&plan->items[plan->next - 1]);
    pass->atom_ops = pass->ops;
    if (md_comm_size(sim->comm) == 1 || !(pass->reduction.count || totals)) // else other ranks must be heard first
        while (join(plan, MD_ITEM_SCALAR, pass))
            ;
    pass->forces_expire = forces_expire(plan, plan->next);
    if (pass->forces_expire)
        pass->uses &= ~MD_STORE_F;
}

// The device will have run the test of the neighbour item at plan->next, with the positions then in this block.
static void expect_check(MdSim *sim, void *positions) {
    MdPlan *plan = sim->plan;
    plan->checks_in_flight |= md_comm_size(sim->comm) == 1; // else the others hear of it only at that item
    plan->checked = plan->first_ticket + (uint64_t)plan->next;
    plan->items[plan->next].neighbor.positions = positions;
}

static void add_check(MdSim *sim, MdPass *pass, void *positions) {
    expect_check(sim, positions);
    pass->checks = true;
    pass->check_ticket = (int)(sim->plan->checked - sim->backend->view.ticket);
    pass->uses |= MD_READ_X;
}

static bool may_check(const MdSim *sim, const MdPass *pass) {
    const MdPlan *plan = sim->plan;
    return pass->ops == pass->atom_ops && next_is(plan, plan->next, MD_ITEM_NEIGHBOR) &&
           md_rebuild_decide(sim, &plan->items[plan->next]) == MD_CHECK_LISTS;
}

static int vector_bytes(unsigned uses) {
    return VECTOR_BYTES * __builtin_popcount(uses);
}

static MdStatus run_pass(MdSim *sim, const MdPass *pass) {
    MdBackend *b = sim->backend;
    int read = vector_bytes(pass->uses & (MD_READ_X | MD_READ_V | MD_READ_F)) + VECTOR_BYTES * pass->checks;
    // Without sums the persistent kernel gives the same bits as another, so one pass before a map is not worth it.
    const MdPlan *plan = sim->plan;
    if (pass->reduction.count || (plan->next < plan->end && plan->items[plan->next].kind != MD_ITEM_MAP))
        MD_TRY(begin_persistent(sim));
    MD_TRY(md_meter_begin(&sim->plan->meter, b, MD_KERNEL_PASS, 1, read ? read + 2 * (int)sizeof(int) : 0,
                          vector_bytes(pass->uses & MD_STORES)));
    MD_TRY(b->ops->pass(b, pass));
    return md_meter_end(&sim->plan->meter, b);
}

MdStatus md_launch_pass(MdSim *sim) {
    MdPass pass;
    gather(sim, &pass, NULL, false);
    if (may_check(sim, &pass))
        add_check(sim, &pass, sim->backend->view.field[MD_X]);
    md_ranks_expect_sums(sim, pass.reduction.count);
    MD_TRY(run_pass(sim, &pass));
    return md_ranks_sum(sim, MD_NO_SUM, pass.reduction);
}

MdStatus md_launch_check(MdSim *sim) {
    MdPass pass;
    start_pass(sim, &pass);
    add_check(sim, &pass, sim->backend->view.field[MD_X]);
    return run_pass(sim, &pass);
}

MdStatus md_launch_map(MdSim *sim) {
    MdPlan *plan = sim->plan;
    MdBackend *b = sim->backend;
    const MdItem *item = &plan->items[plan->next++];
    MdReduction reduction = reduction_of(item);
    int count = item->op.count < 0 ? item->op.count / MD_OWNED * b->view.count : item->op.count;
    MD_TRY(md_launch_end_persistent(sim));
    MD_TRY(md_meter_begin(&plan->meter, b, MD_KERNEL_MAP, 1, 0, 0));
    md_ranks_expect_sums(sim, reduction.count);
    MD_TRY(b->ops->map(b, item->op.id, plan->params + item->op.offset, count, &reduction));
    MD_TRY(md_meter_end(&plan->meter, b));
    return md_ranks_sum(sim, MD_NO_SUM, reduction);
}

// Whether two items of a step that has no sums do the same.
static bool alike(const MdPlan *plan, const MdItem *a, const MdItem *b) {
    if (a->kind != b->kind || a->kind == MD_ITEM_NEIGHBOR)
        return a->kind == b->kind;
    if (a->kind == MD_ITEM_SWEEP)
        return a->forces.sweep == b->forces.sweep && a->forces.energy == b->forces.energy && !b->forces.tally;
    return a->op.id == b->op.id && a->op.group == b->op.group && a->op.bytes == b->op.bytes &&
           a->reduction.optional == b->reduction.optional && a->reduction.count == b->reduction.count &&
           memcmp(plan->params + a->op.offset, plan->params + b->op.offset, a->op.bytes) == 0;
}

// The job's one step ends before the neighbour item at plan->next. Adds the steps after it that do the same and can run
// without the host, and stops at the neighbour item of the last.
static void repeat_steps(MdSim *sim, MdForceJob *job, void *const blocks[2]) {
    MdPlan *plan = sim->plan;
    const MdItem *first = &plan->items[plan->next + 1 - job->tickets];
    for (; job->steps < MD_MAX_REPEATS && plan->next + job->tickets < plan->end; job->steps++) {
        const MdItem *neighbor = &plan->items[plan->next];
        MdListDecision decision = md_rebuild_decide(sim, neighbor);
        bool repeats = decision == MD_KEEP_LISTS || (decision == MD_CHECK_LISTS && neighbor->step < plan->horizon);
        for (int k = 0; k < job->tickets && repeats; k++)
            repeats = alike(plan, first + k, neighbor + 1 + k);
        if (!repeats || !forces_expire(plan, plan->next + job->tickets))
            return;
        plan->next += job->tickets;
        if (md_rebuild_decide(sim, &plan->items[plan->next]) == MD_CHECK_LISTS) {
            job->checks |= (uint64_t)1 << job->steps;
            expect_check(sim, blocks[(job->steps + 1) % 2]);
        }
    }
}

// Lets the sweep end in the pass that follows it.
static void add_pass(MdSim *sim, MdForceJob *job, MdPass *pass) {
    MdPlan *plan = sim->plan;
    MdBackend *b = sim->backend;
    int sweep_item = plan->next - 1;
    gather(sim, pass, job->use.totals, b->moves_to_spare);
    if (!pass->ops)
        return;
    bool swaps = b->moves_to_spare && !b->in_persistent && pass->uses & MD_STORE_X;
    void *const blocks[] = {b->view.field[MD_X], swaps ? b->spare[MD_X] : b->view.field[MD_X]};
    job->then = pass;
    job->tickets = plan->next + 1 - sweep_item;
    pass->check_ticket = job->tickets - 1;
    if (may_check(sim, pass))
        add_check(sim, pass, blocks[1]);
    job->checks = pass->checks;
    if (pass->forces_expire && !has_last_stage(pass) && !job->use.totals && !job->use.adds && !sim->box_changes &&
        md_comm_size(sim->comm) == 1)
        repeat_steps(sim, job, blocks);
    pass->uses |= job->checks ? MD_READ_X : 0;
}

// The model of docs/diagnostics.md: forces that the pass takes over count as never reaching memory.
static MdStatus begin_meter(MdSim *sim, const MdForceJob *job) {
    MdBackend *b = sim->backend;
    const MdPass *then = job->then;
    unsigned uses = (then ? then->uses : 0) | (job->use.keeps_forces || (then && then->forces_expire) ? 0 : MD_STORE_F);
    int read = VECTOR_BYTES * (1 + job->use.adds + (job->checks != 0)) + vector_bytes(uses & MD_READ_V);
    int written = vector_bytes(uses & MD_STORES) + (job->use.tally_field >= 0) * MD_TALLIES * (int)sizeof(double);
    read += (!job->sweep->is_uniform || (then && b->uniform_inverse_mass == 0)) * (int)sizeof(int);
    read += job->sweep->inputs * (int)sizeof(double);
    if (job->sweep->embeds) // which the persistent kernel counts with the forces
        return md_meter_begin(&sim->plan->meter, b, MD_KERNEL_FORCES, !b->in_persistent, VECTOR_BYTES + sizeof(int),
                              sizeof(double));
    MdKernel kernel = then && then->atom_ops ? MD_KERNEL_STEP : MD_KERNEL_FORCES;
    return md_meter_begin(&sim->plan->meter, b, kernel, job->steps, read, written);
}

// With `confirms`, the ranks share the test that they owe while the interior forces run.
static MdStatus run_forces(MdSim *sim, MdForceJob *job, bool confirms, bool *halted) {
    MdBackend *b = sim->backend;
    MdMeter *meter = &sim->plan->meter;
    MD_TRY(begin_meter(sim, job));
    if (sim->plan->halo_in_flight) {
        job->part = MD_INTERIOR;
        MD_TRY(b->ops->forces(b, job));
        MD_TRY(md_meter_end(meter, b));
        if (confirms)
            MD_TRY(md_queue_confirm(sim, halted));
        if (*halted)
            return MD_OK;
        MD_TRY(md_launch_finish_halo(sim));
        MD_TRY(md_meter_resume(meter, b));
        job->part = MD_BOUNDARY;
    }
    MD_TRY(b->ops->forces(b, job));
    return md_meter_end(meter, b);
}

// For the last sweep, while the ranks owe each other a test. That goes with the job's sums if it has any.
static MdStatus run_tentatively(MdSim *sim, MdForceJob *job, bool has_sums, bool *halted) {
    bool overlaps = sim->plan->halo_in_flight && sim->backend->moves_to_spare;
    if ((has_sums || overlaps) && (!job->then || md_ranks_can_take_back(job->then)))
        MD_TRY(md_ranks_begin_tentative(sim, job->then ? job->then->uses : 0));
    else
        MD_TRY(md_queue_confirm(sim, halted));
    if (!*halted)
        MD_TRY(run_forces(sim, job, !has_sums, halted));
    md_ranks_end_tentative(sim);
    return MD_OK;
}

// Without a sweep, forces and tallies are zero from the start.
static MdStatus clear_forces(MdSim *sim, const MdSweepUse *use) {
    int count = sim->backend->view.count;
    if (use->totals)
        MD_TRY(md_device_map(sim, copy_values, &(MdCopyValues){use->totals}, MD_TOTALS));
    if (use->tally_field >= 0)
        MD_TRY(md_device_map(sim, clear_field, &(MdClearField){use->tally_field}, count));
    return use->keeps_forces ? MD_OK : md_device_map(sim, clear_field, &(MdClearField){MD_F}, count);
}

MdStatus md_launch_forces(MdSim *sim) {
    MdPlan *plan = sim->plan;
    const MdItem *item = &plan->items[plan->next++];
    bool embeds = item->forces.sweep && item->forces.sweep->embeds;
    MdTallyLevel tally = embeds ? MD_TALLY_NONE : item->forces.tally;
    double *tallied = item->forces.apart ? item->forces.apart : plan->totals;
    MdSweepUse use = {item->forces.adds, item->forces.keeps_forces, embeds && item->forces.tally,
                      tally ? tallied : NULL, tally == MD_TALLY_ATOMS ? plan->tally_field : -1};
    MdForceJob job = {item->forces.sweep, use, MD_ALL_ATOMS, sim->box_changes, .steps = 1};
    MdPass pass;
    MdSweep as_planned;
    if (item->forces.apart) // a persistent launch keeps one sweep and its coefficients
        MD_TRY(md_launch_end_persistent(sim));
    if (!job.sweep)
        return clear_forces(sim, &use);
    if (job.sweep->energy != item->forces.energy) { // the host has gone on to a later factor
        as_planned = *job.sweep;
        as_planned.energy = item->forces.energy;
        job.sweep = &as_planned;
    }
    if (sim->forces.bonded) // an interior atom may be bonded to a ghost
        MD_TRY(md_launch_finish_halo(sim));
    if (!item->forces.apart)
        MD_TRY(begin_persistent(sim));
    if (item->forces.closes && !use.keeps_forces)
        add_pass(sim, &job, &pass);
    MdReduction totals = use.totals && item->forces.closes ? MD_SUM(use.totals, MD_TOTALS) : MD_NO_SUM;
    MdReduction sums = job.then ? pass.reduction : MD_NO_SUM;
    bool has_sums = totals.count || sums.count, halted = false;
    md_ranks_expect_sums(sim, has_sums);
    if (item->forces.closes && md_ranks_owe_check(sim))
        MD_TRY(run_tentatively(sim, &job, has_sums, &halted));
    else
        MD_TRY(run_forces(sim, &job, false, &halted));
    return halted ? MD_OK : md_ranks_sum(sim, totals, sums);
}

// Turns queued items into launches, fusing those that no reduction separates.
#include "base/memory.h"
#include "comm/comm.h"
#include "domain/halo.h"
#include "kernel/op/values.h"
#include "plan/queue.h"

#include <string.h>

enum { VECTOR_BYTES = 3 * sizeof(double) };

static MdReduction reduction_of(const MdItem *item) {
    return item->reduction.optional ? MD_NO_SUM : item->reduction;
}

MdStatus md_launch_combine(MdSim *sim, const MdReduction *reduction) {
    if (md_comm_size() == 1 || !reduction->count)
        return MD_OK;
    size_t bytes = (size_t)reduction->count * sizeof(double);
    MD_SCOPED double *values = NULL;
    MD_TRY(MD_NEW(values, reduction->count));
    MD_TRY(md_device_copy(sim, values, reduction->into, bytes));
    MD_TRY(md_device_wait(sim, -1));
    MD_TRY(md_comm_reduce(values, reduction->count, reduction->maximum ? MD_COMM_MAX : MD_COMM_SUM));
    return md_device_copy(sim, reduction->into, values, bytes);
}

MdStatus md_launch_finish_halo(MdSim *sim) {
    if (!sim->plan->halo_in_flight)
        return MD_OK;
    sim->plan->halo_in_flight = false;
    return md_halo_finish(sim);
}

bool md_launch_persists(const MdSim *sim) {
    return sim->backend->offers_persistent && sim->plan->has_cells && sim->run.active && !sim->run.minimizes &&
           sim->forces.formulas == 1 && md_comm_size() == 1;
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

// Adds the next item to the pass if it is of this kind and fits.
static bool join(MdPlan *plan, MdItemKind kind, MdPass *pass) {
    if (plan->next == plan->count)
        return false;
    const MdItem *item = &plan->items[plan->next];
    if (item->kind != kind || pass->ops == MD_PASS_OPS || pass->bytes + item->op.bytes > MD_PASS_BYTES)
        return false;
    pass->op[pass->ops++] = (MdPassOp){(uint16_t)item->op.id, (uint16_t)pass->bytes, item->op.group};
    memcpy((char *)pass->params + pass->bytes, plan->params + item->op.offset, item->op.bytes);
    pass->bytes += (int)(item->op.bytes + 7) / 8 * 8;
    pass->uses |= item->op.uses;
    pass->reads_globals |= kind == MD_ITEM_ATOMS && !(item->op.uses & MD_NO_GLOBALS);
    plan->next++;
    return true;
}

// For the neighbour item at plan->next.
static void add_check(MdSim *sim, MdPass *pass) {
    MdPlan *plan = sim->plan;
    pass->check = plan->checks_in_flight = true;
    plan->checked = plan->first_ticket + (uint64_t)plan->next;
    pass->check_ticket = (int)(plan->checked - sim->backend->view.ticket);
    plan->items[plan->next].neighbor.positions = sim->backend->view.field[MD_X];
    pass->uses |= MD_READ_X;
    pass->skin = sim->neighbor.skin;
    pass->box_changes = sim->box_changes;
    pass->reads_globals |= sim->box_changes;
}

static MdStatus run_pass(MdSim *sim, const MdPass *pass) {
    MdBackend *b = sim->backend;
    int vectors_read = __builtin_popcount(pass->uses & (MD_READ_X | MD_READ_V | MD_READ_F)) + pass->check;
    int vectors_written = __builtin_popcount(pass->uses & (MD_STORE_X | MD_STORE_V | MD_STORE_F));
    int read = vectors_read ? VECTOR_BYTES * vectors_read + 2 * (int)sizeof(int) : 0;
    // Without sums a stretch gives the same bits as a launch, so one pass before a map is not worth it.
    const MdPlan *plan = sim->plan;
    if (pass->reduction.count || (plan->next < plan->end && plan->items[plan->next].kind != MD_ITEM_MAP))
        MD_TRY(begin_persistent(sim));
    MD_TRY(md_meter_begin(&sim->plan->meter, b, MD_KERNEL_PASS, 1, read, VECTOR_BYTES * vectors_written));
    MD_TRY(b->ops->pass(b, pass));
    return md_meter_end(&sim->plan->meter, b);
}

// Whether the next items replace the forces before anything can read them.
static bool forces_expire(const MdPlan *plan) {
    const MdItem *next = &plan->items[plan->next];
    return plan->next + 1 < plan->count && next[0].kind == MD_ITEM_NEIGHBOR && next[1].kind == MD_ITEM_FORCES &&
           !next[1].forces.keeps_forces;
}

MdStatus md_launch_pass(MdSim *sim) {
    MdPlan *plan = sim->plan;
    MdPass pass = {0};
    while (!pass.reduction.count && join(plan, MD_ITEM_ATOMS, &pass))
        pass.reduction = reduction_of(&plan->items[plan->next - 1]);
    pass.atom_ops = pass.ops;
    // Scalar operations follow in the same launch if it has a last stage, and no other rank to hear from.
    if (!pass.atom_ops || (pass.reduction.count && md_comm_size() == 1))
        while (join(plan, MD_ITEM_SCALAR, &pass))
            ;
    if (pass.ops == pass.atom_ops && !pass.reduction.count && plan->next < plan->count &&
        plan->items[plan->next].kind == MD_ITEM_NEIGHBOR &&
        md_rebuild_decide(sim, &plan->items[plan->next]) == MD_CHECK_LISTS)
        add_check(sim, &pass);
    if (forces_expire(plan))
        pass.uses &= ~MD_STORE_F;
    MD_TRY(run_pass(sim, &pass));
    return md_launch_combine(sim, &pass.reduction);
}

MdStatus md_launch_check(MdSim *sim) {
    MdPass pass = {0};
    add_check(sim, &pass);
    return run_pass(sim, &pass);
}

MdStatus md_launch_map(MdSim *sim) {
    MdPlan *plan = sim->plan;
    MdBackend *b = sim->backend;
    const MdItem *item = &plan->items[plan->next++];
    MdReduction reduction = reduction_of(item);
    int count = item->op.count == MD_OWNED ? b->view.count : item->op.count;
    MD_TRY(md_launch_end_persistent(sim));
    MD_TRY(md_meter_begin(&plan->meter, b, MD_KERNEL_MAP, 1, 0, 0));
    MD_TRY(b->ops->map(b, item->op.id, plan->params + item->op.offset, count, &reduction));
    MD_TRY(md_meter_end(&plan->meter, b));
    return md_launch_combine(sim, &reduction);
}

static bool is_verlet(const MdPlan *plan, const MdItem *item, MdOpId op, const MdForceJob *job) {
    const MdVerlet *verlet = (const MdVerlet *)(plan->params + item->op.offset);
    return item->kind == MD_ITEM_ATOMS && item->op.id == op && item->op.group == job->group &&
           verlet->dt == job->verlet.dt && verlet->half_kick == job->verlet.half_kick;
}

// Takes as many plain velocity Verlet steps into the job as can run without the host, and stops at the neighbour item
// of the last.
static void fuse_steps(MdSim *sim, MdForceJob *job) {
    MdPlan *plan = sim->plan;
    MdBackend *b = sim->backend;
    void *blocks[] = {b->view.field[MD_X], b->in_persistent ? b->view.field[MD_X] : b->spare[MD_X]};
    int most = md_comm_size() > 1 ? 1 : MD_MAX_FUSED_STEPS;
    for (int at = plan->next; job->steps < most && at + MD_FUSED_TICKETS <= plan->end; at += MD_FUSED_TICKETS) {
        MdItem *forces = &plan->items[at], *kick = forces + 1, *neighbor = forces + 3;
        if (!job->steps && kick->kind == MD_ITEM_ATOMS && kick->op.id == md_op_id_kick) {
            job->group = kick->op.group;
            memcpy(&job->verlet, plan->params + kick->op.offset, sizeof job->verlet);
        }
        if (forces->kind != MD_ITEM_FORCES || forces->forces.tally || !is_verlet(plan, kick, md_op_id_kick, job) ||
            !is_verlet(plan, kick + 1, md_op_id_kick_drift, job) || neighbor->kind != MD_ITEM_NEIGHBOR)
            return;
        MdListDecision decision = md_rebuild_decide(sim, neighbor);
        plan->next = at + MD_FUSED_TICKETS - 1;
        if (decision == MD_CHECK_LISTS) {
            job->checks |= (uint64_t)1 << job->steps;
            plan->checked = plan->first_ticket + (uint64_t)plan->next;
            plan->checks_in_flight = true;
        }
        neighbor->neighbor.positions = blocks[++job->steps % 2];
        if (decision == MD_BUILD_LISTS || (decision == MD_CHECK_LISTS && neighbor->step >= plan->horizon))
            return;
    }
}

static MdStatus run_forces(MdSim *sim, MdForceJob *job) {
    MdBackend *b = sim->backend;
    MdMeter *meter = &sim->plan->meter;
    int read = VECTOR_BYTES * (job->steps ? 2 + (job->checks != 0) : 1 + job->adds);
    int written = VECTOR_BYTES * (job->steps ? 2 : !job->keeps_forces);
    read += (job->pair.coeffs || (job->steps && b->uniform_inverse_mass == 0)) * (int)sizeof(int);
    written += (job->tally_field >= 0) * MD_TALLIES * (int)sizeof(double);
    MD_TRY(
        md_meter_begin(meter, b, job->steps ? MD_KERNEL_STEP : MD_KERNEL_FORCES, md_max(job->steps, 1), read, written));
    job->part = MD_ALL_ATOMS;
    if (sim->plan->halo_in_flight) {
        job->part = MD_INTERIOR;
        MD_TRY(b->ops->forces(b, job));
        MD_TRY(md_meter_end(meter, b));
        MD_TRY(md_launch_finish_halo(sim));
        MD_TRY(md_meter_resume(meter, b));
        job->part = MD_BOUNDARY;
    }
    MD_TRY(b->ops->forces(b, job));
    return md_meter_end(meter, b);
}

// Without a pair style, forces and tallies are zero from the start.
static MdStatus clear_forces(MdSim *sim, const MdForceJob *job) {
    MdPass pass = {.ops = 1, .op[0].id = md_op_id_combine};
    int count = sim->backend->view.count;
    memcpy(pass.params, &(MdCombine){.into = sim->plan->totals, .count = MD_TALLIES}, sizeof(MdCombine));
    if (job->totals)
        MD_TRY(run_pass(sim, &pass));
    if (job->tally_field >= 0)
        MD_TRY(md_device_map(sim, clear_field, &(MdClearField){job->tally_field}, count));
    return job->keeps_forces ? MD_OK : md_device_map(sim, clear_field, &(MdClearField){MD_F}, count);
}

MdStatus md_launch_forces(MdSim *sim) {
    MdPlan *plan = sim->plan;
    const MdItem *item = &plan->items[plan->next];
    MdForceJob job = {
        .keeps_forces = item->forces.keeps_forces,
        .box_changes = sim->box_changes,
        .totals = item->forces.tally ? plan->totals : NULL,
        .tally_field = item->forces.tally == MD_TALLY_ATOMS ? plan->tally_field : -1,
        .limit = 0.25 * sim->neighbor.skin * sim->neighbor.skin,
    };
    MD_TRY(begin_persistent(sim));
    if (sim->forces.formulas == 1 && !sim->box_changes)
        fuse_steps(sim, &job);
    if (!job.steps)
        plan->next++;
    if (!sim->forces.formulas)
        return clear_forces(sim, &job);
    for (int k = 0; k < sim->forces.formulas; k++) {
        job.pair = sim->forces.table[k];
        job.not_finite = sim->forces.not_finite[k];
        job.adds = k > 0;
        MD_TRY(run_forces(sim, &job));
    }
    return job.totals ? md_launch_combine(sim, &MD_SUM(job.totals, MD_TALLIES)) : MD_OK;
}

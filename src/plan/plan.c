// Appending to the queue, and the host's reads and writes.
#include "base/assert.h"
#include "base/clock.h"
#include "base/memory.h"
#include "comm/comm.h"
#include "kernel/op/values.h"
#include "plan/queue.h"
#include "plan/time.h"

#include <string.h>

MdStatus md_plan_new(MdSim *sim) {
    MD_TRY(MD_NEW(sim->plan, 1));
    *sim->plan = (MdPlan){.first_ticket = 1, .epoch = 1, .forces_item = -1, .last_sweep = -1, .tally_field = -1};
    MD_TRY(md_globals_new(sim, sizeof(MdTimeBase) / sizeof(double), (double **)&sim->device_time));
    return md_globals_new(sim, MD_TOTALS, &sim->plan->totals);
}

void md_plan_free(MdSim *sim) {
    if (!sim->plan)
        return;
    md_buffer_free(sim, &sim->plan->joined);
    free(sim->plan->items);
    free(sim->plan->params);
    free(sim->plan);
}

static MdStatus prepare_device(MdSim *sim) {
    if (!sim->atoms.device_current)
        MD_TRY(md_atoms_upload(sim));
    if (!sim->plan->settings_sent)
        MD_TRY(md_device_send_settings(sim));
    sim->plan->settings_sent = true;
    return MD_OK;
}

MdStatus md_queue_append(MdSim *sim, MdItem item) {
    MdPlan *plan = sim->plan;
    MD_TRY(prepare_device(sim));
    if (plan->count == plan->capacity) {
        MD_TRY(MD_RESIZE(plan->items, 2 * plan->capacity + 64));
        plan->capacity = 2 * plan->capacity + 64;
    }
    item.step = sim->step;
    plan->items[plan->count++] = item;
    plan->mirror_current = false;
    // Any operation may write a kept field, so the host copy cannot be trusted after one.
    sim->atoms.host_current &= item.kind == MD_ITEM_SCALAR || item.kind == MD_ITEM_COMBINE;
    return MD_OK;
}

static bool writes_box(const MdSim *sim, const MdAccess *access) {
    MdRange box = {(const char *)sim->backend->view.box, sizeof(MdBox)};
    return md_ranges_conflict(&box, 1, access->range, access->count);
}

static MdStatus append_op(MdSim *sim, MdItem item, const void *params) {
    enum { ROOM = MD_OP_BYTES + MD_MAX_RANGES * sizeof(MdRange) };
    MdPlan *plan = sim->plan;
    MdAccess access;
    MD_ASSERT(item.op.bytes <= MD_OP_BYTES && item.reduction.count <= MD_MAX_SUMS);
    MD_ASSERT(item.kind != MD_ITEM_ATOMS || !item.reduction.count || item.op.uses & MD_SUMS);
    bool on_atoms = item.kind == MD_ITEM_ATOMS || item.op.count < 0;
    if (plan->owes_zero_forces && on_atoms && !(item.op.uses & MD_FEEDS_SWEEP)) {
        plan->owes_zero_forces = false;
        MD_TRY(md_plan_map(sim, clear_field, MD_OWNED, MD_WRITE_F, &(MdClearField){MD_F}, MD_NO_SUM));
    }
    MD_TRY(prepare_device(sim));
    if (plan->param_bytes + ROOM > plan->param_capacity) {
        MD_TRY(MD_RESIZE(plan->params, 2 * plan->param_capacity + ROOM));
        plan->param_capacity = 2 * plan->param_capacity + ROOM;
    }
    access.params = params;
    access.count = 0;
    if (md_ops[item.op.id].access)
        md_ops[item.op.id].access(params, &sim->backend->view, &access);
    item.op.offset = plan->param_bytes;
    item.op.ranges = access.count;
    char *stored = plan->params + item.op.offset;
    memset(stored + md_padded(item.op.bytes) - 8, 0, 8);
    memcpy(stored, params, item.op.bytes);
    memcpy(stored + md_padded(item.op.bytes), access.range, (size_t)access.count * sizeof(MdRange));
    plan->param_bytes += md_padded(item.op.bytes) + (size_t)access.count * sizeof(MdRange);
    plan->epoch += item.op.uses & MD_STORES || writes_box(sim, &access);
    plan->velocity_epoch += (item.op.uses & MD_STORE_V) != 0;
    return md_queue_append(sim, item);
}

MdStatus md_plan_atom_op(MdSim *sim, MdOpId op, const void *params, size_t bytes, uint32_t group, unsigned uses,
                         MdReduction reduction) {
    MdItem item = {MD_ITEM_ATOMS, .reduction = reduction, .op = {op, group, uses, .bytes = bytes}};
    return append_op(sim, item, params);
}

MdStatus md_plan_map_op(MdSim *sim, MdOpId op, const void *params, size_t bytes, int count, unsigned uses,
                        MdReduction reduction) {
    MdItem item = {MD_ITEM_MAP, .reduction = reduction, .op = {op, .uses = uses, .count = count, .bytes = bytes}};
    return append_op(sim, item, params);
}

MdStatus md_plan_scalar_op(MdSim *sim, MdOpId op, const void *params, size_t bytes) {
    MD_TRY(append_op(sim, (MdItem){MD_ITEM_SCALAR, .op = {op, .bytes = bytes}}, params));
    md_queue_place_scalar(sim->plan);
    return MD_OK;
}

MdStatus md_plan_combine_ranks(MdSim *sim, MdReduction reduction) {
    return md_comm_size(sim->comm) == 1 ? MD_OK
                                        : md_queue_append(sim, (MdItem){MD_ITEM_COMBINE, .reduction = reduction});
}

MdStatus md_plan_share(MdSim *sim, MdFieldList fields) {
    return md_comm_size(sim->comm) == 1 ? MD_OK : md_queue_append(sim, (MdItem){MD_ITEM_SHARE, .fields = fields});
}

void md_plan_next_step(MdSim *sim) {
    sim->step++;
    sim->plan->epoch++;
}

MdStatus md_plan_setup(MdSim *sim) {
    sim->backend->has_lists = false; // no bit may depend on the lists of an earlier run
    MD_TRY(md_plan_sync(sim));
    sim->plan->tally_at_stalls = MD_TALLY_NONE;
    MD_TRY(md_atoms_keep_built(sim, (sim->neighbor.check && !sim->neighbor.once) || sim->forces.keeps_built));
    sim->wrap.not_finite = "its position is not finite. Atoms may overlap, or the timestep may be too long";
    sim->wrap.lost = sim->lost != MD_LOST_ERROR
                         ? NULL
                         : "lost atom: it is outside the box. It has left through a fixed boundary, or crossed a "
                           "whole box length because atoms overlap or the timestep is too long";
    MD_TRY(md_skin_start(sim));
    md_plan_force_rebuild(sim, true);
    MD_TRY(md_plan_neighbor(sim));
    sim->backend->has_lists = true;
    return md_plan_sync(sim);
}

MdStatus md_plan_neighbor(MdSim *sim) {
    MdPlan *plan = sim->plan;
    MD_TRY(md_queue_append(sim, (MdItem){MD_ITEM_NEIGHBOR, .neighbor.order = plan->next_order}));
    plan->next_order = MD_REBUILD_IF_DUE;
    plan->epoch++;
    return md_queue_advance(sim);
}

void md_plan_force_rebuild(MdSim *sim, bool afresh) {
    if (sim->plan->next_order != MD_REBUILD_AFRESH)
        sim->plan->next_order = afresh ? MD_REBUILD_AFRESH : MD_REBUILD_NOW;
}

bool md_plan_rebuilds_afresh(const MdSim *sim) {
    return sim->plan->next_order == MD_REBUILD_AFRESH;
}

bool md_plan_has_cells(const MdSim *sim) {
    return sim->backend->has_lists;
}

void md_plan_keep_reports(MdSim *sim) {
    MdPlan *plan = sim->plan;
    int64_t first = (int64_t)(plan->reports_kept - plan->first_ticket);
    for (int k = plan->count - 1; k >= 0 && k >= first && plan->items[k].step == sim->step; k--)
        plan->items[k].reduction.optional = false;
    plan->reports_kept = plan->first_ticket + (uint64_t)plan->count;
}

uint64_t md_plan_epoch(const MdSim *sim) {
    return sim->plan->epoch;
}

uint64_t md_plan_velocity_epoch(const MdSim *sim) {
    return sim->plan->velocity_epoch;
}

MdStatus md_plan_sync(MdSim *sim) {
    MdPlan *plan = sim->plan;
    MdGlobals *globals = &sim->globals;
    if (plan->mirror_current)
        return MD_OK;
    bool worked = plan->count > 0 || sim->run.active;
    md_plan_keep_reports(sim);
    MD_TRY(md_queue_tally_at_stall(sim));
    MD_TRY(md_queue_drain(sim));
    MD_TRY(md_device_wait(sim, -1));
    if (sim->box_changes && worked)
        memcpy(&sim->box, globals->mirror + md_globals_slot(sim, sim->backend->view.box), sizeof sim->box);
    if (sim->time_on_device)
        md_plan_learn_time(sim, globals->mirror + md_globals_slot(sim, sim->device_time));
    plan->mirror_current = true;
    return md_comm_agree(sim->comm);
}

MdStatus md_plan_read(MdSim *sim, void *host, const void *device, size_t bytes) {
    sim->looks++;
    MD_TRY(md_plan_sync(sim));
    if (md_globals_slot(sim, device) < 0)
        return md_device_copy(sim, host, device, bytes);
    memcpy(host, (char *)sim->globals.mirror + ((const char *)device - (char *)sim->globals.device), bytes);
    return MD_OK;
}

MdStatus md_plan_write(MdSim *sim, void *device, const void *host, size_t bytes) {
    MD_TRY(md_plan_sync(sim));
    sim->plan->epoch++;
    if (md_globals_slot(sim, device) >= 0)
        memcpy((char *)sim->globals.mirror + ((char *)device - (char *)sim->globals.device), host, bytes);
    return md_device_copy(sim, device, host, bytes);
}

MdStatus md_plan_end_command(MdSim *sim) {
    MD_TRY(md_plan_sync(sim));
    sim->plan->settings_sent = false;
    sim->plan->epoch++;
    return MD_OK;
}

MdStatus md_host_atoms(MdSim *sim) {
    sim->looks++;
    MD_TRY(md_plan_sync(sim));
    return sim->atoms.host_current ? MD_OK : md_atoms_download(sim);
}

MdStatus md_edit_atoms(MdSim *sim) {
    MdPlan *plan = sim->plan;
    MD_TRY(md_host_atoms(sim));
    sim->atoms.device_current = plan->settings_sent = sim->backend->has_lists = false;
    plan->tallied = plan->tallied ? MD_TALLY_TOTALS : MD_TALLY_NONE;
    plan->velocity_epoch++;
    plan->epoch++;
    return MD_OK;
}

MdStatus md_plan_reset_counts(MdSim *sim) {
    MdPlan *plan = sim->plan;
    MD_TRY(md_plan_sync(sim));
    md_meter_reset(&plan->meter, sim->backend, sim->atom_count / md_comm_size(sim->comm));
    plan->builds = plan->dangerous = 0;
    plan->cpu_began = md_cpu_clock();
    *md_comm_traffic(sim->comm) = (MdTraffic){0};
    return MD_OK;
}

MdStatus md_plan_counts(MdSim *sim, MdPlanCounts *counts) {
    MdPlan *plan = sim->plan;
    *counts = (MdPlanCounts){0};
    MD_TRY(md_plan_sync(sim));
    if (sim->forces.sweeps)
        MD_TRY(sim->backend->ops->list_info(sim->backend, &counts->list));
    counts->builds = plan->builds;
    counts->dangerous = plan->dangerous;
    counts->cpu_seconds = md_cpu_clock() - plan->cpu_began;
    counts->traffic = *md_comm_traffic(sim->comm);
    return md_meter_totals(&plan->meter, sim->backend, counts->list.bytes, counts->kernel);
}

#include "plan/recover.h"

#include "base/assert.h"
#include "plan/queue.h"
#include "plan/time.h"

static void return_to(MdBackend *b, const void *positions) {
    if (b->view.field[MD_X] != positions)
        md_backend_swap(b, MD_X);
}

// The host has gone on swapping blocks for work that the device has skipped. This undoes that, and gives the step.
static MdStatus find_last_work(MdSim *sim, const MdSignal *signal, int64_t *step) {
    const MdPlan *plan = sim->plan;
    MdBackend *b = sim->backend;
    uint64_t halt = md_device_halt(sim), halted_item = halt / MD_HALT_REASONS - plan->first_ticket;
    if (signal->fault != MD_NO_FAULT) {
        if (b->view.turn != signal->turn)
            md_backend_swap_kept(b);
        return_to(b, signal->positions);
        *step = signal->step;
    } else if (halt) {
        MD_ASSERT(halted_item < (uint64_t)plan->count);
        return_to(b, plan->items[halted_item].neighbor.positions);
        *step = plan->items[halted_item].step;
    } else if (plan->next) {
        *step = plan->items[plan->next - 1].step;
    } else if (plan->count) {
        *step = plan->items->step - (b->view.step != plan->items->step);
    }
    return MD_OK;
}

static MdStatus clear_signal(MdSim *sim) {
    MdView *view = &sim->backend->view;
    *view->alarm = (MdAlarm){0};
    view->resumed = 0;
    return md_device_copy(sim, view->signal, &(MdSignal){.fault = MD_NO_FAULT}, sizeof(MdSignal));
}

static void empty_queue(MdPlan *plan, uint64_t ticket) {
    *plan = (MdPlan){.items = plan->items,
                     .capacity = plan->capacity,
                     .first_ticket = ticket,
                     .params = plan->params,
                     .param_capacity = plan->param_capacity,
                     .epoch = plan->epoch + 1,
                     .velocity_epoch = plan->velocity_epoch + 1,
                     .edits = plan->edits,
                     .forces_item = -1,
                     .last_sweep = -1,
                     .joined = plan->joined,
                     .totals = plan->totals,
                     .tally_field = plan->tally_field,
                     .reports_kept = ticket};
}

// The ranks may have stopped at different steps.
static MdStatus recover_time(MdSim *sim) {
    MdTimeBase base = {sim->dt, sim->time_base, sim->time_step};
    if (sim->time_on_device)
        MD_TRY(md_device_copy(sim, &base, sim->device_time, sizeof base));
    MD_TRY(md_device_wait(sim, -1));
    MD_TRY(md_comm_broadcast(sim->comm, &base, sizeof base, 0));
    md_plan_learn_time(sim, &base);
    return MD_OK;
}

MdStatus md_plan_recover(MdSim *sim, bool in_run, bool *dropped) {
    MdPlan *plan = sim->plan;
    MdBackend *b = sim->backend;
    MdSignal signal;
    int64_t step = sim->step;
    MD_TRY(md_launch_end_persistent(sim));
    MD_TRY(md_device_copy(sim, &signal, b->view.signal, sizeof signal));
    MD_TRY(b->ops->wait(b, -1));
    md_ranks_take_back(sim);
    MD_TRY(find_last_work(sim, &signal, &step));
    MD_TRY(clear_signal(sim));
    if (sim->box_changes && plan->settings_sent)
        MD_TRY(md_device_copy(sim, &sim->box, b->view.box, sizeof sim->box));
    if (in_run)
        MD_TRY(recover_time(sim));

    enum { TICKET, HAS_LISTS, TALLIED, UNFINISHED, MINUS_STEP, FIGURES };
    int64_t figure[FIGURES] = {(int64_t)plan->first_ticket + plan->count, b->has_lists, plan->tallied,
                               plan->count || signal.fault != MD_NO_FAULT, -step};
    bool same = false;
    MD_TRY(md_comm_compare(sim->comm, figure, MINUS_STEP, &same));
    MD_TRY(md_comm_reduce_long(sim->comm, figure, FIGURES, MD_COMM_MAX));
    *dropped = figure[UNFINISHED] || !same;
    if (in_run)
        sim->step = -figure[MINUS_STEP];
    if (in_run || *dropped) {
        empty_queue(plan, (uint64_t)figure[TICKET]);
        b->has_lists = false;
    }
    plan->mirror_current = false;
    return MD_OK;
}

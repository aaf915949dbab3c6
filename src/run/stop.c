#include "run/stop.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "comm/comm.h"
#include "state/checkpoint.h"

#include <inttypes.h>
#include <signal.h>

enum { MOST_STEPS = 100 }; // between two polls

bool md_stop_request(MdStopFlag *flag, int signal) {
    __atomic_store_n(&flag->signal, signal, __ATOMIC_RELAXED);
    return __atomic_load_n(&flag->has_stepped, __ATOMIC_RELAXED);
}

static int received(const MdSim *sim) {
    return __atomic_load_n(&sim->job->stop->signal, __ATOMIC_RELAXED);
}

static void note_stepped(const MdSim *sim, bool has_stepped) {
    __atomic_store_n(&sim->job->stop->has_stepped, has_stepped, __ATOMIC_RELAXED);
}

void md_stop_forget(MdSim *sim) {
    if (sim->job->stop->was_heeded) {
        __atomic_store_n(&sim->job->stop->signal, 0, __ATOMIC_RELAXED);
        sim->skips_runs = sim->timer.expired;
    }
    sim->job->stop->was_heeded = false;
}

static const char *signal_name(int signal) {
    return signal == SIGUSR1 ? "SIGUSR1" : signal == SIGTERM ? "SIGTERM" : "SIGINT";
}

// A poll is a collective. Polls are a fraction of a second apart on either device, and rare enough to cost nothing.
static int64_t steps_to_next_poll(const MdSim *sim) {
    int64_t steps = (int64_t)(sim->backend->atom_steps_ahead / 4) / (sim->atom_count / md_comm_size(sim->comm) + 1) + 1;
    int64_t to_timer = sim->timer.every - (sim->step + 1 - sim->run.first) % sim->timer.every;
    steps = steps < MOST_STEPS ? steps : MOST_STEPS;
    return sim->timer.limited && to_timer < steps ? to_timer : steps;
}

MdStatus md_stop_poll_now(MdSim *sim) {
    enum { SIGNAL, LATE, NEWS };
    MdTimer *timer = &sim->timer;
    int64_t done = sim->step - sim->run.first;
    bool timer_due = timer->limited && (done == 0 || (done + 1) % timer->every == 0);
    note_stepped(sim, true);
    int64_t news[NEWS] = {[SIGNAL] = received(sim), [LATE] = timer_due && md_clock() >= timer->deadline};
    MD_TRY(md_comm_reduce_long(sim->comm, news, NEWS, MD_COMM_MAX));
    sim->run.next_poll = sim->step + steps_to_next_poll(sim);
    if (!news[SIGNAL] && !news[LATE])
        return MD_OK;
    sim->run.stops = sim->skips_runs = true;
    if (!news[SIGNAL]) {
        timer->expired = true;
        md_warn(sim->log, "Wall time limit reached");
        return MD_OK;
    }
    return md_checkpoint_on_next_step(sim);
}

static MdStatus agree_on_signal(const MdSim *sim, int64_t *signal) {
    *signal = received(sim);
    return md_comm_reduce_long(sim->comm, signal, 1, MD_COMM_MAX);
}

MdStatus md_stop_poll_signals(MdSim *sim) {
    int64_t signal = 0;
    note_stepped(sim, true);
    MD_TRY(agree_on_signal(sim, &signal));
    sim->run.stops |= signal != 0;
    return MD_OK;
}

MdStatus md_stop_after_command(MdSim *sim, bool *quits, int *exit_status) {
    int64_t signal = 0;
    if (!sim->has_box) // as after `clear`
        note_stepped(sim, false);
    MD_TRY(agree_on_signal(sim, &signal));
    if (!signal || *quits)
        return MD_OK;
    *quits = sim->job->stop->was_heeded = true;
    *exit_status = signal == SIGUSR1 ? 0 : 128 + (int)signal;
    const char *name = signal_name((int)signal);
    if (!sim->has_box || sim->dry) {
        md_log(sim->log, "Stopped by %s, with no system to save\n", name);
        return md_log_flush(sim->log);
    }
    MD_SCOPED char *news = NULL;
    MD_TRY(md_checkpoint_ensure(sim, &news));
    md_log(sim->log, "Stopped by %s at step %" PRId64 ". %s", name, sim->step, news);
    return md_log_flush(sim->log);
}

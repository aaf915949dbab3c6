#include "run/stop.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "comm/comm.h"
#include "state/checkpoint.h"

#include <inttypes.h>
#include <signal.h>

// Polls are this far apart: rare enough to cost nothing on a GPU, and a fraction of a second apart on a CPU.
enum { MOST_STEPS = 100, ATOM_STEPS = 500000 };

static volatile sig_atomic_t received, has_stepped;
static void (*leave_at_once)(int signal);

static void note(int signal) {
    if (signal != SIGUSR1 && !has_stepped)
        leave_at_once(signal);
    received = signal;
}

const char *md_stop_signal_name(int signal) {
    return signal == SIGUSR1 ? "SIGUSR1" : signal == SIGTERM ? "SIGTERM" : "SIGINT";
}

void md_stop_catch_signals(void (*leave)(int signal)) {
    leave_at_once = leave;
    struct sigaction action = {.sa_handler = note, .sa_flags = SA_RESTART};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    action.sa_flags |= SA_RESETHAND;
    sigaction(SIGINT, &action, NULL);
}

static int64_t steps_to_next_poll(const MdSim *sim) {
    int64_t steps = ATOM_STEPS / (sim->atom_count / md_comm_size() + 1) + 1;
    int64_t to_timer = sim->timer.every - (sim->step + 1 - sim->run.first) % sim->timer.every;
    steps = steps < MOST_STEPS ? steps : MOST_STEPS;
    return sim->timer.limited && to_timer < steps ? to_timer : steps;
}

MdStatus md_stop_poll_now(MdSim *sim) {
    enum { SIGNAL, LATE, NEWS };
    MdTimer *timer = &sim->timer;
    int64_t done = sim->step - sim->run.first;
    bool timer_due = timer->limited && (done == 0 || (done + 1) % timer->every == 0);
    has_stepped = true;
    int64_t news[NEWS] = {[SIGNAL] = received, [LATE] = timer_due && md_clock() >= timer->deadline};
    MD_TRY(md_comm_reduce_long(news, NEWS, MD_COMM_MAX));
    sim->run.next_poll = sim->step + steps_to_next_poll(sim);
    if (!news[SIGNAL] && !news[LATE])
        return MD_OK;
    sim->run.stops = sim->skips_runs = true;
    if (!news[SIGNAL]) {
        timer->expired = true;
        md_warn("Wall time limit reached");
        return MD_OK;
    }
    return md_checkpoint_on_next_step(sim);
}

static MdStatus agree_on_signal(int64_t *signal) {
    *signal = received;
    return md_comm_reduce_long(signal, 1, MD_COMM_MAX);
}

MdStatus md_stop_poll_signals(MdSim *sim) {
    int64_t signal = 0;
    has_stepped = true;
    MD_TRY(agree_on_signal(&signal));
    sim->run.stops |= signal != 0;
    return MD_OK;
}

MdStatus md_stop_after_command(MdSim *sim, bool *quits, int *exit_status) {
    int64_t signal = 0;
    has_stepped = has_stepped && sim->has_box; // not after `clear`
    MD_TRY(agree_on_signal(&signal));
    if (!signal || *quits)
        return MD_OK;
    *quits = true;
    *exit_status = signal == SIGUSR1 ? 0 : 128 + (int)signal;
    const char *name = md_stop_signal_name((int)signal);
    if (!sim->has_box || sim->dry) {
        md_log("Stopped by %s, with no system to save\n", name);
        return md_log_flush();
    }
    MD_SCOPED char *news = NULL;
    MD_TRY(md_checkpoint_ensure(sim, &news));
    md_log("Stopped by %s at step %" PRId64 ". %s", name, sim->step, news);
    return md_log_flush();
}

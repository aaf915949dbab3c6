#include "run/stop.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "comm/comm.h"
#include "state/checkpoint.h"

#include <inttypes.h>
#include <signal.h>

enum { MOST_STEPS = 100, MOST_SILENT_STEPS = 1000 }; // between two polls; between two collectives

bool md_stop_request(MdStopFlag *flag, int signal) {
    __atomic_store_n(&flag->signal, signal, __ATOMIC_RELAXED);
    return __atomic_load_n(&flag->has_stepped, __ATOMIC_RELAXED);
}

static int received(const MdSim *sim) {
    static const double POLL_SECONDS = 0.05;
    MdStopFlag *flag = sim->job->stop;
    if (flag->poll && md_clock() >= flag->poll_due) {
        flag->poll(flag->context);
        flag->poll_due = md_clock() + POLL_SECONDS;
    }
    int own = __atomic_load_n(&sim->job->stop->signal, __ATOMIC_RELAXED);
    int common = md_universe_poll(&sim->job->partition);
    return own ? own : common;
}

static void note_stepped(const MdSim *sim, bool has_stepped) {
    __atomic_store_n(&sim->job->stop->has_stepped, has_stepped, __ATOMIC_RELAXED);
}

void md_stop_forget(MdSim *sim) {
    if (sim->job->stop->was_heeded || __atomic_load_n(&sim->job->stop->signal, __ATOMIC_RELAXED) == MD_SIGNAL_TO_STOP) {
        __atomic_store_n(&sim->job->stop->signal, 0, __ATOMIC_RELAXED);
        sim->skips_runs = sim->timer.expired;
    }
    sim->job->stop->was_heeded = false;
}

static const char *signal_name(int signal) {
    if (signal == MD_SIGNAL_OF_FAILURE)
        return "an error in another partition";
    return signal == SIGUSR1 ? "SIGUSR1" : signal == SIGTERM ? "SIGTERM" : "SIGINT";
}

// The steps that take as long as so many times what the host plans ahead, which is a fraction of a second.
static int64_t steps_lasting(const MdSim *sim, double times, int most) {
    double atoms = (double)sim->atom_count / md_comm_size(sim->comm) + 1;
    return (int64_t)fmin(times * sim->backend->atom_steps_ahead / atoms + 1, most);
}

static int64_t steps_to_next_poll(const MdSim *sim) {
    int64_t steps = steps_lasting(sim, 0.25, MOST_STEPS);
    int64_t to_timer = sim->timer.every - (sim->step + 1 - sim->run.first) % sim->timer.every;
    return sim->timer.limited && to_timer < steps ? to_timer : steps;
}

// A signal travels with the collectives that steps and rebuilds have anyway. A poll makes one of its own only at the
// start of a run, for the timer, or if there has been none for long.
MdStatus md_stop_poll_now(MdSim *sim) {
    enum { SIGNAL = 1, LATE = 2, STOP = 4 };
    MdTimer *timer = &sim->timer;
    MdRunState *run = &sim->run;
    int64_t done = sim->step - run->first;
    bool timer_due = timer->limited && (done == 0 || (done + 1) % timer->every == 0);
    note_stepped(sim, true);
    int signal = received(sim);
    int own = signal == MD_SIGNAL_TO_TIME_OUT ? LATE : signal == MD_SIGNAL_TO_STOP ? STOP : signal ? SIGNAL : 0;
    md_comm_tell(sim->comm, own | (timer_due && md_clock() >= timer->deadline ? LATE : 0));
    bool is_silent = md_comm_news(sim->comm).agreements == run->agreements;
    if (!run->next_poll || timer_due || (is_silent && sim->step >= run->silence_ends))
        MD_TRY(md_comm_agree(sim->comm));
    MdNews news = md_comm_news(sim->comm);
    if (news.agreements != run->agreements)
        run->silence_ends = sim->step + steps_lasting(sim, 8, MOST_SILENT_STEPS);
    run->agreements = news.agreements;
    run->next_poll = sim->step + steps_to_next_poll(sim);
    if (!news.flags)
        return MD_OK;
    run->stops = sim->skips_runs = true;
    if (news.flags & STOP) {
        md_stop_request(sim->job->stop, MD_SIGNAL_TO_STOP);
        return MD_OK;
    }
    if (!(news.flags & SIGNAL)) {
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
    if (signal)
        md_stop_request(sim->job->stop, (int)signal);
    sim->run.stops |= signal != 0;
    return MD_OK;
}

MdStatus md_stop_after_command(MdSim *sim, bool *quits, int *exit_status) {
    int64_t signal = 0;
    if (!sim->has_box) // as after `clear`
        note_stepped(sim, false);
    MD_TRY(agree_on_signal(sim, &signal));
    if (signal == MD_SIGNAL_TO_TIME_OUT) {
        sim->timer.expired = sim->skips_runs = true;
        md_stop_request(sim->job->stop, 0);
        return MD_OK;
    }
    if (!signal || *quits)
        return MD_OK;
    *quits = sim->job->stop->was_heeded = true;
    if (signal == MD_SIGNAL_TO_STOP) {
        *exit_status = 128 + SIGINT;
        md_log(sim->log, "Interrupted at step %" PRId64 "\n", sim->step);
        return md_log_flush(sim->log);
    }
    *exit_status = signal == SIGUSR1 ? 0 : 128 + (int)signal;
    const char *name = signal_name((int)signal);
    bool has_stepped = md_stop_request(sim->job->stop, (int)signal); // which may have reached only another rank
    if (!sim->has_box || sim->dry || (signal == MD_SIGNAL_OF_FAILURE && !has_stepped)) {
        md_log(sim->log, "Stopped by %s, with no system to save\n", name);
        return md_log_flush(sim->log);
    }
    MD_SCOPED char *news = NULL;
    MD_TRY(md_checkpoint_ensure(sim, &news));
    md_log(sim->log, "Stopped by %s at step %" PRId64 ". %s", name, sim->step, news);
    return md_log_flush(sim->log);
}

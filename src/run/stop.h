// Ending a run early: at the time limit of `timer`, and with a checkpoint on SIGUSR1, SIGTERM or SIGINT.
// A signal may reach any of the ranks at any moment, so they compare notes on steps that all of them know beforehand.
#ifndef MD_RUN_STOP_H
#define MD_RUN_STOP_H

#include "system/sim.h"

// In place of a signal: to end the script without a checkpoint, or to act as if the time limit had come.
enum { MD_SIGNAL_TO_TIME_OUT = 1000, MD_SIGNAL_TO_STOP };

// Safe in a signal handler, and on any thread. It returns whether the system has taken a step: until then, a checkpoint
// would hold nothing that the script cannot make again.
bool md_stop_request(MdStopFlag *flag, int signal);
// Lets a simulation go on after a signal has ended its script.
void md_stop_forget(MdSim *sim);

MdStatus md_stop_poll_now(MdSim *sim);

// Collective, before each step is planned. Sets run.stops if that step is to be the last.
static inline MdStatus md_stop_poll(MdSim *sim) {
    return sim->step < sim->run.next_poll ? MD_OK : md_stop_poll_now(sim);
}

// Collective, between the frames of a rerun or the rounds of `temper`. Sets run.stops if a signal has come.
MdStatus md_stop_poll_signals(MdSim *sim);

// Collective, after each command. If a signal has come, sees that there is a checkpoint and says that the script is to
// end with this exit status.
MdStatus md_stop_after_command(MdSim *sim, bool *quits, int *exit_status);

#endif

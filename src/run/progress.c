#include "run/progress.h"

#include "base/clock.h"
#include "base/log.h"

#include <inttypes.h>
#include <stdio.h>

static const double PERIOD = 0.5; // seconds

double md_progress_start(const MdSim *sim) {
    return md_log_has_terminal(sim->log) && sim->job->partition.index == 0 ? sim->run.began + PERIOD : INFINITY;
}

void md_progress_show(const MdSim *sim, double *due) {
    if (isinf(*due) || md_clock() < *due)
        return;
    *due = md_clock() + PERIOD;
    double rate = (double)(sim->step - sim->run.first) / (md_clock() - sim->run.began);
    double left = round((double)(sim->run.last - sim->step) / rate);
    char line[80];
    snprintf(line, sizeof line, "Step %" PRId64 " of %" PRId64 ", %.3g atom-steps/s, %.0f:%02.0f:%02.0f left",
             sim->step, sim->run.last, rate * (double)sim->atom_count, floor(left / 3600), floor(fmod(left, 3600) / 60),
             fmod(left, 60));
    md_log_status(sim->log, line);
}

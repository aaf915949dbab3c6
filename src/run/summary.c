#include "run/summary.h"

#include "base/cpus.h"
#include "base/log.h"
#include "comm/comm.h"
#include "io/sink.h"
#include "plan/skin.h"
#include "run/cores.h"
#include "run/report.h"

#include <inttypes.h>

enum { DAY = 86400, HOUR = 3600, MINUTE = 60 };

static double percent(double part, double whole) {
    return whole > 0 ? 100 * part / whole : 0;
}

static void print_performance(const MdSim *sim, const MdRunStats *stats) {
    double rate = stats->steps_per_second, per_day = DAY * rate * sim->dt;
    if (per_day <= 0)
        return;
    if (sim->units->femtosecond > 0) {
        double nanoseconds = per_day / (1e6 * sim->units->femtosecond);
        md_log(sim->log, "Performance: %.3f ns/day, %.3f hours/ns", nanoseconds, 24 / nanoseconds);
    } else {
        md_log(sim->log, "Performance: %.3f tau/day", per_day);
    }
    static const char *const prefixes[] = {"", "k", "M", "G"};
    double atom_steps = rate * (double)stats->atoms;
    int prefix = 0;
    for (; atom_steps >= 1000 && prefix < 3; prefix++)
        atom_steps /= 1000;
    md_log(sim->log, ", %.3f timesteps/s, %.3f %satom-step/s\n", rate, atom_steps, prefixes[prefix]);
}

static void print_cpu_use(const MdSim *sim, const MdRunStats *stats) {
    md_log(sim->log, "%.1f%% CPU use with %d MPI tasks x no OpenMP threads\n\n",
           percent(stats->of[MD_STAT_CPU].mean, stats->seconds), md_comm_size(sim->comm));
}

static void print_section(const MdSim *sim, const MdRunStats *stats, const char *title, MdStat stat) {
    const MdSpread *time = &stats->of[stat];
    md_log(sim->log, "%-8s| %-10.5g | %-10.5g | %-10.5g |%6.1f |%6.2f\n", title, time->least, time->mean, time->most,
           percent(time->deviation, time->mean), percent(time->mean, stats->seconds));
}

static void print_breakdown(const MdSim *sim, const MdRunStats *stats) {
    md_log(sim->log, "MPI task timing breakdown:\n"
                     "Section |  min time  |  avg time  |  max time  |%%varavg| %%total\n"
                     "---------------------------------------------------------------\n");
    print_section(sim, stats, "Pair", MD_STAT_PAIR);
    print_section(sim, stats, "Neigh", MD_STAT_NEIGH);
    print_section(sim, stats, "Comm", MD_STAT_COMM);
    print_section(sim, stats, "Output", MD_STAT_OUTPUT);
    print_section(sim, stats, "Modify", MD_STAT_MODIFY);
    double other = stats->of[MD_STAT_OTHER].mean;
    md_log(sim->log, "Other   |            | %-10.4g |            |       |%6.2f\n\n", other,
           percent(other, stats->seconds));
}

// The commonest cause of slow dumps is one that the user has not asked for.
static void print_output_advice(const MdSim *sim, const MdRunStats *stats) {
    double waited = stats->of[MD_STAT_OUTPUT].most;
    if (waited > 1 && waited > 0.1 * stats->seconds && md_cpus_are_bound() && md_sink_threads(sim->comm, true) == 1)
        md_log(sim->log, "\nOutput has one thread, since rank 0 is bound to few cores. "
                         "Try mpirun --bind-to none, or srun --cpus-per-task.\n");
}

static void print_rank_row(const MdSim *sim, const MdRunStats *stats, const char *title, MdStat stat) {
    const MdSpread *spread = &stats->of[stat];
    md_log(sim->log, "%-13s | %-10.5g | %-10.5g | %.5g\n", title, spread->least, spread->mean, spread->most);
}

static void print_ranks(const MdSim *sim, const MdRunStats *stats) {
    md_log(sim->log, "\nOver ranks    | min        | avg        | max\n"
                     "----------------------------------------------------\n");
    print_rank_row(sim, stats, "Compute (s)", MD_STAT_COMPUTE);
    print_rank_row(sim, stats, "Exchange (s)", MD_STAT_EXCHANGE);
    print_rank_row(sim, stats, "Waiting (s)", MD_STAT_WAITING);
    print_rank_row(sim, stats, "Imbalance (s)", MD_STAT_IMBALANCE);
    print_rank_row(sim, stats, "Bytes sent", MD_STAT_BYTES_SENT);
}

static void print_count(const MdSim *sim, const char *title, const MdSpread *count) {
    md_log(sim->log, "%-11s%11g ave %11g max %11g min\nHistogram:", title, count->mean, count->most, count->least);
    for (int bin = 0; bin < MD_SPREAD_BINS; bin++)
        md_log(sim->log, " %d", count->histogram[bin]);
    md_log(sim->log, "\n");
}

static void print_neighbors(const MdSim *sim, const MdRunStats *stats) {
    print_count(sim, "Nlocal:", &stats->of[MD_STAT_OWNED]);
    print_count(sim, "Nghost:", &stats->of[MD_STAT_GHOSTS]);
    print_count(sim, "FullNghs:", &stats->of[MD_STAT_PAIRS]);
    double pairs = md_stats_total(sim, stats, MD_STAT_PAIRS);
    md_log(sim->log, "\nTotal # of neighbors = %.0f\n", pairs);
    if (stats->atoms)
        md_log(sim->log, "Ave neighs/atom = %.8g\n", pairs / (double)stats->atoms);
    md_log(sim->log, "Neighbor list builds = %" PRId64 "\n", stats->builds);
    if (sim->neighbor.check)
        md_log(sim->log, "Dangerous builds = %" PRId64 "\n", stats->dangerous);
    else
        md_log(sim->log, "Dangerous builds not checked\n");
    if (md_skin_chosen(sim) > 0)
        md_log(sim->log, "Skin chosen for speed = %g (--skin script keeps %g, and rebuilds when LAMMPS does)\n",
               md_skin_chosen(sim), sim->neighbor.skin);
}

static void print_kernel(const MdSim *sim, const MdKernelStats *kernel) {
    md_log(sim->log, "%-7s | %9.0f | %10.4g | %10.4g | %10.4g |", kernel->name, kernel->calls, kernel->seconds,
           kernel->bytes_read / 1e9, kernel->bytes_written / 1e9);
    if (kernel->bandwidth == MD_UNKNOWN)
        md_log(sim->log, " %8s |", "-");
    else
        md_log(sim->log, " %8.1f |", kernel->bandwidth / 1e9);
    if (kernel->share_of_peak == MD_UNKNOWN)
        md_log(sim->log, " %5s\n", "-");
    else
        md_log(sim->log, " %5.1f\n", 100 * kernel->share_of_peak);
}

static void print_device_use(const MdSim *sim, const MdRunStats *stats) {
    if (!stats->steps || !stats->atoms)
        return;
    const MdBackend *b = sim->backend;
    md_log(sim->log, "\n%.4g atom-steps/s on %s in %s precision, holding %.0f bytes/atom\n",
           stats->steps_per_second * (double)stats->atoms, b->info.name, md_precision_name(b->precision),
           md_stats_total(sim, stats, MD_STAT_DEVICE_BYTES) / (double)stats->atoms);
    if (stats->list.layout[0])
        md_log(sim->log, "Lists: %s\n", stats->list.layout);
    md_log(sim->log, "Kernel  |     calls |   time (s) |    GB read | GB written |     GB/s | %%peak\n"
                     "-----------------------------------------------------------------------------\n");
    for (int k = 0; k < MD_KERNELS; k++)
        if (stats->kernel[k].calls > 0)
            print_kernel(sim, &stats->kernel[k]);
    md_log(sim->log, "\n");
}

static MdStatus print_loop_time(MdSim *sim, double seconds, MdRunStats *stats) {
    MD_TRY(md_stats_gather(sim, seconds, stats));
    md_log(sim->log, "Loop time of %g on %d procs for %" PRId64 " steps with %" PRId64 " atoms\n\n", stats->seconds,
           md_comm_size(sim->comm), stats->steps, stats->atoms);
    return md_report_run(sim, stats);
}

static MdStatus print_details(const MdSim *sim, const MdRunStats *stats) {
    print_breakdown(sim, stats);
    print_neighbors(sim, stats); // readers of logs take all up to here for rows of the breakdown
    print_output_advice(sim, stats);
    if (md_comm_size(sim->comm) > 1)
        print_ranks(sim, stats);
    print_device_use(sim, stats);
    return md_log_flush(sim->log);
}

// A program that calls `run 0` again and again often has no screen and no log, and then need not wait for the figures.
static bool has_no_reader(const MdSim *sim) {
    FILE *const *streams = sim->log->streams;
    return md_comm_size(sim->comm) == 1 && !streams[MD_SCREEN] && !streams[MD_LOG_FILE] && !sim->job->report;
}

MdStatus md_summary_print(MdSim *sim, double seconds) {
    MdRunStats stats;
    if (has_no_reader(sim))
        return MD_OK;
    MD_TRY(print_loop_time(sim, seconds, &stats));
    print_performance(sim, &stats);
    print_cpu_use(sim, &stats);
    return print_details(sim, &stats);
}

MdStatus md_summary_print_brief(MdSim *sim, double seconds) {
    MdRunStats stats;
    MD_TRY(print_loop_time(sim, seconds, &stats));
    return md_log_flush(sim->log);
}

MdStatus md_summary_print_minimization(MdSim *sim, double seconds, const char *lines) {
    MdRunStats stats;
    MD_TRY(print_loop_time(sim, seconds, &stats));
    print_cpu_use(sim, &stats);
    md_log(sim->log, "%s\n", lines);
    return print_details(sim, &stats);
}

void md_summary_wall_time(const MdSim *sim, double seconds) {
    long whole = (long)seconds;
    md_log(sim->log, "Total wall time: %ld:%02ld:%02ld\n", whole / HOUR, whole % HOUR / MINUTE, whole % MINUTE);
}

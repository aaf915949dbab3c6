#include "run/report.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/json.h"
#include "base/memory.h"
#include "comm/comm.h"
#include "run/cores.h"

#include <errno.h>
#include <string.h>

enum { FORMAT_VERSION = 1 };

static const char *const stat_keys[MD_STATS] = {
    [MD_STAT_LOOP] = "loop_seconds",
    [MD_STAT_CPU] = "cpu_seconds",
    [MD_STAT_PAIR] = "pair_seconds",
    [MD_STAT_NEIGH] = "neigh_seconds",
    [MD_STAT_COMM] = "comm_seconds",
    [MD_STAT_OUTPUT] = "output_seconds",
    [MD_STAT_MODIFY] = "modify_seconds",
    [MD_STAT_OTHER] = "other_seconds",
    [MD_STAT_COMPUTE] = "compute_seconds",
    [MD_STAT_EXCHANGE] = "exchange_seconds",
    [MD_STAT_WAITING] = "waiting_seconds",
    [MD_STAT_IMBALANCE] = "imbalance_seconds",
    [MD_STAT_BYTES_SENT] = "bytes_sent",
    [MD_STAT_MESSAGES] = "messages_sent",
    [MD_STAT_OWNED] = "atoms",
    [MD_STAT_GHOSTS] = "ghosts",
    [MD_STAT_PAIRS] = "listed_pairs",
    [MD_STAT_DEVICE_BYTES] = "device_bytes",
};

struct MdReport {
    MdJson json;
    double began;
    enum { AT_START, AFTER_DEVICES, IN_RUNS } progress;
};

static void number(MdJson *json, const char *key, double value) {
    md_json_number(json, key, value == MD_UNKNOWN ? NAN : value);
}

static MdStatus fail_to_write(void) {
    return md_fail("Cannot write the report: %s", strerror(errno));
}

MdStatus md_report_open(const MdComm *comm, const char *path, const char *script, MdReport **opened) {
    if (md_comm_rank(comm) != 0)
        return MD_OK;
    MD_SCOPED MdReport *report = NULL;
    MD_TRY(MD_NEW(report, 1));
    MdJson *json = &report->json;
    json->stream = md_file_open_stream(path, false);
    if (!json->stream)
        return md_fail("--report: cannot open %s for writing: %s", path, strerror(errno));
    report->began = md_clock();
    md_json_open(json, NULL, '{');
    number(json, "format", FORMAT_VERSION);
    md_json_text(json, "version", MD_VERSION);
    md_json_text(json, "script", script ? script : "-");
    number(json, "ranks", md_comm_size(comm));
    *opened = report;
    report = NULL;
    return MD_OK;
}

static void write_card(MdJson *json, const MdCard *card) {
    const MdDeviceInfo *info = &card->info;
    MdPeak peak = md_peak_of(info);
    char capability[32];
    snprintf(capability, sizeof capability, "%d.%d", info->major, info->minor);
    md_json_open(json, NULL, '{');
    md_json_text(json, "name", info->name);
    md_json_text(json, "uuid", card->uuid);
    md_json_text(json, "host", card->host);
    md_json_text(json, "compute_capability", capability);
    number(json, "multiprocessors", info->multiprocessors);
    number(json, "fp32_cores", peak.fp32_cores);
    number(json, "fp64_cores", peak.fp64_cores);
    number(json, "tensor_cores", peak.tensor_cores);
    number(json, "clock_hz", info->clock);
    number(json, "memory_bytes", (double)info->memory);
    number(json, "fp32_flops", peak.fp32_flops);
    number(json, "fp64_flops", peak.fp64_flops);
    number(json, "bytes_per_second", peak.bandwidth);
    md_json_open(json, "ranks", '[');
    for (int k = 0; k < card->rank_count; k++)
        number(json, NULL, card->ranks[k]);
    md_json_close(json, ']');
    md_json_close(json, '}');
}

void md_report_devices(MdReport *report, const MdCensus *census) {
    if (!report)
        return;
    MdJson *json = &report->json;
    md_json_open(json, "gpus", '[');
    for (int k = 0; k < census->count; k++)
        write_card(json, &census->cards[k]);
    md_json_close(json, ']');
    report->progress = AFTER_DEVICES;
}

static void enter_runs(MdReport *report) {
    if (report->progress == AT_START)
        md_report_devices(report, &(MdCensus){0});
    if (report->progress == AFTER_DEVICES)
        md_json_open(&report->json, "runs", '[');
    report->progress = IN_RUNS;
}

static void write_spreads(MdJson *json, const MdRunStats *stats) {
    md_json_open(json, "over_ranks", '{');
    for (int stat = 0; stat < MD_STATS; stat++) {
        md_json_open(json, stat_keys[stat], '{');
        number(json, "min", stats->of[stat].least);
        number(json, "mean", stats->of[stat].mean);
        number(json, "max", stats->of[stat].most);
        md_json_close(json, '}');
    }
    md_json_close(json, '}');
}

static void write_kernels(MdJson *json, const MdRunStats *stats) {
    md_json_open(json, "kernels", '{');
    for (const MdKernelStats *kernel = stats->kernel; kernel < stats->kernel + MD_KERNELS; kernel++) {
        md_json_open(json, kernel->name, '{');
        number(json, "calls", kernel->calls);
        number(json, "seconds", kernel->seconds);
        number(json, "bytes_read", kernel->bytes_read);
        number(json, "bytes_written", kernel->bytes_written);
        number(json, "bytes_per_second", kernel->bandwidth);
        number(json, "share_of_peak", kernel->share_of_peak);
        md_json_close(json, '}');
    }
    md_json_close(json, '}');
}

MdStatus md_report_run(const MdSim *sim, const MdRunStats *stats) {
    MdReport *report = sim->job->report;
    if (!report)
        return MD_OK;
    MdJson *json = &report->json;
    enter_runs(report);
    md_json_open(json, NULL, '{');
    md_json_text(json, "device", sim->backend->info.name);
    md_json_text(json, "precision", md_precision_name(sim->backend->precision));
    md_json_text(json, "list_layout", stats->list.layout);
    number(json, "steps", (double)stats->steps);
    number(json, "atoms", (double)stats->atoms);
    number(json, "seconds", stats->seconds);
    number(json, "steps_per_second", stats->steps_per_second);
    number(json, "atom_steps_per_second", stats->steps_per_second * (double)stats->atoms);
    number(json, "device_bytes_per_atom", md_stats_total(sim, stats, MD_STAT_DEVICE_BYTES) / (double)stats->atoms);
    number(json, "builds", (double)stats->builds);
    number(json, "dangerous_builds", sim->neighbor.check ? (double)stats->dangerous : MD_UNKNOWN);
    write_spreads(json, stats);
    write_kernels(json, stats);
    md_json_close(json, '}');
    return fflush(json->stream) == 0 ? MD_OK : fail_to_write();
}

MdStatus md_report_close(MdReport **opened, const char *error) {
    MD_SCOPED MdReport *report = *opened;
    if (!report)
        return MD_OK;
    *opened = NULL;
    MdJson *json = &report->json;
    enter_runs(report);
    md_json_close(json, ']');
    number(json, "wall_seconds", md_clock() - report->began);
    if (error)
        md_json_text(json, "error", error);
    md_json_close(json, '}');
    MdStatus status = md_file_sync_stream(json->stream) ? MD_OK : fail_to_write();
    return fclose(json->stream) == 0 ? status : fail_to_write();
}

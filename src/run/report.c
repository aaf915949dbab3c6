#include "run/report.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/json.h"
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

static MdJson json;
static double began;
static enum { AT_START, AFTER_DEVICES, IN_RUNS } progress;

static void number(const char *key, double value) {
    md_json_number(&json, key, value == MD_UNKNOWN ? NAN : value);
}

static MdStatus fail_to_write(void) {
    return md_fail("Cannot write the report: %s", strerror(errno));
}

MdStatus md_report_open(const char *path, const char *script) {
    if (md_comm_rank() != 0)
        return MD_OK;
    json.stream = md_file_open_stream(path, false);
    if (!json.stream)
        return md_fail("--report: cannot open %s for writing: %s", path, strerror(errno));
    began = md_clock();
    md_json_open(&json, NULL, '{');
    number("format", FORMAT_VERSION);
    md_json_text(&json, "version", MD_VERSION);
    md_json_text(&json, "script", script ? script : "-");
    number("ranks", md_comm_size());
    return MD_OK;
}

static void write_card(const MdCard *card) {
    const MdDeviceInfo *info = &card->info;
    MdPeak peak = md_peak_of(info);
    char capability[32];
    snprintf(capability, sizeof capability, "%d.%d", info->major, info->minor);
    md_json_open(&json, NULL, '{');
    md_json_text(&json, "name", info->name);
    md_json_text(&json, "uuid", card->uuid);
    md_json_text(&json, "host", card->host);
    md_json_text(&json, "compute_capability", capability);
    number("multiprocessors", info->multiprocessors);
    number("fp32_cores", peak.fp32_cores);
    number("fp64_cores", peak.fp64_cores);
    number("tensor_cores", peak.tensor_cores);
    number("clock_hz", info->clock);
    number("memory_bytes", (double)info->memory);
    number("fp32_flops", peak.fp32_flops);
    number("fp64_flops", peak.fp64_flops);
    number("bytes_per_second", peak.bandwidth);
    md_json_open(&json, "ranks", '[');
    for (int k = 0; k < card->rank_count; k++)
        number(NULL, card->ranks[k]);
    md_json_close(&json, ']');
    md_json_close(&json, '}');
}

void md_report_devices(const MdCensus *census) {
    if (!json.stream)
        return;
    md_json_open(&json, "gpus", '[');
    for (int k = 0; k < census->count; k++)
        write_card(&census->cards[k]);
    md_json_close(&json, ']');
    progress = AFTER_DEVICES;
}

static void enter_runs(void) {
    if (progress == AT_START)
        md_report_devices(&(MdCensus){0});
    if (progress == AFTER_DEVICES)
        md_json_open(&json, "runs", '[');
    progress = IN_RUNS;
}

static void write_spreads(const MdRunStats *stats) {
    md_json_open(&json, "over_ranks", '{');
    for (int stat = 0; stat < MD_STATS; stat++) {
        md_json_open(&json, stat_keys[stat], '{');
        number("min", stats->of[stat].least);
        number("mean", stats->of[stat].mean);
        number("max", stats->of[stat].most);
        md_json_close(&json, '}');
    }
    md_json_close(&json, '}');
}

static void write_kernels(const MdRunStats *stats) {
    md_json_open(&json, "kernels", '{');
    for (const MdKernelStats *kernel = stats->kernel; kernel < stats->kernel + MD_KERNELS; kernel++) {
        md_json_open(&json, kernel->name, '{');
        number("calls", kernel->calls);
        number("seconds", kernel->seconds);
        number("bytes_read", kernel->bytes_read);
        number("bytes_written", kernel->bytes_written);
        number("bytes_per_second", kernel->bandwidth);
        number("share_of_peak", kernel->share_of_peak);
        md_json_close(&json, '}');
    }
    md_json_close(&json, '}');
}

MdStatus md_report_run(const MdSim *sim, const MdRunStats *stats) {
    if (!json.stream)
        return MD_OK;
    enter_runs();
    md_json_open(&json, NULL, '{');
    md_json_text(&json, "device", sim->backend->info.name);
    md_json_text(&json, "precision", md_precision_name(sim->backend->precision));
    md_json_text(&json, "list_layout", stats->list.layout);
    number("steps", (double)stats->steps);
    number("atoms", (double)stats->atoms);
    number("seconds", stats->seconds);
    number("steps_per_second", stats->steps_per_second);
    number("atom_steps_per_second", stats->steps_per_second * (double)stats->atoms);
    number("device_bytes_per_atom", md_stats_total(stats, MD_STAT_DEVICE_BYTES) / (double)stats->atoms);
    number("builds", (double)stats->builds);
    number("dangerous_builds", sim->neighbor.check ? (double)stats->dangerous : MD_UNKNOWN);
    write_spreads(stats);
    write_kernels(stats);
    md_json_close(&json, '}');
    return fflush(json.stream) == 0 ? MD_OK : fail_to_write();
}

MdStatus md_report_close(MdStatus outcome) {
    if (!json.stream)
        return outcome;
    enter_runs();
    md_json_close(&json, ']');
    number("wall_seconds", md_clock() - began);
    if (outcome != MD_OK)
        md_json_text(&json, "error", md_error()->message);
    md_json_close(&json, '}');
    if (!md_file_sync_stream(json.stream))
        outcome = fail_to_write();
    if (fclose(json.stream) != 0)
        outcome = fail_to_write();
    json.stream = NULL;
    return outcome;
}

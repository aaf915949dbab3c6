#include "run/devices.h"

#include "base/log.h"
#include "comm/comm.h"
#include "run/census.h"
#include "run/cores.h"
#include "run/report.h"

#include <string.h>

static void log_figure(const char *label, double value, double unit, int decimals, const char *after) {
    if (value == MD_UNKNOWN)
        md_log("%s unknown", label);
    else
        md_log("%s %.*f%s", label, decimals, value / unit, after);
}

static void log_model(const MdDeviceInfo *info) {
    MdPeak peak = md_peak_of(info);
    md_log("GPU: %s, compute capability %d.%d, %d SMs at %.0f MHz, %.1f GiB\n", info->name, info->major, info->minor,
           info->multiprocessors, info->clock / 1e6, (double)info->memory / (1 << 30));
    log_figure("  cores: FP32", peak.fp32_cores, 1, 0, "");
    log_figure(", FP64", peak.fp64_cores, 1, 0, "");
    log_figure(", tensor", peak.tensor_cores, 1, 0, "");
    log_figure("\n  peak: FP32", peak.fp32_flops, 1e12, 2, " TFLOP/s");
    log_figure(", FP64", peak.fp64_flops, 1e12, 2, " TFLOP/s");
    log_figure(", theoretical bandwidth", peak.bandwidth, 1e9, 0, " GB/s");
    md_log("\n");
}

static void log_users(const MdCard *card) {
    md_log("  device %d on %s, %s: %s", card->info.index, card->host, card->uuid,
           card->rank_count > 1 ? "ranks"
           : card->rank_count   ? "rank"
                                : "no rank");
    for (int k = 0; k < card->rank_count; k++)
        md_log(" %d", card->ranks[k]);
    md_log("\n");
}

static bool same_model(const MdDeviceInfo *a, const MdDeviceInfo *b) {
    return strcmp(a->name, b->name) == 0 && a->multiprocessors == b->multiprocessors && a->clock == b->clock &&
           a->memory == b->memory;
}

static void log_census(const MdCensus *census) {
    bool wants_mps = false;
    for (int k = 0; k < census->count; k++) {
        const MdCard *card = &census->cards[k];
        if (k == 0 || !same_model(&card[-1].info, &card->info))
            log_model(&card->info);
        log_users(card);
        wants_mps |= card->rank_count > 1 && !card->has_mps;
    }
    if (wants_mps)
        md_log("Hint: ranks that share a GPU take turns on it. Use one rank for each GPU, or first start MPS on each "
               "node with nvidia-cuda-mps-control -d\n");
}

static MdStatus describe(int first, int count, int chosen) {
    __attribute__((cleanup(md_census_free))) MdCensus census = {0};
    MD_TRY(md_census_take(first, count, chosen, &census));
    log_census(&census);
    md_report_devices(&census);
    return MD_OK;
}

static int choose_among(int gpus) {
    return gpus ? md_comm_node_rank() % gpus : -1;
}

static MdStatus count_ranks_with(int gpus, int64_t *ranks) {
    *ranks = gpus > 0;
    return md_comm_reduce_long(ranks, 1, MD_COMM_SUM);
}

MdStatus md_devices_open(MdDeviceChoice choice, MdPrecision precision, MdBackend **backend) {
    int gpus = 0;
    const char *why_none = NULL;
    if (choice != MD_DEVICE_CPU)
        MD_TRY(md_gpu_count(&gpus, &why_none));
    if (choice == MD_DEVICE_GPU && !gpus)
        return md_fail("--device gpu: %s", why_none);
    int64_t equipped = 0;
    MD_TRY(count_ranks_with(gpus, &equipped));
    if (equipped && !gpus)
        return md_fail("Rank %d has no GPU (%s), but other ranks have. Give every rank one, or use --device cpu",
                       md_comm_rank(), why_none);
    if (!gpus) {
        if (choice == MD_DEVICE_AUTO)
            md_log("Running on the CPU: %s\n", why_none);
        return md_cpu_open(precision, backend);
    }
    int device = choose_among(gpus);
    MD_TRY(md_gpu_open(device, md_comm_rank(), precision, backend));
    return describe(device, 1, device);
}

MdStatus md_devices_list(void) {
    int gpus = 0;
    const char *why_none = NULL;
    int64_t equipped = 0;
    MD_TRY(md_gpu_count(&gpus, &why_none));
    MD_TRY(count_ranks_with(gpus, &equipped));
    if (!equipped)
        md_log("No GPU: %s\n", why_none);
    return describe(0, gpus, choose_among(gpus));
}

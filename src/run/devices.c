#include "run/devices.h"

#include "base/log.h"
#include "base/memory.h"
#include "comm/comm.h"
#include "run/census.h"
#include "run/cores.h"
#include "run/report.h"

#include <string.h>

static void log_figure(MdLog *log, const char *label, double value, double unit, int decimals, const char *after) {
    if (value == MD_UNKNOWN)
        md_log(log, "%s unknown", label);
    else
        md_log(log, "%s %.*f%s", label, decimals, value / unit, after);
}

static void log_model(MdLog *log, const MdDeviceInfo *info) {
    MdPeak peak = md_peak_of(info);
    md_log(log, "GPU: %s, compute capability %d.%d, %d SMs at %.0f MHz, %.1f GiB\n", info->name, info->major,
           info->minor, info->multiprocessors, info->clock / 1e6, (double)info->memory / (1 << 30));
    log_figure(log, "  cores: FP32", peak.fp32_cores, 1, 0, "");
    log_figure(log, ", FP64", peak.fp64_cores, 1, 0, "");
    log_figure(log, ", tensor", peak.tensor_cores, 1, 0, "");
    log_figure(log, "\n  peak: FP32", peak.fp32_flops, 1e12, 2, " TFLOP/s");
    log_figure(log, ", FP64", peak.fp64_flops, 1e12, 2, " TFLOP/s");
    log_figure(log, ", theoretical bandwidth", peak.bandwidth, 1e9, 0, " GB/s");
    md_log(log, "\n");
}

static void log_users(MdLog *log, const MdCard *card) {
    md_log(log, "  device %d on %s, %s: %s", card->info.index, card->host, card->uuid,
           card->rank_count > 1 ? "ranks"
           : card->rank_count   ? "rank"
                                : "no rank");
    for (int k = 0; k < card->rank_count; k++)
        md_log(log, " %d", card->ranks[k]);
    md_log(log, "\n");
}

static bool same_model(const MdDeviceInfo *a, const MdDeviceInfo *b) {
    return strcmp(a->name, b->name) == 0 && a->multiprocessors == b->multiprocessors && a->clock == b->clock &&
           a->memory == b->memory;
}

static void log_census(MdLog *log, const MdCensus *census) {
    bool wants_mps = false;
    for (int k = 0; k < census->count; k++) {
        const MdCard *card = &census->cards[k];
        if (k == 0 || !same_model(&card[-1].info, &card->info))
            log_model(log, &card->info);
        log_users(log, card);
        wants_mps |= card->rank_count > 1 && !card->has_mps;
    }
    if (wants_mps)
        md_log(log,
               "Hint: ranks that share a GPU take turns on it. Use one rank for each GPU, or first start MPS on each "
               "node with nvidia-cuda-mps-control -d\n");
}

static MdStatus describe(const MdSim *sim, const MdDeviceInfo *devices, int count, int chosen) {
    __attribute__((cleanup(md_census_free))) MdCensus census = {0};
    MD_TRY(md_census_take(sim->comm, devices, count, chosen, &census));
    log_census(sim->log, &census);
    md_report_devices(sim->job->report, &census);
    return MD_OK;
}

static int choose_among(const MdSim *sim, int gpus) {
    return gpus ? md_comm_node_rank(sim->comm) % gpus : -1;
}

static MdStatus count_ranks_with(const MdSim *sim, int gpus, int64_t *ranks) {
    *ranks = gpus > 0;
    return md_comm_reduce_long(sim->comm, ranks, 1, MD_COMM_SUM);
}

static MdStatus count_ranks_on_card(const MdSim *sim, const MdDeviceInfo *own, int *most) {
    enum { BYTES = sizeof own->uuid };
    MD_SCOPED unsigned char *cards = NULL;
    MD_TRY(MD_NEW(cards, (size_t)md_comm_size(sim->comm) * BYTES));
    MD_TRY(md_comm_gather_all(sim->comm, own->uuid, BYTES, cards));
    int64_t sharing = 0;
    for (ptrdiff_t rank = 0; rank < md_comm_size(sim->comm); rank++)
        sharing += memcmp(cards + rank * BYTES, own->uuid, BYTES) == 0;
    MD_TRY(md_comm_reduce_long(sim->comm, &sharing, 1, MD_COMM_MAX));
    *most = (int)sharing;
    return MD_OK;
}

// -1 stands for the CPU.
static MdStatus choose_device(const MdSim *sim, MdDeviceChoice choice, int *device) {
    int gpus = 0;
    const char *why_none = NULL;
    if (choice != MD_DEVICE_CPU)
        MD_TRY(md_gpu_count(&gpus, &why_none));
    if (choice == MD_DEVICE_GPU && !gpus)
        return md_fail("--device gpu: %s", why_none);
    int64_t equipped = 0;
    MD_TRY(count_ranks_with(sim, gpus, &equipped));
    if (equipped && !gpus)
        return md_fail("Rank %d has no GPU (%s), but other ranks have. Give every rank one, or use --device cpu",
                       md_comm_rank(sim->comm), why_none);
    if (!gpus && choice == MD_DEVICE_AUTO)
        md_log(sim->log, "Running on the CPU: %s\n", why_none);
    *device = choose_among(sim, gpus);
    return MD_OK;
}

static void share_card(MdBackend *b, int replicas) {
    enum { WAIT_PER_LAUNCHES = 10 }; // others can use the card while one waits for a rebuild, but not while it launches
    b->replicas = replicas;
    b->atom_steps_ahead /= replicas;
    b->costs.fewest_atoms /= replicas;
    b->costs.wait /= md_min(replicas, WAIT_PER_LAUNCHES);
}

MdStatus md_devices_open(const MdSim *sim, MdDeviceChoice choice, MdPrecision precision, MdBackend **backend) {
    const MdPartition *partition = &sim->job->partition;
    MdDeviceInfo info = partition->card;
    int device = -1;
    MD_TRY(choose_device(sim, choice, &device));
    if (device < 0)
        return md_cpu_open(precision, backend);
    if (!partition->universe)
        MD_TRY(md_gpu_describe(device, &info));
    MD_TRY(md_gpu_open(&info, md_comm_rank(sim->comm), precision, backend));
    MdBackend *b = *backend;
    MD_TRY(count_ranks_on_card(sim, &b->info, &b->ranks_on_card));
    if (md_comm_size(sim->comm) > 1) // ranks that wait for each other must reckon with those of other partitions
        b->ranks_on_card = md_max(b->ranks_on_card, partition->ranks_on_card);
    b->has_mps = md_mps_runs();
    share_card(b, md_max(partition->in_process, 1));
    return describe(sim, &info, 1, device);
}

MdStatus md_devices_survey(const MdSim *sim, MdDeviceChoice choice, MdPartition *common) {
    int device = -1;
    MD_TRY(choose_device(sim, choice, &device));
    if (device < 0)
        return MD_OK;
    MD_TRY(md_gpu_describe(device, &common->card));
    MD_TRY(count_ranks_on_card(sim, &common->card, &common->ranks_on_card));
    return describe(sim, &common->card, 1, device);
}

MdStatus md_devices_list(const MdSim *sim) {
    int gpus = 0;
    const char *why_none = NULL;
    int64_t equipped = 0;
    MD_SCOPED MdDeviceInfo *devices = NULL;
    MD_TRY(md_gpu_count(&gpus, &why_none));
    MD_TRY(MD_NEW(devices, gpus));
    for (int k = 0; k < gpus; k++)
        MD_TRY(md_gpu_describe(k, &devices[k]));
    MD_TRY(count_ranks_with(sim, gpus, &equipped));
    if (!equipped)
        md_log(sim->log, "No GPU: %s\n", why_none);
    return describe(sim, devices, gpus, choose_among(sim, gpus));
}

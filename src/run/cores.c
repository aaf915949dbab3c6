#include "run/cores.h"

#include "base/memory.h"

#include <string.h>

typedef struct {
    int major, minor;
    int fp32, tensor; // in one multiprocessor
} Architecture;

// From NVIDIA's CUDA programming guide. The major number alone is never enough.
static const Architecture architectures[] = {
    {1, 0, 8, 0},    {1, 1, 8, 0},    {1, 2, 8, 0},    {1, 3, 8, 0},    {2, 0, 32, 0},   {2, 1, 48, 0},
    {3, 0, 192, 0},  {3, 2, 192, 0},  {3, 5, 192, 0},  {3, 7, 192, 0},  {5, 0, 128, 0},  {5, 2, 128, 0},
    {5, 3, 128, 0},  {6, 0, 64, 0},   {6, 1, 128, 0},  {6, 2, 128, 0},  {7, 0, 64, 8},   {7, 2, 64, 8},
    {7, 5, 64, 8},   {8, 0, 64, 4},   {8, 6, 128, 4},  {8, 7, 128, 4},  {8, 9, 128, 4},  {9, 0, 128, 4},
    {10, 0, 128, 4}, {10, 1, 128, 4}, {10, 3, 128, 4}, {11, 0, 128, 4}, {12, 0, 128, 4}, {12, 1, 128, 4},
};

// Some chips of capability 7.5, such as the GTX 16 series, have no tensor cores.
static bool tensor_cores_known(const MdDeviceInfo *info) {
    return info->major != 7 || info->minor != 5 || strstr(info->name, "RTX") || strcmp(info->name, "Tesla T4") == 0;
}

static double flops(double cores, double clock) {
    return cores > 0 && clock > 0 ? 2 * cores * clock : MD_UNKNOWN;
}

MdPeak md_peak_of(const MdDeviceInfo *info) {
    MdPeak peak = {.fp32_cores = MD_UNKNOWN, .fp64_cores = MD_UNKNOWN, .tensor_cores = MD_UNKNOWN};
    for (int k = 0; k < MD_COUNT(architectures); k++) {
        const Architecture *known = &architectures[k];
        if (known->major != info->major || known->minor != info->minor)
            continue;
        peak.fp32_cores = known->fp32 * info->multiprocessors;
        // Consumer and data-centre cards of one capability differ in FP64, so the driver's ratio decides.
        if (info->single_to_double > 0)
            peak.fp64_cores = peak.fp32_cores / info->single_to_double;
        if (tensor_cores_known(info))
            peak.tensor_cores = known->tensor * info->multiprocessors;
    }
    peak.fp32_flops = flops(peak.fp32_cores, info->clock);
    peak.fp64_flops = flops(peak.fp64_cores, info->clock);
    double bandwidth = 2 * info->memory_clock * info->bus_bits / 8; // two transfers a cycle
    // That does not hold for the clock and the bus that a Tegra reports.
    peak.bandwidth = bandwidth > 0 && !info->integrated ? bandwidth : MD_UNKNOWN;
    return peak;
}

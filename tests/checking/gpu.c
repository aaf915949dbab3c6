// Takes the place of gpu/ in a test build: one GPU, which is the checking back end. CHECKING_SEED chooses its ways,
// CHECKING_RECORD names the file of its audits, and with MDRUN_CHECKING=all it audits every call.
#include "checking.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

MdStatus md_gpu_count(int *count, MD_UNUSED const char **why_none) {
    *count = 1;
    return MD_OK;
}

MdStatus md_gpu_describe(MD_UNUSED int device, MdDeviceInfo *info) {
    pid_t process = getpid(); // each has a card of its own
    *info = (MdDeviceInfo){.name = "Checking back end", .memory = (size_t)80 << 30};
    memcpy(info->uuid, &process, sizeof process);
    return MD_OK;
}

// Any 24 seeds in a row give every combination.
MdStatus md_gpu_open(const MdDeviceInfo *info, int rank, MdPrecision precision, MdBackend **backend) {
    static const int lags[] = {MD_RANDOM_LAG, MD_LONGEST_LAG, MD_RANDOM_LAG, 2};
    const char *given = getenv("CHECKING_SEED"), *audits = getenv("MDRUN_CHECKING");
    uint64_t seed = given ? strtoull(given, NULL, 10) : 0, bits = (seed + 1) * 0x9e3779b97f4a7c15u;
    const uint64_t persistent[] = {0, UINT64_MAX, bits >> 7 | bits << 57};
    MdCheckingSettings settings = {
        .seed = bits + (uint64_t)rank,
        .lag = lags[seed / 2 % 4],
        .moves_to_spare = seed % 2 == 0,
        .audits = audits && strcmp(audits, "all") == 0 ? MD_AUDIT_ALL : MD_AUDIT_SAMPLE,
        .persistent = persistent[seed % 3],
        .full = bits >> 20 | bits << 44,
        .record = rank == 0 ? getenv("CHECKING_RECORD") : NULL,
    };
    MD_TRY(md_checking_open(&settings, precision, backend));
    (*backend)->has_own_memory = (*backend)->meets = true;
    (*backend)->info = *info;
    return MD_OK;
}

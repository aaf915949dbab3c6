// Takes the place of gpu/ in a test build: the CPU back end, described as H100s. As with CUDA_VISIBLE_DEVICES, each
// digit of MOCK_GPUS makes that card visible. Card 9 has a compute capability that does not exist, card 8 cannot reach
// the memory of another, and card 7 fails to share its own.
#include "backend.h"

#include <stdlib.h>
#include <string.h>

static const char *visible_cards(void) {
    const char *cards = getenv("MOCK_GPUS");
    return cards ? cards : "";
}

MdStatus md_gpu_count(int *count, const char **why_none) {
    *count = (int)strlen(visible_cards());
    *why_none = "no device is visible";
    return MD_OK;
}

MdStatus md_gpu_describe(int device, MdDeviceInfo *info) {
    int card = visible_cards()[device] - '0';
    *info = (MdDeviceInfo){.name = "Mock H100",
                           .is_gpu = true,
                           .index = device,
                           .uuid[15] = (unsigned char)card,
                           .major = 9,
                           .multiprocessors = 132,
                           .single_to_double = 2,
                           .clock = 1980e6,
                           .memory_clock = 2619e6,
                           .bus_bits = 5120,
                           .memory = (size_t)80 << 30};
    if (card == 9) {
        strcpy(info->name, "Mock of the future");
        info->minor = 9;
    }
    return MD_OK;
}

static MdStatus attach_nothing(MD_UNUSED MdBackend *b, MD_UNUSED const MdSharedHandle *handle, void **block) {
    *block = NULL;
    return MD_OK;
}

static MdStatus fail_to_share(MD_UNUSED MdBackend *b, MD_UNUSED void *block, MD_UNUSED MdSharedHandle *handle) {
    return md_fail("The mock card has failed");
}

MdStatus md_gpu_open(int device, MD_UNUSED int rank, MdPrecision precision, MdBackend **backend) {
    MD_TRY(md_cpu_open(precision, backend));
    static MdBackendOps ops;
    ops = *(*backend)->ops;
    if (visible_cards()[device] == '8')
        ops.attach = attach_nothing;
    if (visible_cards()[device] == '7')
        ops.share = fail_to_share;
    (*backend)->ops = &ops;
    return md_gpu_describe(device, &(*backend)->info);
}

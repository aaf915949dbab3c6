// Takes the place of gpu/ in a test build: the CPU back end, described as H100s. As with CUDA_VISIBLE_DEVICES, each
// digit of MOCK_GPUS makes that card visible. Card 9 has a compute capability that does not exist, card 8 cannot reach
// the memory of another, card 7 fails to share its own, card 6 writes to another in vain, and card 4 is a Tegra.
// With MOCK_MPI set, the MPI library has that name and says that it is CUDA-aware. With MOCK_NODES set, each rank
// is on a node of its own.
#include "backend.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int MPIX_Query_cuda_support(void) {
    return getenv("MOCK_MPI") != NULL;
}

int MPI_Get_library_version(char *version, int *length) {
    *length = sprintf(version, "%s", getenv("MOCK_MPI") ? getenv("MOCK_MPI") : "");
    return MPI_SUCCESS;
}

int MPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *node) {
    return getenv("MOCK_NODES") ? MPI_Comm_split(comm, key, 0, node)
                                : PMPI_Comm_split_type(comm, type, key, info, node);
}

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
                           .index = device,
                           .integrated = card == 4,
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

static MdStatus attach_nothing(MD_UNUSED MdBackend *b, MD_UNUSED const MdIpcHandle *handle, void **block) {
    *block = NULL;
    return MD_OK;
}

static MdStatus attach_elsewhere(MdBackend *b, MD_UNUSED const MdIpcHandle *handle, void **block) {
    return b->ops->allocate(b, MD_IPC_MEMORY, 1 << 24, block);
}

static MdStatus fail_to_share(MD_UNUSED MdBackend *b, MD_UNUSED void *block, MD_UNUSED MdIpcHandle *handle) {
    return md_fail("The mock card has failed");
}

MdStatus md_gpu_open(const MdDeviceInfo *info, MD_UNUSED int rank, MdPrecision precision, MdBackend **backend) {
    MD_TRY(md_cpu_open(precision, backend));
    static MdBackendOps ops;
    ops = *(*backend)->ops;
    char card = visible_cards()[info->index];
    if (card == '8')
        ops.attach = attach_nothing;
    if (card == '7')
        ops.share = fail_to_share;
    if (card == '6')
        ops.attach = attach_elsewhere;
    (*backend)->ops = &ops;
    (*backend)->has_own_memory = true;
    (*backend)->atom_steps_ahead = 1e9;
    (*backend)->atom_steps_per_timer = 2e7;
    (*backend)->info = *info;
    return MD_OK;
}

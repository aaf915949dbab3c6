// Finding, describing and opening a GPU.
#include "ops.cuh"

#include <initializer_list>
#include <stdio.h>
#include <string.h>

MdStatus md_gpu_count(int *count, const char **why_none) {
    int driver = 0;
    *count = 0;
    MD_CUDA(nullptr, cudaDriverGetVersion(&driver), "asking for the driver's version");
    // A missing driver and one that is too old give the same error; only the version tells them apart.
    if (!driver) {
        *why_none = "there is no NVIDIA driver";
        return MD_OK;
    }
    *why_none = "no CUDA device is visible";
    cudaError_t error = MD_CUDA_TOLERATE(cudaGetDeviceCount(count));
    return error == cudaErrorNoDevice ? MD_OK : md_cuda_check(nullptr, error, "looking for GPUs", __FILE__, __LINE__);
}

static MdStatus attribute(const MdGpu *gpu, int device, cudaDeviceAttr which, int *value) {
    MD_CUDA(gpu, cudaDeviceGetAttribute(value, which, device), "asking for the GPU's properties");
    return MD_OK;
}

MdStatus md_gpu_describe(int device, MdDeviceInfo *info) {
    cudaDeviceProp properties;
    int clock_khz = 0, memory_khz = 0;
    *info = {};
    MD_CUDA(nullptr, cudaGetDeviceProperties(&properties, device), "asking for the GPU's properties");
    MD_TRY(attribute(nullptr, device, cudaDevAttrClockRate, &clock_khz));
    MD_TRY(attribute(nullptr, device, cudaDevAttrMemoryClockRate, &memory_khz));
    MD_TRY(attribute(nullptr, device, cudaDevAttrSingleToDoublePrecisionPerfRatio, &info->single_to_double));
    snprintf(info->name, sizeof info->name, "%s", properties.name);
    memcpy(info->uuid, properties.uuid.bytes, sizeof info->uuid);
    info->index = device;
    info->major = properties.major;
    info->minor = properties.minor;
    info->multiprocessors = properties.multiProcessorCount;
    info->clock = 1e3 * clock_khz;
    info->memory_clock = 1e3 * memory_khz;
    info->bus_bits = properties.memoryBusWidth;
    info->integrated = properties.integrated;
    info->memory = properties.totalGlobalMem;
    return MD_OK;
}

MdStatus md_gpu_select(MdBackend *b) {
    MdGpu *gpu = md_gpu(b);
    MD_CUDA(gpu, cudaSetDevice(gpu->device), "selecting the GPU");
    return MD_OK;
}

static MdStatus wait_for_others(MdBackend *b) {
    MdGpu *gpu = md_gpu(b);
    MD_CUDA(gpu, cudaDeviceSynchronize(), "waiting for the caller's kernels");
    return MD_OK;
}

static MdStatus close_gpu(MdBackend *b) {
    MdGpu *gpu = md_gpu(b);
    md_gpu_release_all(gpu);
    md_gpu_release(b, MD_PINNED_MEMORY, gpu->shorts.wanted);
    md_gpu_forget_kernels(gpu);
    for (cudaEvent_t event : gpu->events)
        if (event)
            MD_CUDA_RELEASE(gpu, cudaEventDestroy(event), "destroying an event");
    if (gpu->handover)
        MD_CUDA_RELEASE(gpu, cudaEventDestroy(gpu->handover), "destroying an event");
    for (cudaStream_t stream : {gpu->stream, gpu->aside})
        if (stream)
            MD_CUDA_RELEASE(gpu, cudaStreamDestroy(stream), "destroying a stream");
    free(gpu->lean_functions);
    free(gpu->roomy_functions);
    free(gpu->persistent);
    MdStatus status = md_cuda_deferred(gpu);
    free(gpu);
    return status;
}

static constexpr MdBackendOps make_ops() {
    MdBackendOps ops = {};
    ops.select = md_gpu_select;
    ops.close = close_gpu;
    ops.allocate = md_gpu_allocate;
    ops.release = md_gpu_release;
    ops.copy = md_gpu_copy;
    ops.upload = md_gpu_upload;
    ops.copy_aside = md_gpu_copy_aside;
    ops.share = md_gpu_share;
    ops.attach = md_gpu_attach;
    ops.detach = md_gpu_detach;
    ops.pass = md_gpu_pass;
    ops.map = md_gpu_map;
    ops.sort = md_gpu_sort;
    ops.list = md_gpu_list;
    ops.forces = md_gpu_forces;
    ops.list_info = md_gpu_list_info;
    ops.end_persistent = md_gpu_end_persistent;
    ops.meet = md_gpu_meet;
    ops.exchange = md_gpu_exchange;
    ops.record = md_gpu_record;
    ops.wait = md_gpu_wait;
    ops.wait_for_others = wait_for_others;
    ops.is_idle = md_gpu_is_idle;
    ops.seconds = md_gpu_seconds;
    return ops;
}

static __global__ void probe(int) {
    md_await_previous();
}

// MDRUN_SHARED_KIB shows how a card with less shared memory would fare.
static MdStatus cap_shared_memory(MdGpu *gpu) {
    const char *cap = getenv("MDRUN_SHARED_KIB");
    char *end = nullptr;
    if (!cap)
        return MD_OK;
    double bytes = 1024 * strtod(cap, &end);
    if (*end || !(bytes >= 48 << 10))
        return md_fail("MDRUN_SHARED_KIB: '%s' is not a number of at least 48", cap);
    gpu->shared_per_block = static_cast<int>(fmin(gpu->shared_per_block, bytes));
    gpu->shared_per_multiprocessor = static_cast<int>(fmin(gpu->shared_per_multiprocessor, bytes));
    return MD_OK;
}

static MdStatus start(MdGpu *gpu, int device) {
    int cooperates = 0;
    MD_TRY(md_gpu_select(&gpu->base));
    MD_TRY(attribute(gpu, device, cudaDevAttrMaxSharedMemoryPerBlockOptin, &gpu->shared_per_block));
    MD_TRY(attribute(gpu, device, cudaDevAttrMaxSharedMemoryPerMultiprocessor, &gpu->shared_per_multiprocessor));
    MD_TRY(cap_shared_memory(gpu));
    MD_TRY(attribute(gpu, device, cudaDevAttrCooperativeLaunch, &cooperates));
    MD_CUDA(gpu, cudaStreamCreateWithFlags(&gpu->stream, cudaStreamNonBlocking), "creating a stream");
    MD_CUDA(gpu, cudaEventCreateWithFlags(&gpu->handover, cudaEventDisableTiming), "creating an event");
    for (int event = 0; event < MD_EVENT_TIMERS; event++) {
        unsigned flags = cudaEventDisableTiming | (event == MD_EVENT_OUTPUT ? cudaEventBlockingSync : 0);
        MD_CUDA(gpu, cudaEventCreateWithFlags(&gpu->events[event], flags), "creating an event");
    }
    // A build without code for this GPU fails here, before any work.
    cudaFuncAttributes code;
    MD_CUDA(gpu, cudaFuncGetAttributes(&code, probe), "loading the kernels");
    gpu->overlaps_launches = code.ptxVersion >= 90;
    gpu->cooperates = cooperates && code.ptxVersion >= 70;
    gpu->base.meets = code.ptxVersion >= 70;
    MD_TRY(md_list_functions_lean(gpu, &gpu->lean_functions));
    MD_TRY(md_list_functions_roomy(gpu, &gpu->roomy_functions));
    MD_TRY(md_list_scalar_functions(gpu, gpu->roomy_functions));
    MD_TRY(md_gpu_launch(gpu, {"running a first kernel", 1, 1}, probe, 0));
    return md_gpu_wait(&gpu->base, -1);
}

MdStatus md_gpu_open(const MdDeviceInfo *info, int rank, MdPrecision precision, MdBackend **backend) {
    static constexpr MdBackendOps ops = make_ops();
    MdGpu *gpu = static_cast<MdGpu *>(calloc(1, sizeof(MdGpu)));
    if (!gpu)
        return md_fail("Out of host memory while opening GPU %d", info->index);
    gpu->rank = rank;
    gpu->device = info->index;
    gpu->base.info = *info;
    gpu->base.ops = &ops;
    gpu->base.has_own_memory = true;
    gpu->base.ranks_on_card = 1;
    gpu->base.atom_steps_ahead = 1e9;
    gpu->base.atom_steps_per_timer = 2e7; // a timer stalls the GPU for some microseconds: 0.2% of the time of these
    gpu->base.costs = {60, 260, 4, 3.6e7, 8000};
    gpu->base.precision = precision;
    gpu->base.moves_to_spare = true;
    if (start(gpu, info->index) != MD_OK) {
        (void)close_gpu(&gpu->base); // the first failure counts
        return MD_ERROR;
    }
    *backend = &gpu->base;
    return MD_OK;
}

// Finding, describing and opening a GPU, and the events in its stream.
#include "gpu.cuh"

#include <initializer_list>
#include <stdio.h>
#include <string.h>

MdStatus md_gpu_count(int *count, const char **why_none) {
    int driver = 0;
    *count = 0;
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", 0); // there are two streams, and each connection slows the start
    MD_CUDA(cudaDriverGetVersion(&driver), "asking for the driver's version");
    // A missing driver and one that is too old give the same error; only the version tells them apart.
    if (!driver) {
        *why_none = "there is no NVIDIA driver";
        return MD_OK;
    }
    *why_none = "no CUDA device is visible";
    cudaError_t error = MD_CUDA_TOLERATE(cudaGetDeviceCount(count));
    return error == cudaErrorNoDevice ? MD_OK : md_cuda_check(error, "looking for GPUs", __FILE__, __LINE__);
}

static MdStatus attribute(int device, cudaDeviceAttr which, int *value) {
    MD_CUDA(cudaDeviceGetAttribute(value, which, device), "asking for the GPU's properties");
    return MD_OK;
}

MdStatus md_gpu_describe(int device, MdDeviceInfo *info) {
    cudaDeviceProp properties;
    int clock_khz = 0, memory_khz = 0;
    *info = {};
    MD_CUDA(cudaGetDeviceProperties(&properties, device), "asking for the GPU's properties");
    MD_TRY(attribute(device, cudaDevAttrClockRate, &clock_khz));
    MD_TRY(attribute(device, cudaDevAttrMemoryClockRate, &memory_khz));
    MD_TRY(attribute(device, cudaDevAttrSingleToDoublePrecisionPerfRatio, &info->single_to_double));
    snprintf(info->name, sizeof info->name, "%s", properties.name);
    memcpy(info->uuid, properties.uuid.bytes, sizeof info->uuid);
    info->is_gpu = true;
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

static MdStatus record_event(MdBackend *b, int event) {
    MD_CUDA(cudaEventRecord(md_gpu(b)->events[event], md_gpu(b)->stream), "recording an event");
    return MD_OK;
}

static MdStatus wait_for(MdBackend *b, int event) {
    if (event == MD_EVENT_OUTPUT) // may be another thread
        MD_CUDA(cudaSetDevice(b->info.index), "selecting the GPU");
    else
        MD_TRY(md_cuda_deferred());
    if (event < 0)
        MD_CUDA(cudaStreamSynchronize(md_gpu(b)->stream), "waiting for kernels");
    else
        MD_CUDA(cudaEventSynchronize(md_gpu(b)->events[event]), "waiting for kernels");
    return MD_OK;
}

static MdStatus is_idle(MdBackend *b, bool *idle) {
    MD_TRY(md_cuda_deferred());
    cudaError_t error = MD_CUDA_TOLERATE(cudaStreamQuery(md_gpu(b)->stream));
    *idle = error == cudaSuccess;
    return error == cudaErrorNotReady ? MD_OK : md_cuda_check(error, "waiting for kernels", __FILE__, __LINE__);
}

static MdStatus seconds_between(MdBackend *b, int from, int to, double *seconds) {
    float milliseconds = 0;
    MD_CUDA(cudaEventElapsedTime(&milliseconds, md_gpu(b)->events[from], md_gpu(b)->events[to]), "reading a timer");
    *seconds = 1e-3 * milliseconds;
    return MD_OK;
}

static MdStatus close_gpu(MdBackend *b) {
    MdGpu *gpu = md_gpu(b);
    md_gpu_release_all(gpu);
    md_gpu_forget_kernels(gpu);
    for (cudaEvent_t event : gpu->events)
        if (event)
            MD_CUDA_RELEASE(cudaEventDestroy(event), "destroying an event");
    if (gpu->handover)
        MD_CUDA_RELEASE(cudaEventDestroy(gpu->handover), "destroying an event");
    for (cudaStream_t stream : {gpu->stream, gpu->aside})
        if (stream)
            MD_CUDA_RELEASE(cudaStreamDestroy(stream), "destroying a stream");
    free(gpu->persistent);
    free(gpu);
    return md_cuda_deferred();
}

static MdBackendOps make_ops() {
    MdBackendOps ops = {};
    ops.close = close_gpu;
    ops.allocate = md_gpu_allocate;
    ops.release = md_gpu_release;
    ops.copy = md_gpu_copy;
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
    ops.record = record_event;
    ops.wait = wait_for;
    ops.is_idle = is_idle;
    ops.seconds = seconds_between;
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
    MD_TRY(md_gpu_describe(device, &gpu->base.info));
    MD_CUDA(cudaSetDevice(device), "selecting the GPU");
    MD_TRY(attribute(device, cudaDevAttrMaxSharedMemoryPerBlockOptin, &gpu->shared_per_block));
    MD_TRY(attribute(device, cudaDevAttrMaxSharedMemoryPerMultiprocessor, &gpu->shared_per_multiprocessor));
    MD_TRY(cap_shared_memory(gpu));
    MD_TRY(attribute(device, cudaDevAttrCooperativeLaunch, &cooperates));
    MD_CUDA(cudaStreamCreateWithFlags(&gpu->stream, cudaStreamNonBlocking), "creating a stream");
    MD_CUDA(cudaStreamCreateWithFlags(&gpu->aside, cudaStreamNonBlocking), "creating a stream");
    MD_CUDA(cudaEventCreateWithFlags(&gpu->handover, cudaEventDisableTiming), "creating an event");
    for (int event = 0; event < MD_EVENTS; event++) {
        unsigned flags = event < MD_EVENT_TIMERS ? cudaEventDisableTiming : cudaEventDefault;
        flags |= event == MD_EVENT_OUTPUT ? cudaEventBlockingSync : 0;
        MD_CUDA(cudaEventCreateWithFlags(&gpu->events[event], flags), "creating an event");
    }
    // A build without code for this GPU fails here, before any work.
    cudaFuncAttributes code;
    MD_CUDA(cudaFuncGetAttributes(&code, probe), "loading the kernels");
    gpu->overlaps_launches = code.ptxVersion >= 90;
    gpu->cooperates = cooperates && code.ptxVersion >= 70;
    MD_TRY(md_gpu_launch(gpu, {"running a first kernel", 1, 1}, probe, 0));
    return wait_for(&gpu->base, -1);
}

MdStatus md_gpu_open(int device, int rank, MdPrecision precision, MdBackend **backend) {
    static const MdBackendOps ops = make_ops();
    md_cuda_identify(rank, device);
    MdGpu *gpu = static_cast<MdGpu *>(calloc(1, sizeof(MdGpu)));
    if (!gpu)
        return md_fail("Out of host memory while opening GPU %d", device);
    gpu->base.ops = &ops;
    gpu->base.precision = precision;
    gpu->base.moves_to_spare = true;
    if (start(gpu, device) != MD_OK) {
        close_gpu(&gpu->base);
        return MD_ERROR;
    }
    *backend = &gpu->base;
    return MD_OK;
}

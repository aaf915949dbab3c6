#include "gpu.cuh"

// What has been asked of the runtime about one kernel.
struct Kernel {
    Kernel *next;
    const void *function;
    int most_shared;
    int threads, shared, resident;
};

// Allows the kernel all the shared memory there is, once.
static MdStatus prepare(MdGpu *gpu, const MdLaunch &launch, const void *function, Kernel **found) {
    for (*found = gpu->kernels; *found; *found = (*found)->next)
        if ((*found)->function == function)
            return MD_OK;
    cudaFuncAttributes attributes;
    MD_CUDA(gpu, cudaFuncGetAttributes(&attributes, function), launch.operation);
    int dynamic = gpu->shared_per_block - static_cast<int>(attributes.sharedSizeBytes);
    MD_CUDA(gpu, cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize, dynamic),
            launch.operation);
    if (!(*found = static_cast<Kernel *>(malloc(sizeof(Kernel)))))
        return md_fail_for_good("Out of host memory while %s", launch.operation);
    **found = {gpu->kernels, function, dynamic};
    gpu->kernels = *found;
    return MD_OK;
}

MdStatus md_gpu_resident(MdGpu *gpu, const MdLaunch &launch, const void *function, int *blocks) {
    Kernel *kernel = nullptr;
    MD_TRY(prepare(gpu, launch, function, &kernel));
    if (launch.shared > kernel->most_shared) {
        *blocks = 0;
        return MD_OK;
    }
    if (kernel->threads != launch.threads || kernel->shared != launch.shared) {
        MD_CUDA(
            gpu,
            cudaOccupancyMaxActiveBlocksPerMultiprocessor(&kernel->resident, function, launch.threads, launch.shared),
            launch.operation);
        kernel->threads = launch.threads;
        kernel->shared = launch.shared;
    }
    *blocks = kernel->resident * gpu->base.info.multiprocessors;
    return MD_OK;
}

MdStatus md_gpu_launch_untyped(MdGpu *gpu, const MdLaunch &launch, const void *function, void **arguments) {
    Kernel *kernel = nullptr;
    if (launch.shared)
        MD_TRY(prepare(gpu, launch, function, &kernel));
    cudaLaunchAttribute attribute = {};
    if (launch.cooperative) {
        attribute.id = cudaLaunchAttributeCooperative;
        attribute.val.cooperative = 1;
    } else {
        attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
        attribute.val.programmaticStreamSerializationAllowed = 1;
    }
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3(launch.blocks);
    config.blockDim = dim3(launch.threads);
    config.dynamicSmemBytes = launch.shared;
    config.stream = gpu->stream;
    config.attrs = &attribute;
    config.numAttrs = launch.cooperative || gpu->overlaps_launches;
    gpu->has_just_listed = false;
    MD_CUDA(gpu, cudaLaunchKernelExC(&config, function, arguments), launch.operation);
    return MD_OK;
}

void md_gpu_forget_kernels(MdGpu *gpu) {
    while (Kernel *kernel = gpu->kernels) {
        gpu->kernels = kernel->next;
        free(kernel);
    }
}

#include "gpu.cuh"

#include <stdio.h>

static const char *advice(cudaError_t error) {
    switch (error) {
    case cudaErrorInsufficientDriver:
    case cudaErrorUnsupportedPtxVersion:
        return "The NVIDIA driver is too old for the CUDA toolkit of this build: update the driver, or build with an "
               "older toolkit";
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
        return "This build has no code for the GPU's architecture: run make without CUDA_ARCH, or with the compute "
               "capability that --devices shows";
    case cudaErrorMemoryAllocation:
        return "Use fewer atoms, a shorter cutoff or more GPUs, or stop other programs on this GPU";
    case cudaErrorDevicesUnavailable:
        return "The GPU is in exclusive or prohibited mode: give it one rank only, or start MPS. If MPS runs, it has "
               "too many clients";
    case cudaErrorSystemNotReady:
    case cudaErrorSystemDriverMismatch:
    case cudaErrorCompatNotSupportedOnDevice:
        return "The NVIDIA driver is not in working order: check nvidia-smi, or use --device cpu";
    case cudaErrorECCUncorrectable:
        return "The GPU's memory is faulty: use another GPU";
    case cudaErrorLaunchTimeout:
        return "The display's watchdog stopped a kernel: use a GPU that drives no display";
    default:
        return nullptr;
    }
}

MdStatus md_cuda_fail(const MdGpu *gpu, cudaError_t error, const char *operation, const char *file, int line,
                      const char *detail) {
    char where[64] = "";
    if (gpu)
        snprintf(where, sizeof where, " on rank %d, GPU %d", gpu->rank, gpu->device);
    const char *remedy = advice(error);
    return md_fail_for_good("CUDA failed while %s%s (%s:%d): %s [%s]%s%s%s%s", operation, where, file, line,
                            cudaGetErrorString(error), cudaGetErrorName(error), detail ? "; " : "",
                            detail ? detail : "", remedy ? ". " : "", remedy ? remedy : "");
}

void md_cuda_defer(MdGpu *gpu, cudaError_t error, const char *operation, const char *file, int line) {
    if (md_cuda_tolerate(error) != cudaSuccess && gpu->deferred.error == cudaSuccess)
        gpu->deferred = {error, operation, file, line};
}

MdStatus md_cuda_deferred(const MdGpu *gpu) {
    const MdCudaFailure &deferred = gpu->deferred;
    return md_cuda_check(gpu, deferred.error, deferred.operation, deferred.file, deferred.line);
}

cudaError_t md_cuda_tolerate(cudaError_t error) {
    if (error != cudaSuccess)
        (void)cudaGetLastError();
    return error;
}

// The linker puts these between mdrun and the CUDA runtime, in a copy of mdrun for the tests. With faults.c preloaded,
// that decides which call fails.
#include <cuda_runtime.h>
#include <dlfcn.h>

static bool fails(const char *call) {
    static auto decide = reinterpret_cast<bool (*)(const char *)>(dlsym(RTLD_DEFAULT, "md_test_call_fails"));
    return decide && decide(call);
}

// Some versions of the runtime rename a call with a macro.
#define WRAP(call, parameters, arguments) WRAP_SYMBOL(#call, call, parameters, arguments)
#define WRAP_SYMBOL(name, symbol, parameters, arguments)                                                               \
    extern "C" cudaError_t __real_##symbol parameters;                                                                 \
    extern "C" cudaError_t __wrap_##symbol parameters {                                                                \
        return fails(name) ? cudaErrorUnknown : __real_##symbol arguments;                                             \
    }

// clang-format off
WRAP(cudaDeviceGetAttribute, (int *a, cudaDeviceAttr b, int c), (a, b, c))
WRAP(cudaDeviceSynchronize, (), ())
WRAP(cudaDriverGetVersion, (int *a), (a))
WRAP(cudaEventCreateWithFlags, (cudaEvent_t *a, unsigned b), (a, b))
WRAP(cudaEventDestroy, (cudaEvent_t a), (a))
WRAP(cudaEventElapsedTime, (float *a, cudaEvent_t b, cudaEvent_t c), (a, b, c))
WRAP(cudaEventRecord, (cudaEvent_t a, cudaStream_t b), (a, b))
WRAP(cudaEventSynchronize, (cudaEvent_t a), (a))
WRAP(cudaFree, (void *a), (a))
WRAP(cudaFreeAsync, (void *a, cudaStream_t b), (a, b))
WRAP(cudaFreeHost, (void *a), (a))
WRAP(cudaFuncGetAttributes, (cudaFuncAttributes *a, const void *b), (a, b))
WRAP(cudaFuncSetAttribute, (const void *a, cudaFuncAttribute b, int c), (a, b, c))
WRAP(cudaGetDeviceCount, (int *a), (a))
WRAP(cudaGetDeviceProperties, (cudaDeviceProp *a, int b), (a, b))
WRAP(cudaHostAlloc, (void **a, size_t b, unsigned c), (a, b, c))
WRAP(cudaIpcCloseMemHandle, (void *a), (a))
WRAP(cudaIpcGetMemHandle, (cudaIpcMemHandle_t *a, void *b), (a, b))
WRAP(cudaIpcOpenMemHandle, (void **a, cudaIpcMemHandle_t b, unsigned c), (a, b, c))
WRAP(cudaLaunchKernelExC, (const cudaLaunchConfig_t *a, const void *b, void **c), (a, b, c))
WRAP(cudaMalloc, (void **a, size_t b), (a, b))
WRAP(cudaMallocAsync, (void **a, size_t b, cudaStream_t c), (a, b, c))
WRAP(cudaMemcpyAsync, (void *a, const void *b, size_t c, cudaMemcpyKind d, cudaStream_t e), (a, b, c, d, e))
WRAP(cudaMemcpyFromSymbol, (void *a, const void *b, size_t c, size_t d, cudaMemcpyKind e), (a, b, c, d, e))
WRAP(cudaMemsetAsync, (void *a, int b, size_t c, cudaStream_t d), (a, b, c, d))
WRAP(cudaOccupancyMaxActiveBlocksPerMultiprocessor, (int *a, const void *b, int c, size_t d), (a, b, c, d))
WRAP(cudaSetDevice, (int a), (a))
WRAP(cudaStreamCreateWithFlags, (cudaStream_t *a, unsigned b), (a, b))
WRAP(cudaStreamDestroy, (cudaStream_t a), (a))
WRAP(cudaStreamQuery, (cudaStream_t a), (a))
WRAP(cudaStreamSynchronize, (cudaStream_t a), (a))
WRAP(cudaStreamWaitEvent, (cudaStream_t a, cudaEvent_t b, unsigned c), (a, b, c))
// clang-format on

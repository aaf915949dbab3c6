// Every call of the CUDA runtime is an argument of one of these macros. `operation` completes "while ...".
// Messages name the rank and the device of `gpu`, which is NULL where none is open.
#pragma once

#include "base/error.h"

#include <cuda_runtime.h>

struct MdGpu;

struct MdCudaFailure {
    cudaError_t error;
    const char *operation, *file;
    int line;
};

// Sets the error. `detail` may be NULL.
MdStatus md_cuda_fail(const MdGpu *gpu, cudaError_t error, const char *operation, const char *file, int line,
                      const char *detail);

inline MdStatus md_cuda_check(const MdGpu *gpu, cudaError_t error, const char *operation, const char *file, int line) {
    return error == cudaSuccess ? MD_OK : md_cuda_fail(gpu, error, operation, file, line, nullptr);
}

// Returns from the function on failure.
#define MD_CUDA(gpu, call, operation) MD_TRY(md_cuda_check(gpu, call, operation, __FILE__, __LINE__))

// In clean-up, which has no status to return: the failure is kept, and the next wait for the device reports it.
void md_cuda_defer(MdGpu *gpu, cudaError_t error, const char *operation, const char *file, int line);
MdStatus md_cuda_deferred(const MdGpu *gpu);
#define MD_CUDA_RELEASE(gpu, call, operation) md_cuda_defer(gpu, call, operation, __FILE__, __LINE__)

// Gives the error to a caller that expects some, and keeps it from being blamed on a later call.
cudaError_t md_cuda_tolerate(cudaError_t error);
#define MD_CUDA_TOLERATE(call) md_cuda_tolerate(call)

#include "gpu.cuh"

#include <stdio.h>
#include <string.h>

struct Block {
    Block *next;
    void *data;
    size_t bytes;
    bool is_pooled;
};

static MdStatus allocation_failed(const MdGpu *gpu, cudaError_t error, size_t bytes, int line) {
    size_t vacant = 0, total = 0;
    char detail[128];
    if (MD_CUDA_TOLERATE(cudaMemGetInfo(&vacant, &total)) == cudaSuccess)
        snprintf(detail, sizeof detail, "%zu bytes asked, %zu of %zu free", bytes, vacant, total);
    else
        snprintf(detail, sizeof detail, "%zu bytes asked", bytes);
    return md_cuda_fail(gpu, error, "allocating device memory", __FILE__, line, detail);
}

MdStatus md_gpu_allocate(MdBackend *b, MdMemoryKind kind, size_t bytes, void **block) {
    MdGpu *gpu = md_gpu(b);
    bytes = bytes ? bytes : 1;
    *block = nullptr;
    if (kind == MD_PINNED_MEMORY) {
        MD_CUDA(gpu, cudaHostAlloc(block, bytes, cudaHostAllocMapped), "allocating pinned host memory");
        memset(*block, 0, bytes);
        return MD_OK;
    }
    Block *record = static_cast<Block *>(malloc(sizeof(Block)));
    if (!record)
        return md_fail_for_good("Out of host memory while allocating device memory");
    // To free any other memory, a replica would wait for the kernels of all the others.
    bool is_pooled = md_gpu_has_replicas(gpu) && kind == MD_DEVICE_MEMORY;
    if (cudaError_t error = is_pooled ? MD_CUDA_TOLERATE(cudaMallocAsync(block, bytes, gpu->stream))
                                      : MD_CUDA_TOLERATE(cudaMalloc(block, bytes))) {
        free(record);
        return allocation_failed(gpu, error, bytes, __LINE__);
    }
    *record = {gpu->blocks, *block, bytes, is_pooled};
    gpu->blocks = record;
    b->bytes_held += bytes;
    MD_CUDA(gpu, cudaMemsetAsync(*block, 0, bytes, gpu->stream), "clearing device memory");
    return is_pooled ? MD_OK : md_gpu_drain(gpu, "clearing device memory");
}

static void free_block(MdGpu *gpu, const Block &block) {
    if (!block.is_pooled) {
        MD_CUDA_RELEASE(gpu, cudaDeviceSynchronize(), "waiting to free memory");
        MD_CUDA_RELEASE(gpu, cudaFree(block.data), "freeing device memory");
        return;
    }
    if (gpu->aside)
        MD_CUDA_RELEASE(gpu, cudaStreamSynchronize(gpu->aside), "waiting to free memory");
    MD_CUDA_RELEASE(gpu, cudaFreeAsync(block.data, gpu->stream), "freeing device memory");
}

void md_gpu_release(MdBackend *b, MdMemoryKind kind, void *block) {
    MdGpu *gpu = md_gpu(b);
    if (!block)
        return;
    if (kind == MD_PINNED_MEMORY) {
        MD_CUDA_RELEASE(gpu, cudaDeviceSynchronize(), "waiting to free memory");
        MD_CUDA_RELEASE(gpu, cudaFreeHost(block), "freeing pinned host memory");
        return;
    }
    for (Block **link = &gpu->blocks; Block *record = *link; link = &record->next)
        if (record->data == block) {
            free_block(gpu, *record);
            b->bytes_held -= record->bytes;
            *link = record->next;
            free(record);
            return;
        }
}

void md_gpu_release_all(MdGpu *gpu) {
    while (gpu->blocks)
        md_gpu_release(&gpu->base, MD_DEVICE_MEMORY, gpu->blocks->data);
}

MdStatus md_gpu_grow(MdGpu *gpu, MdScratch *scratch, size_t bytes) {
    // What has grown once will grow again.
    bytes += scratch->data ? bytes / 16 : 0;
    md_gpu_release(&gpu->base, MD_DEVICE_MEMORY, scratch->data);
    *scratch = {};
    MD_TRY(md_gpu_allocate(&gpu->base, MD_DEVICE_MEMORY, bytes, &scratch->data));
    scratch->bytes = bytes;
    return MD_OK;
}

MdStatus md_gpu_copy(MdBackend *b, void *to, const void *from, size_t bytes) {
    MdGpu *gpu = md_gpu(b);
    if (md_gpu_has_replicas(gpu)) // or a copy to memory that is not pinned would spin
        MD_TRY(md_gpu_drain(gpu, "waiting for kernels"));
    if (bytes)
        MD_CUDA(gpu, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, gpu->stream), "copying memory");
    return md_gpu_drain(gpu, "waiting for kernels and a copy");
}

// The runtime has read memory that is not pinned by the time it returns.
MdStatus md_gpu_upload(MdBackend *b, void *to, const void *from, size_t bytes) {
    MdGpu *gpu = md_gpu(b);
    if (bytes)
        MD_CUDA(gpu, cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, gpu->stream), "copying memory");
    return MD_OK;
}

MdStatus md_gpu_copy_aside(MdBackend *b, void *to, const void *from, size_t bytes, int event) {
    MdGpu *gpu = md_gpu(b);
    const char *operation = "copying output to the host";
    if (!gpu->aside)
        MD_CUDA(gpu, cudaStreamCreateWithFlags(&gpu->aside, cudaStreamNonBlocking), "creating a stream");
    MD_CUDA(gpu, cudaEventRecord(gpu->handover, gpu->stream), operation);
    MD_CUDA(gpu, cudaStreamWaitEvent(gpu->aside, gpu->handover, 0), operation);
    if (bytes)
        MD_CUDA(gpu, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, gpu->aside), operation);
    MD_CUDA(gpu, cudaEventRecord(gpu->events[event], gpu->aside), operation);
    return MD_OK;
}

static_assert(sizeof(cudaIpcMemHandle_t) == sizeof(MdIpcHandle), "a shared handle is a CUDA IPC handle");

// If the block cannot be exported, for whatever reason, the handle is zero and attaching it says so.
MdStatus md_gpu_share(MdBackend *b, void *block, MdIpcHandle *handle) {
    MdGpu *gpu = md_gpu(b);
    cudaIpcMemHandle_t exported;
    if (MD_CUDA_TOLERATE(cudaIpcGetMemHandle(&exported, block)) != cudaSuccess) {
        exported = {};
        MD_CUDA(gpu, cudaDeviceSynchronize(), "sharing device memory"); // fails after a lasting error
    }
    memcpy(handle, &exported, sizeof exported);
    return MD_OK;
}

MdStatus md_gpu_attach(MdBackend *b, const MdIpcHandle *handle, void **block) {
    MdGpu *gpu = md_gpu(b);
    cudaIpcMemHandle_t imported;
    memcpy(&imported, handle, sizeof imported);
    if (MD_CUDA_TOLERATE(cudaIpcOpenMemHandle(block, imported, cudaIpcMemLazyEnablePeerAccess)) != cudaSuccess) {
        *block = nullptr;
        MD_CUDA(gpu, cudaDeviceSynchronize(),
                "opening the device memory of another rank"); // fails after a lasting error
    }
    return MD_OK;
}

void md_gpu_detach(MdBackend *b, void *block) {
    MdGpu *gpu = md_gpu(b);
    MD_CUDA_RELEASE(gpu, cudaDeviceSynchronize(), "waiting to close the device memory of another rank");
    if (block)
        MD_CUDA_RELEASE(gpu, cudaIpcCloseMemHandle(block), "closing the device memory of another rank");
}

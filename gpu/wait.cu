// Events, and waiting for the stream.
//
// The runtime spins while it waits. Replicas may outnumber the cores, and each call of the runtime holds up the
// launches of the others, so they sleep between looks.
#include "gpu.cuh"

#include <sched.h>
#include <unistd.h>

constexpr int MICROSECONDS_PER_REPLICA = 3; // of sleep, which bounds how often all of them together wake
constexpr int SHORTEST_SLEEP = 16;          // microseconds: the system would make any sleep longer than that
constexpr int NAPS_PER_QUERY = 4;           // while a halt is awaited, which the host sees without asking

static void nap(const MdGpu *gpu) {
    int microseconds = gpu->base.replicas * MICROSECONDS_PER_REPLICA;
    if (microseconds >= SHORTEST_SLEEP)
        usleep(microseconds);
    else
        sched_yield();
}

static MdStatus query(MdGpu *gpu, const char *operation, bool *idle) {
    cudaError_t error = MD_CUDA_TOLERATE(cudaStreamQuery(gpu->stream));
    *idle = error == cudaSuccess;
    return error == cudaErrorNotReady ? MD_OK : md_cuda_check(gpu, error, operation, __FILE__, __LINE__);
}

MdStatus md_gpu_drain(MdGpu *gpu, const char *operation) {
    for (bool idle = false; md_gpu_has_replicas(gpu); nap(gpu)) {
        MD_TRY(query(gpu, operation, &idle));
        if (idle)
            return MD_OK;
    }
    MD_CUDA(gpu, cudaStreamSynchronize(gpu->stream), operation);
    return MD_OK;
}

// Other replicas keep the device busy, so one of them waits for all its work in place of the lists, and saves a call.
static bool skips(const MdGpu *gpu, int event) {
    return event == MD_EVENT_LISTS && md_gpu_has_replicas(gpu);
}

MdStatus md_gpu_record(MdBackend *b, int event) {
    MdGpu *gpu = md_gpu(b);
    if (!gpu->events[event]) // a timer
        MD_CUDA(gpu, cudaEventCreateWithFlags(&gpu->events[event], cudaEventDefault), "creating an event");
    if (!skips(gpu, event))
        MD_CUDA(gpu, cudaEventRecord(gpu->events[event], gpu->stream), "recording an event");
    return MD_OK;
}

MdStatus md_gpu_wait(MdBackend *b, int event) {
    MdGpu *gpu = md_gpu(b);
    if (event == MD_EVENT_OUTPUT) // may be another thread
        MD_TRY(md_gpu_select(b));
    else
        MD_TRY(md_cuda_deferred(gpu));
    if (event < 0 || skips(gpu, event))
        return md_gpu_drain(gpu, "waiting for kernels");
    MD_CUDA(gpu, cudaEventSynchronize(gpu->events[event]), "waiting for kernels");
    return MD_OK;
}

MdStatus md_gpu_is_idle(MdBackend *b, bool *idle) {
    MdGpu *gpu = md_gpu(b);
    MD_TRY(md_cuda_deferred(gpu));
    *idle = false;
    if (md_gpu_has_replicas(gpu) && ++gpu->naps % (NAPS_PER_QUERY + 1)) {
        nap(gpu);
        return MD_OK;
    }
    return query(gpu, "waiting for kernels", idle);
}

MdStatus md_gpu_seconds(MdBackend *b, int from, int to, double *seconds) {
    MdGpu *gpu = md_gpu(b);
    float milliseconds = 0;
    MD_CUDA(gpu, cudaEventElapsedTime(&milliseconds, gpu->events[from], gpu->events[to]), "reading a timer");
    *seconds = 1e-3 * milliseconds;
    return MD_OK;
}

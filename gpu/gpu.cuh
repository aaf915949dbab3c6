// The CUDA back end: its state, and how kernels are launched. All work goes through one stream.
#pragma once

#include "backend.h"
#include "check.cuh"
#include "kernel/short_list.h"
#include "lists.cuh"

#include <stdlib.h>

// Device memory that only grows.
struct MdScratch {
    void *data;
    size_t bytes;
};

// The records that the blocks of a launch leave of a reduction (reduce.cuh).
struct MdPartials {
    MdReduction reduction;
    bool adds; // to the old values
    int blocks;
    double *records;

    __device__ __forceinline__ double *record(int k, int block) const {
        return records + k * blocks + block;
    }
};

// The short list (kernel/short_list.h), and what three-body sweeps keep between launches (bonds.cuh).
struct MdGpuShort {
    MdShortList list;
    bool is_alone;        // there is no other list
    int group_log2, room; // for the bonds of one group
    int *wanted;          // in pinned memory: kernels leave a number of bonds here that is near that room, or beyond it
    MdScratch rows, counts, frame, points, ranges, pulls, hints, energies, shares;
};

struct MdGpu {
    MdBackend base;
    int rank, device;
    MdCudaFailure deferred;
    cudaStream_t stream, aside; // the second is made at its first use: streams take the device's queues in turn
    cudaEvent_t events[MD_EVENTS], handover;
    int shared_per_block, shared_per_multiprocessor; // bytes
    bool overlaps_launches, cooperates;
    unsigned naps;

    MdScratch totals, sums; // the records of a sweep, and of another reduction
    MdPartials held[2];     // such records, for `meet` to complete
    MdScratch barrier, arrivals;
    MdScratch cell_counts, cell_start[2], keys, origins, sorted_ids, scan;
    MdScratch sparse_sort, atom_cells[2];

    bool has_tiles;       // since the last sort
    bool has_just_listed; // in the last kernel
    bool has_counted;     // the entries of the present lists, into `found`
    MdListNeeds found;
    MdListLayout layout;
    MdTiles tiles;
    MdGeneralList general;
    MdScratch needs, marks, occupied, heads, chunks, wanted, entries, lengths;
    MdGpuShort shorts;

    const void *(*lean_functions)[2], *(*roomy_functions)[2]; // ops.cuh
    struct MdPersistentHost *persistent;
    struct Block *blocks; // every device allocation with its size
    struct Kernel *kernels;
};

inline MdGpu *md_gpu(MdBackend *b) {
    return reinterpret_cast<MdGpu *>(b);
}

inline bool md_gpu_has_replicas(const MdGpu *gpu) {
    return gpu->base.replicas > 1;
}

MdStatus md_gpu_select(MdBackend *b);
MdStatus md_gpu_record(MdBackend *b, int event);
MdStatus md_gpu_wait(MdBackend *b, int event);
// Waits for all work in the stream.
MdStatus md_gpu_drain(MdGpu *gpu, const char *operation);
MdStatus md_gpu_is_idle(MdBackend *b, bool *idle);
MdStatus md_gpu_seconds(MdBackend *b, int from, int to, double *seconds);

MdStatus md_gpu_allocate(MdBackend *b, MdMemoryKind kind, size_t bytes, void **block);
void md_gpu_release(MdBackend *b, MdMemoryKind kind, void *block);
void md_gpu_release_all(MdGpu *gpu);
MdStatus md_gpu_copy(MdBackend *b, void *to, const void *from, size_t bytes);
MdStatus md_gpu_upload(MdBackend *b, void *to, const void *from, size_t bytes);
MdStatus md_gpu_copy_aside(MdBackend *b, void *to, const void *from, size_t bytes, int event);
MdStatus md_gpu_share(MdBackend *b, void *block, MdIpcHandle *handle);
MdStatus md_gpu_attach(MdBackend *b, const MdIpcHandle *handle, void **block);
void md_gpu_detach(MdBackend *b, void *block);

// Growing loses the content, and leaves zeros.
MdStatus md_gpu_grow(MdGpu *gpu, MdScratch *scratch, size_t bytes);

template <typename T>
MdStatus md_gpu_reserve(MdGpu *gpu, MdScratch *scratch, size_t count, T **data) {
    if (!scratch->data || count * sizeof(T) > scratch->bytes)
        MD_TRY(md_gpu_grow(gpu, scratch, count * sizeof(T)));
    *data = static_cast<T *>(scratch->data);
    return MD_OK;
}

MdStatus md_gpu_pass(MdBackend *b, const MdPass *pass);
MdStatus md_gpu_map(MdBackend *b, MdOpId op, const void *params, int count, const MdReduction *reduction);
MdStatus md_gpu_sort(MdBackend *b, const MdSortJob *job);
MdStatus md_gpu_list(MdBackend *b, const MdListRule *rule, const MdBox *box, bool grow, bool afresh);
MdStatus md_gpu_list_info(MdBackend *b, MdListInfo *info);
MdStatus md_gpu_end_persistent(MdBackend *b);
MdStatus md_gpu_forces(MdBackend *b, const MdForceJob *job);
MdStatus md_gpu_meet(MdBackend *b, const MdMeeting *meeting, const MdPass *then);
MdStatus md_gpu_exchange(MdBackend *b, const MdGhostExchange *ghosts, const MdMeeting *meeting);

// The replicas whose kernels can run at once. A device has only so many queues.
inline int md_gpu_concurrent(const MdGpu *gpu) {
    constexpr int QUEUES = 32;
    return md_min(md_max(gpu->base.replicas, 1), QUEUES);
}

// Those that a small launch should fill: this rank's or replica's share of them.
inline int md_gpu_multiprocessors(const MdGpu *gpu) {
    return md_max(gpu->base.info.multiprocessors / (gpu->base.ranks_on_card * md_gpu_concurrent(gpu)), 1);
}

// It tells `needs` if the lists do not fit.
MdStatus md_gpu_short_list(MdGpu *gpu, const MdListRule &rule, const MdBox &box, MdListNeeds *needs, bool halts);
// The first of the steps that a job has left, after it has taken so many.
MdStatus md_gpu_three_body(MdGpu *gpu, const MdForceJob &job, int step);

inline int md_blocks(int64_t items, int threads) {
    return items > 0 ? static_cast<int>((items + threads - 1) / threads) : 1;
}

struct MdLaunch {
    const char *operation;
    int blocks, threads;
    int shared;       // dynamic bytes
    bool cooperative; // all blocks run at once, and may wait for each other
};

MdStatus md_gpu_launch_untyped(MdGpu *gpu, const MdLaunch &launch, const void *kernel, void **arguments);
void md_gpu_forget_kernels(MdGpu *gpu);
// How many such blocks the device holds at once.
MdStatus md_gpu_resident(MdGpu *gpu, const MdLaunch &launch, const void *kernel, int *blocks);

template <typename T>
struct MdSame {
    using Type = T;
};

template <typename... Parameters>
MdStatus md_gpu_launch(MdGpu *gpu, const MdLaunch &launch, void (*kernel)(Parameters...),
                       const typename MdSame<Parameters>::Type &...arguments) {
    void *addresses[] = {const_cast<Parameters *>(&arguments)...};
    return md_gpu_launch_untyped(gpu, launch, reinterpret_cast<const void *>(kernel), addresses);
}

// A kernel may start before the one ahead of it has ended, which hides the latency of its launch. So every kernel calls
// this before it touches anything that the one ahead may write.
__device__ __forceinline__ void md_await_previous() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;\n\tgriddepcontrol.launch_dependents;" ::: "memory");
#endif
}

// Its two halves, for a kernel that must hold back the one after it.
__device__ __forceinline__ void md_await_previous_alone() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

__device__ __forceinline__ void md_let_next_start() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

// A parameter that is read where it is, in constant memory, even when its address is taken.
#if __CUDA_ARCH__ >= 700 || !defined(__CUDA_ARCH__)
#define MD_CONSTANT const __grid_constant__
#else
#define MD_CONSTANT const
#endif

constexpr int MD_WARP = 32;
constexpr unsigned MD_ALL_LANES = 0xffffffff;

__device__ __forceinline__ unsigned md_lane() {
    return threadIdx.x % MD_WARP;
}

__device__ __forceinline__ unsigned md_shared_address(const void *memory) {
    return __cvta_generic_to_shared(memory);
}

// Barriers for places that the lanes of a warp may reach apart, such as after a loop or in a branch. They also bring
// the warp together, which a barrier that is not aligned would not.
__device__ __forceinline__ void md_sync_block() {
    __syncwarp();
    __syncthreads();
}

__device__ __forceinline__ bool md_any_in_block(bool condition) {
    __syncwarp();
    return __syncthreads_or(condition);
}

__device__ __forceinline__ void md_prefetch(const void *address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

// The running sum over each `width` lanes.
__device__ __forceinline__ int md_inclusive_sum(int value, int width) {
    for (int distance = 1; distance < width; distance *= 2) {
        int lower = __shfl_up_sync(MD_ALL_LANES, value, distance, width);
        value += (threadIdx.x & (width - 1)) >= distance ? lower : 0;
    }
    return value;
}

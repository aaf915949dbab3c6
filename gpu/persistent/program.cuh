// What the host hands to the kernel of a stretch, as its parameters.
#pragma once

#include "mail.cuh"
#include "pair_sums.cuh"
#include "persistent.cuh"

// Before CUDA 13 some targets take only 4 kB of parameters.
constexpr int MD_MOST_STAGES = CUDART_VERSION >= 13000 ? 96 : 36;
constexpr int MD_POOL_BYTES = CUDART_VERSION >= 13000 ? 6144 : 1792;

// A *moment* numbers a stage, or one fused step of it. Moments rise through all launches.
struct alignas(4) MdStage {
    uint16_t job;                  // where the pool has its MdForceJob, or its MdPass as far as the last operation
    uint16_t moment, ticket, step; // counted from those of the first stage
    uint16_t awaits;               // the leader's work of the moment before this one; 0 for none
    uint8_t sums;
    bool maximum;
    bool forces, checks, box_changes;
    bool meets;     // a pass that follows a check, and so begins with the barrier
    bool leads;     // the leader has a part in it
    bool publishes; // which a later stage awaits
};

struct MdPersistentJob {
    uint64_t moment; // the first
    int stages;
    int loop; // md_persistent_loop
    bool has_forces;
    int coeff_bytes;
    double per_grain; // see shell.cuh
    double length;    // the reduced unit
    float grain;      // in that
    double range;     // likewise: how far from its own tile's centre an atom is within the grains of all that list it
    MdBoard *board;
    uint4 *positions; // three planes of a packet for each atom
    uint4 *sums;      // a packet for each stage, accumulator and worker
    MdStage stage[MD_MOST_STAGES];
    // Jobs and the parameters of operations. Most are the same on every step, and are stored once.
    alignas(8) char pool[MD_POOL_BYTES];

    template <typename Job>
    __device__ __forceinline__ const Job &job(const MdStage &of) const {
        return *reinterpret_cast<const Job *>(pool + of.job);
    }

    __device__ __forceinline__ uint4 *sums_of(int stage_number, int accumulator) const {
        return sums + (stage_number * MD_MAX_SUMS + accumulator) * (gridDim.x - 1);
    }

    __device__ __forceinline__ double *results(const MdStage &of) const {
        return of.forces ? job<MdForceJob>(of).totals : job<MdPass>(of).reduction.into;
    }
};

constexpr __host__ __device__ int md_persistent_loop(int formula, bool typed) {
    return 2 * formula + typed;
}

// The kernel, for the back end's precision.
const void *md_persistent_kernel(MdPrecision precision);

// Bringing a tile into shared memory, for the list build and the force kernel alike.
#pragma once

#include "gpu.cuh"

// A field of three doubles. As a kernel parameter it costs no registers, unlike a base and a stride.
struct MdColumns {
    double *column[3];
};

inline MdColumns md_columns(const MdView &s, void *field) {
    double *first = static_cast<double *>(field);
    return first ? MdColumns{{first, first + s.stride, first + 2 * s.stride}} : MdColumns{};
}

// A position in the tile is x * scale - centre, plus a periodic shift of the box.
struct MdTileFrame {
    MdBox box;
    double scale, centre[3];
};

// For one thread.
__device__ __forceinline__ void md_frame_set(MdTileFrame *frame, const MdBox &box, const double centre[3],
                                             double scale) {
    double point[3];
    md_box_point(&box, centre, point);
    frame->box = box;
    frame->scale = scale;
    for (int d = 0; d < 3; d++)
        frame->centre[d] = point[d] * scale;
}

// From a stored position to the tile's. `periods` is as MdChunk::shift.
__device__ __forceinline__ void md_frame_place(const MdTileFrame &frame, unsigned periods, double x[3]) {
    for (int d = 0; d < 3; d++)
        x[d] = fma(x[d], frame.scale, -frame.centre[d]);
    if (!periods)
        return;
    double shift[3];
    asm volatile("" ::: "memory"); // or the box would be read ahead, and fill the registers
    md_periods_offset(periods, &frame.box, shift);
    for (int d = 0; d < 3; d++)
        x[d] = fma(shift[d], frame.scale, x[d]);
}

// A copy that does not trust L1.
template <typename T>
__device__ __forceinline__ T md_fetch(const T *address) {
    union {
        T value;
        uint2 words[sizeof(T) / sizeof(uint2)];
    } copy;
    for (unsigned k = 0; k < sizeof(T) / sizeof(uint2); k++)
        copy.words[k] = __ldcg(reinterpret_cast<const uint2 *>(address) + k);
    return copy.value;
}

// Copies what the list build has stored about this block's tile; `chunks` may be NULL. A barrier must follow. It may
// come before md_await_previous, unless the kernel before this one builds lists or changes the box.
__device__ __forceinline__ void md_load_tile(const MdTiles &tiles, const MdBox *box, double scale, MdTileHead *head,
                                             MdChunk *chunks, MdTileFrame *frame) {
    const MdTileHead *stored = tiles.head + blockIdx.x;
    md_load_head(tiles.head, head);
#pragma unroll 1
    for (int k = threadIdx.x; chunks && k < tiles.chunks; k += blockDim.x)
        chunks[k] = md_fetch(tiles.chunk + static_cast<int64_t>(blockIdx.x) * tiles.chunks + k);
    if (threadIdx.x == blockDim.x - 1) {
        double centre[3] = {__ldcg(stored->centre), __ldcg(stored->centre + 1), __ldcg(stored->centre + 2)};
        md_frame_set(frame, md_fetch(box), centre, scale);
    }
}

// What is staged of an atom besides its position.
struct MdStaged {
    const int *types;
    const double *input[MD_MAX_INPUTS];
};

// Each warp takes every few chunks, with the loads of several in flight at once. Calls
// put(slot, position, type, inputs, chunk); the type is read only if TYPED.
template <bool TYPED, int INPUTS, typename Put>
__device__ __forceinline__ void md_stage(const MdColumns &positions, const MdStaged &others, const MdTileFrame &frame,
                                         const MdChunk *chunks, int count, Put put) {
    constexpr int BATCH = INPUTS > 1 ? 2 : 4;
    int lane = threadIdx.x % MD_WARP, warps = blockDim.x / MD_WARP;
    for (int first = threadIdx.x / MD_WARP; first < count; first += BATCH * warps) {
        MdChunk chunk[BATCH];
        double x[BATCH][3], inputs[BATCH][MD_MAX_INPUTS];
        int type[BATCH];
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            chunk[k] = chunks[md_min(first + k * warps, count - 1)];
            int j = chunk[k].first + md_min(lane, chunk[k].count() - 1);
            for (int d = 0; d < 3; d++)
                x[k][d] = __ldcg(positions.column[d] + j);
            type[k] = TYPED ? __ldg(others.types + j) : 1;
            for (int n = 0; n < INPUTS; n++)
                inputs[k][n] = __ldcg(others.input[n] + j);
        }
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            md_frame_place(frame, chunk[k].shift(), x[k]);
            if (first + k * warps < count && lane < chunk[k].count())
                put(chunk[k].slot() + lane, x[k], type[k], inputs[k], first + k * warps);
        }
    }
}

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
struct MdFrame {
    MdBox box;
    double scale, centre[3];
};

// For one thread.
__device__ __forceinline__ void md_frame_set(MdFrame *frame, const MdBox *box, const double centre[3], double scale) {
    MdBox copy = *box;
    double point[3];
    md_box_point(&copy, centre, point);
    frame->box = copy;
    frame->scale = scale;
    for (int d = 0; d < 3; d++)
        frame->centre[d] = point[d] * scale;
}

// Each warp takes every few chunks, with the loads of several in flight at once. Calls
// put(slot, position, type, chunk); the type is read only if TYPED. Positions bypass L1, which knows nothing of what
// other blocks of a cooperative launch have written.
template <bool TYPED, typename Put>
__device__ __forceinline__ void md_stage(const MdColumns &positions, const int *types, const MdFrame &frame,
                                         const MdChunk *chunks, int count, Put put) {
    constexpr int BATCH = 4;
    int lane = threadIdx.x % MD_WARP, warps = blockDim.x / MD_WARP;
    for (int first = threadIdx.x / MD_WARP; first < count; first += BATCH * warps) {
        double x[BATCH][3];
        int type[BATCH];
        bool present[BATCH];
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            MdChunk chunk = chunks[md_min(first + k * warps, count - 1)];
            present[k] = first + k * warps < count && lane < chunk.count;
            if (present[k]) {
                for (int d = 0; d < 3; d++)
                    x[k][d] = __ldcg(positions.column[d] + (chunk.first + lane));
                type[k] = TYPED ? __ldg(types + (chunk.first + lane)) : 1;
            }
        }
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            if (!present[k])
                continue;
            MdChunk chunk = chunks[first + k * warps];
            for (int d = 0; d < 3; d++)
                x[k][d] = fma(x[k][d], frame.scale, -frame.centre[d]);
            if (chunk.shift.x | chunk.shift.y | chunk.shift.z) {
                double shift[3];
                md_box_vector(&frame.box, chunk.shift.x, chunk.shift.y, chunk.shift.z, shift);
                for (int d = 0; d < 3; d++)
                    x[k][d] = fma(shift[d], frame.scale, x[k][d]);
            }
            put(chunk.slot + lane, x[k], type[k], first + k * warps);
        }
    }
}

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
        MdChunk chunk[BATCH];
        double x[BATCH][3];
        int type[BATCH];
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            chunk[k] = chunks[md_min(first + k * warps, count - 1)];
            int j = chunk[k].first + md_min(lane, chunk[k].count - 1);
            for (int d = 0; d < 3; d++)
                x[k][d] = __ldcg(positions.column[d] + j);
            type[k] = TYPED ? __ldg(types + j) : 1;
        }
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            for (int d = 0; d < 3; d++)
                x[k][d] = fma(x[k][d], frame.scale, -frame.centre[d]);
            if (chunk[k].shift) {
                double shift[3];
                chunk[k].offset(&frame.box, shift);
                for (int d = 0; d < 3; d++)
                    x[k][d] = fma(shift[d], frame.scale, x[k][d]);
            }
            if (first + k * warps < count && lane < chunk[k].count)
                put(chunk[k].slot + lane, x[k], type[k], first + k * warps);
        }
    }
}

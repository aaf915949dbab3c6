// From the filter's masks to the rows of a list. Part of tile_build.cu.
//
// The filter gives each lane two atoms against two classes. Those four *streams* collect the outcomes for 32 octets in
// four masks, whose bits become entries that are sorted by class without any further work.
#pragma once

#include "gpu.cuh"

constexpr int GROUP = 16, STREAMS = 4;
constexpr int SPILL = 32;                      // entries of an atom that may stand in for those of another class
constexpr int BUFFER_ROW = GROUP * MD_CLASSES; // entries: one row of each atom of a group

// Up to 16 consecutive atoms of a segment, and their entries in the warp's buffer.
struct Group {
    int first, slot, before, atoms; // the first's index, slot and place in the tile
    uint16_t *buffer;
    uint16_t *column[STREAMS]; // entry k of a stream is column[k * BUFFER_ROW]
    int count[STREAMS];

    static __device__ __forceinline__ int atom_of(int stream) {
        return threadIdx.x % MD_WARP / 4 + stream / 2 * 8;
    }

    static __device__ __forceinline__ int class_of(int stream) {
        return threadIdx.x % 4 * 2 + stream % 2;
    }

    __device__ void start() {
        for (int k = 0; k < STREAMS; k++) {
            column[k] = buffer + atom_of(k) * MD_CLASSES + ((class_of(k) - before - atom_of(k)) & (MD_CLASSES - 1));
            count[k] = 0;
        }
    }
};

static __device__ __forceinline__ int highest_bit(unsigned mask) {
    int bit;
    asm("bfind.u32 %0, %1;" : "=r"(bit) : "r"(mask));
    return bit;
}

// Zero for the bit -1 of an empty mask.
static __device__ __forceinline__ unsigned only_bit(int bit) {
    unsigned mask;
    asm("shl.b32 %0, 1, %1;" : "=r"(mask) : "r"(bit));
    return mask;
}

static __device__ __forceinline__ bool any_left(const unsigned mask[STREAMS]) {
    return __any_sync(MD_ALL_LANES, mask[0] | mask[1] | mask[2] | mask[3]);
}

// Bit b of a mask stands for the octet that lane b holds.
static __device__ __forceinline__ void append(Group &group, unsigned mask[STREAMS], int octet, int depth) {
    uint16_t *next[STREAMS];
    for (int k = 0; k < STREAMS; k++) {
        next[k] = group.column[k] + group.count[k] * BUFFER_ROW;
        group.count[k] += __popc(mask[k]);
        mask[k] = group.count[k] > depth ? 0 : mask[k];
    }
#pragma unroll 1
    while (any_left(mask)) {
        int bit[STREAMS], entry[STREAMS];
        for (int k = 0; k < STREAMS; k++)
            bit[k] = highest_bit(mask[k]);
        for (int k = 0; k < STREAMS; k++)
            entry[k] = __shfl_sync(MD_ALL_LANES, octet, bit[k]) + Group::class_of(k) * MD_SLOT_BYTES;
        for (int k = 0; k < STREAMS; k++) {
            if (mask[k])
                *next[k] = entry[k];
            next[k] += BUFFER_ROW;
            mask[k] ^= only_bit(bit[k]);
        }
    }
}

// An atom's classes differ in length. It gets as many rows as its entries need in all, so some classes have a *surplus*
// and others have *gaps*. Both are numbered across the classes, and surplus entry n fills gap n:
//
//     class   0  1  2  3              0  1  2  3
//     row 0   a  d  e  .              a  d  e  h
//     row 1   b  .  f  .      ->      b  c  f  .       . is a gap, and then a dummy
//             c     h
//
// Four lanes hold the eight classes of two atoms, h = 0 and 1. Each sum over them packs two counts into one word.
struct Levels {
    int rows[2], surplus[2];
    int place[STREAMS]; // the number of the stream's first surplus entry, or of its first gap

    __device__ explicit Levels(const int count[STREAMS]) {
        count_rows(count);
        for (;;) {
            for (int h = 0; h < 2; h++)
                number_places(count + 2 * h, h);
            if (!__any_sync(MD_ALL_LANES, md_max(surplus[0], surplus[1]) > SPILL))
                return;
            for (int h = 0; h < 2; h++)
                rows[h] += surplus[h] > SPILL; // another row shrinks a surplus that has no room
        }
    }

    static __device__ __forceinline__ int of_last_lane(int running_sum) {
        return __shfl_sync(MD_ALL_LANES, running_sum, 3, 4);
    }

    __device__ __forceinline__ void count_rows(const int count[STREAMS]) {
        int entries = of_last_lane(md_inclusive_sum(count[0] + count[1] + ((count[2] + count[3]) << 16), 4));
        for (int h = 0; h < 2; h++)
            rows[h] = ((entries >> 16 * h & 0xffff) + MD_CLASSES - 1) / MD_CLASSES;
    }

    __device__ __forceinline__ void number_places(const int count[2], int h) {
        int own[2]; // surplus in the low half, gaps in the high one
        for (int c = 0; c < 2; c++)
            own[c] = count[c] > rows[h] ? count[c] - rows[h] : (rows[h] - count[c]) << 16;
        int through = md_inclusive_sum(own[0] + own[1], 4);
        surplus[h] = of_last_lane(through) & 0xffff;
        for (int c = 1; c >= 0; c--) {
            through -= own[c];
            place[2 * h + c] = own[c] >> 16 ? through >> 16 : through & 0xffff;
        }
    }
};

// Evens out the classes: entries past an atom's last row move into the gaps of its shorter classes, and dummies fill
// the rest.
static __device__ __forceinline__ void level(const Group &group, const Levels &levels, int depth) {
    uint16_t *spill[STREAMS], *edge[STREAMS], entry[STREAMS];
    int excess[STREAMS], most = 0, least = 0;
    for (int k = 0; k < STREAMS; k++) {
        excess[k] = group.count[k] - levels.rows[k / 2];
        most = md_max(most, excess[k]);
        least = md_min(least, excess[k]);
        spill[k] = group.buffer + depth * BUFFER_ROW + levels.place[k] * GROUP + Group::atom_of(k);
        edge[k] = group.column[k] + md_min(group.count[k], levels.rows[k / 2]) * BUFFER_ROW;
    }
#pragma unroll 1
    for (int m = 0; m < most; m++) {
        for (int k = 0; k < STREAMS; k++)
            entry[k] = m < excess[k] ? edge[k][m * BUFFER_ROW] : 0;
        for (int k = 0; k < STREAMS; k++)
            if (m < excess[k])
                spill[k][m * GROUP] = entry[k];
    }
    __syncwarp();
#pragma unroll 1
    for (int m = 0; m < -least; m++) {
        for (int k = 0; k < STREAMS; k++)
            entry[k] = m < -excess[k] && levels.place[k] + m < levels.surplus[k / 2]
                           ? spill[k][m * GROUP]
                           : Group::class_of(k) * MD_SLOT_BYTES;
        for (int k = 0; k < STREAMS; k++)
            if (m < -excess[k])
                edge[k][m * BUFFER_ROW] = entry[k];
    }
    __syncwarp();
}

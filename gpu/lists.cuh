// Neighbour lists in tiles.
//
// A tile is a brick of cells that one block works on. The block stages the tile's atoms and the shell around them in
// shared memory, relative to the tile's centre, one to a 16-byte slot. A list entry is the 16-bit byte offset of a
// slot, and a row of eight entries is one 16-byte load.
//
// Shared memory serves eight such slots at once if they differ modulo 8, their *class*. So entry p of each row of the
// tile's a-th atom is, as far as its neighbours allow, of class (p + a) mod 8: eight consecutive atoms then never
// collide. Lists of few entries have no such order (tile_scan.cuh).
//
// Where much of the box is empty, only the tiles that own atoms get a block (occupied.cuh).
#pragma once

#include "kernel/general_list.h"

constexpr int MD_SLOT_BYTES = 16, MD_MAX_SLOTS = 65536 / MD_SLOT_BYTES;
constexpr int MD_CLASSES = 8; // also the entries of a row. The first slot of each class is a dummy, far away
constexpr int MD_SHEET = 32;
constexpr int MD_TILE_OTHER_BYTES = 8704; // of shared memory that a block takes besides its slots and chunks
constexpr int MD_SEGMENTS = 16;           // rows of cells that a tile may own
constexpr int MD_MAX_REACHED = 32;        // rows of cells that an atom may reach

// The slot that entry k of a row names.
__device__ __forceinline__ unsigned md_row_slot(uint4 row, int k) {
    unsigned words[] = {row.x, row.y, row.z, row.w};
    return (words[k / 2] >> k % 2 * 16 & 0xffff) / MD_SLOT_BYTES;
}

// Up to 32 consecutive atoms for one warp to stage.
struct alignas(8) MdChunk {
    int first;
    unsigned packed; // by hand, for the compiler takes bit fields apart byte by byte

    static __device__ __forceinline__ MdChunk of(int first, unsigned slot, unsigned count, unsigned shift) {
        return {first, slot | count << 12 | shift << 20};
    }

    __device__ __forceinline__ int slot() const {
        return packed & 0xfff;
    }

    __device__ __forceinline__ int count() const {
        return packed >> 12 & 0xff;
    }

    // Periods along each axis, as three signed digits of four bits.
    __device__ __forceinline__ unsigned shift() const {
        return packed >> 20;
    }
};

__device__ __forceinline__ int md_period(unsigned digits, int axis) {
    return static_cast<int>(digits << (28 - 4 * axis)) >> 28;
}

__device__ __forceinline__ void md_periods_offset(unsigned digits, const MdBox *box, double vector[3]) {
    md_box_vector(box, md_period(digits, 0), md_period(digits, 1), md_period(digits, 2), vector);
}

constexpr int MD_MAX_PERIODS = 7;

// The tile's own atoms in one row of cells.
struct MdSegment {
    int first;
    uint16_t before; // own atoms of earlier segments; 0xffff past the last
    uint16_t slot;

    // For the tile's own atom at this place.
    __device__ __forceinline__ int atom(int place) const {
        return first + place - before;
    }
};

struct alignas(16) MdTileHead {
    int atoms, chunks;
    int boundary;     // it stages ghosts
    int sheet;        // its first
    double centre[3]; // fractional
    MdSegment segment[MD_SEGMENTS];
    int wanted;

    __device__ __forceinline__ int segment_number(int place) const {
        int at = 0;
        for (int step = MD_SEGMENTS / 2; step; step /= 2)
            at += segment[at + step].before <= place ? step : 0;
        return at;
    }

    __device__ __forceinline__ MdSegment segment_of(int place) const {
        return segment[segment_number(place)];
    }
};

// Copies the head of this block's tile. A barrier must follow.
__device__ __forceinline__ void md_load_head(const MdTileHead *heads, MdTileHead *head) {
    if (threadIdx.x < sizeof *head / sizeof(uint4))
        reinterpret_cast<uint4 *>(head)[threadIdx.x] =
            __ldcg(reinterpret_cast<const uint4 *>(heads + blockIdx.x) + threadIdx.x);
}

struct MdTiles {
    int count[3];            // along each axis, the empty ones included
    int blocks;              // one for each tile, or with MdListLayout.skips_empty a capacity for those that own atoms
    int slots, chunks, rows; // capacities: for each tile, each tile, each atom
    MdTileHead *head;
    MdChunk *chunk;
    // For the persistent kernel, else NULL: a chunk for each atom that the tile owns or lists, with room for all its
    // slots. Of a small tile's shell that is less than half.
    MdChunk *wanted;
    // A *sheet* has the lists of 32 consecutive atoms of a tile, row by row, so that a warp reads one piece of
    // memory.
    uint4 *list;
    uint16_t *length; // rows of each atom

    // For the atom at this place, counted from the first of sheet 0.
    __device__ __forceinline__ uint4 *row(unsigned r, unsigned place) const {
        return list + ((static_cast<uint64_t>(place / MD_SHEET) * rows + r) * MD_SHEET + place % MD_SHEET);
    }
};

// The largest capacities that a build found too small; zero for those that sufficed.
struct MdListNeeds {
    int slots, rows, depth, general, atoms, blocks, shorts;
    unsigned long long pairs, rows_read; // for md_gpu_list_info

    __host__ __device__ bool sufficed() const {
        return !slots && !rows && !depth && !atoms && !blocks && !general && !shorts;
    }
};

// What the host has chosen, and from what.
struct MdListLayout {
    bool tiled;
    double density; // of atoms, as a typical atom sees it
    bool patchy;    // much of the box may be empty
    // Its tiles are not all full. If `full` of them would hold its atoms, it is taken to occupy
    // full + surface * full^(2/3), besides those of the strays.
    double full, surface;
    int strays, packs; // at the last count
    bool skips_empty;
    bool prefers_general; // tiles would fit, but hold too few atoms
    int chosen_blocks;    // before any growth
    int cells[3], reach[3];
    int shell_cells;  // of the largest tile, its own included
    bool scans;       // the build is that of tile_scan.cuh
    int depth;        // entries of one class that the build can hold for an atom
    int threads;      // of the force kernel
    int wide_threads; // of its variant for many steps; 0 if there are too many tiles for that
    int lanes_log2;   // 1, 2 or 4 lanes share one atom
    bool persistent;  // the device should hold all tiles at once, with a thread for each of their atoms
    int atoms;        // that a tile may then have: a multiple of 32
};

// The blocks that a kernel over tiles launches.
inline int md_tile_count(const MdTiles &tiles) {
    return tiles.blocks;
}

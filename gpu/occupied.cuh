// Finding the tiles that own atoms, in an order that depends on the atoms alone.
//
// A tile goes by a number. In a dense grid that counts all tiles with x fastest. A sparse grid has too many, so there
// it is the tile's first atom.
//
// A *stray* is an atom of a sparse grid that is alone in its tile and in the cells that it reaches. Its list is empty,
// so it need not be near a tile's centre. Up to 32 consecutive strays make a *run*, and MD_SEGMENTS runs a *pack*,
// which a block takes in place of a tile.
#pragma once

#include "gpu.cuh"

// The cells that a tile owns. Along each axis, the first tiles have one more than the others.
struct MdBrick {
    int lo[3], size[3];

    // `count` is MdTiles.count.
    static __device__ __forceinline__ MdBrick nth(const MdGrid &grid, const int count[3], int number) {
        MdBrick brick;
        for (int d = 0; d < 3; number /= count[d++])
            brick.set(d, grid.cells[d] / count[d], grid.cells[d] % count[d], number % count[d]);
        return brick;
    }

    static __device__ __forceinline__ MdBrick around(const MdGrid &grid, const int count[3], const int cell[3]) {
        MdBrick brick;
        for (int d = 0; d < 3; d++) {
            int fewest = grid.cells[d] / count[d], larger = grid.cells[d] % count[d];
            bool in_larger = cell[d] < larger * (fewest + 1);
            brick.set(d, fewest, larger, (cell[d] - (in_larger ? 0 : larger)) / (fewest + in_larger));
        }
        return brick;
    }

    static __device__ __forceinline__ MdBrick numbered(const MdGrid &grid, const int count[3], int number) {
        if (!grid.bucket_bits)
            return nth(grid, count, number);
        int cell[3];
        md_grid_cell_of(&grid, number, cell);
        return around(grid, count, cell);
    }

    __device__ __forceinline__ void set(int d, int fewest, int larger, int at) {
        size[d] = fewest + (at < larger);
        lo[d] = at * fewest + md_min(at, larger);
    }
};

// The kinds of things that are found.
enum { MD_FOUND_TILES, MD_FOUND_RUNS, MD_FOUND_STRAYS, MD_FOUND_KINDS };

// For so many of each kind, if strays go into packs.
__host__ __device__ __forceinline__ int md_occupied_blocks(const int count[MD_FOUND_KINDS]) {
    return count[MD_FOUND_TILES] + (count[MD_FOUND_RUNS] + MD_SEGMENTS - 1) / MD_SEGMENTS;
}

// Arrays on the device. The tiles of strays are left out if those go into packs.
struct MdOccupied {
    int *count;       // of each kind, even if not all had room
    int *sheets;      // zero, for the list build to hand out
    int *tiles;       // their numbers
    int *runs;        // their first atoms
    unsigned *strays; // a bit for each atom

    __device__ __forceinline__ int run_length(int first) const {
        return __ffsll(~static_cast<long long>(strays[first / 32] >> first % 32)) - 1;
    }
};

// For a division into `count` tiles, with room for what so many blocks can take. The result lasts until the next call.
MdStatus md_occupied_find(MdGpu *gpu, const int count[3], bool packs, int blocks, MdOccupied *occupied);

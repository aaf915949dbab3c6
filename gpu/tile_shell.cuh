// Which atoms a tile stages and in which slots, and which slots a group of its atoms can reach. Part of tile_build.cu.
#pragma once

#include "occupied.cuh"

constexpr int OCTET_BYTES = MD_CLASSES * MD_SLOT_BYTES;

// The tile's cells with their shell.
struct Shell {
    int lo[3], size[3], own[3];

    __device__ Shell(const MdGrid &grid, const MdBrick &brick) {
        for (int d = 0; d < 3; d++) {
            own[d] = brick.size[d];
            lo[d] = brick.lo[d] - grid.reach[d];
            size[d] = own[d] + 2 * grid.reach[d];
        }
    }

    __device__ int cells() const {
        return size[0] * size[1] * size[2];
    }

    // The first cell of the row in which a segment lies.
    __device__ int segment_row(const MdGrid &grid, int segment) const {
        return ((grid.reach[2] + segment / own[1]) * size[1] + grid.reach[1] + segment % own[1]) * size[0];
    }
};

static __device__ __forceinline__ void assign_slots(const MdGrid &grid, const Shell &shell, int *cell_slot) {
    int cells = shell.cells();
    for (int c = threadIdx.x; c < cells; c += blockDim.x) {
        int row = c / shell.size[0], x = shell.lo[0] + c % shell.size[0];
        cell_slot[c] =
            md_grid_span(&grid, &x, x + 1, shell.lo[1] + row % shell.size[1], shell.lo[2] + row / shell.size[1]).count;
    }
    __syncthreads();
    if (threadIdx.x < MD_WARP) {
        int share = (cells / MD_WARP + 1) | 1, first = threadIdx.x * share, end = md_min(first + share, cells),
            atoms = 0;
        for (int c = first; c < end; c++)
            atoms += cell_slot[c];
        int slot = MD_CLASSES + md_inclusive_sum(atoms, MD_WARP) - atoms;
        for (int c = first; c < end; c++) {
            int count = cell_slot[c];
            cell_slot[c] = slot;
            slot += count;
        }
        if (threadIdx.x == MD_WARP - 1)
            cell_slot[cells] = slot;
    }
    __syncthreads();
}

// For the first warp. `sheets` is that of MdOccupied, or NULL if every tile has a block.
static __device__ __forceinline__ void describe_segments(const MdGrid &grid, const Shell &shell, const int *cell_slot,
                                                         int *sheets, MdTileHead *head) {
    int segment = threadIdx.x, count = 0, first = 0, slot = 0, earlier = 0;
    bool exists = segment < shell.own[1] * shell.own[2];
    if (exists) {
        const int *own_cells = cell_slot + shell.segment_row(grid, segment) + grid.reach[0];
        int cell[3] = {shell.lo[0] + grid.reach[0], shell.lo[1] + grid.reach[1] + segment % shell.own[1],
                       shell.lo[2] + grid.reach[2] + segment / shell.own[1]};
        first = md_grid_before(&grid, md_grid_index(&grid, cell, false), false);
        slot = own_cells[0];
        // The atoms of earlier tiles: those left in this row, below in this plane, and in the planes before.
        int row[3] = {0, cell[1], cell[2]}, plane[3] = {0, 0, cell[2]};
        if (!sheets)
            earlier = first - (segment % shell.own[1] ? grid.owned.start[md_grid_index(&grid, row, false)]
                               : segment              ? grid.owned.start[md_grid_index(&grid, plane, false)]
                                                      : 0);
        count = own_cells[shell.own[0]] - slot;
    }
    int through = md_inclusive_sum(count, MD_WARP);
    earlier = md_inclusive_sum(earlier, MD_WARP);
    if (segment < MD_SEGMENTS)
        head->segment[segment] = {first, static_cast<uint16_t>(exists ? through - count : 0xffff),
                                  static_cast<uint16_t>(slot)};
    if (segment == MD_WARP - 1) {
        head->atoms = through;
        // Each tile may leave one sheet partly empty. Where its sheets lie changes no result.
        head->sheet = sheets ? atomicAdd(sheets, (through + MD_SHEET - 1) / MD_SHEET) : earlier / MD_SHEET + blockIdx.x;
        head->chunks = head->boundary = head->wanted = 0;
        for (int d = 0; d < 3; d++)
            head->centre[d] = grid.lo[d] + (shell.lo[d] + 0.5 * shell.size[d]) / grid.scale[d];
    }
}

static __device__ __forceinline__ void cut_chunks(const MdView &s, const Shell &shell, const int *cell_slot,
                                                  MdChunk *chunks, MdTileHead *head) {
    for (int row = threadIdx.x; row < shell.size[1] * shell.size[2]; row += blockDim.x) {
        int slot = cell_slot[row * shell.size[0]], end = shell.lo[0] + shell.size[0];
        for (int x = shell.lo[0]; x < end;) {
            MdSpan span =
                md_grid_span(&s.grid, &x, end, shell.lo[1] + row % shell.size[1], shell.lo[2] + row / shell.size[1]);
            MdChunk *chunk = chunks + atomicAdd(&head->chunks, (span.count + MD_WARP - 1) / MD_WARP);
            unsigned shift = (span.shift[0] & 15) | (span.shift[1] & 15) << 4 | (span.shift[2] & 15) << 8;
            for (int done = 0; done < span.count; done += MD_WARP)
                *chunk++ = MdChunk::of(span.first + done, slot + done, md_min(span.count - done, MD_WARP), shift);
            if (span.count && span.first >= s.count)
                atomicOr(&head->boundary, 1);
            slot += span.count;
        }
    }
}

// Fills MdTiles.wanted from a flag for each slot. For the whole block, after a barrier.
static __device__ __forceinline__ void list_wanted(const MdTiles &tiles, const MdChunk *chunks, const bool *flags,
                                                   MdTileHead *head) {
    int lane = threadIdx.x % MD_WARP;
    MdChunk *wanted = tiles.wanted + blockIdx.x * tiles.slots;
#pragma unroll 2
    for (int k = threadIdx.x / MD_WARP; k < head->chunks; k += blockDim.x / MD_WARP) {
        MdChunk chunk = chunks[k];
        bool flagged = lane < chunk.count() && flags[chunk.slot() + lane];
        unsigned lanes = __ballot_sync(MD_ALL_LANES, flagged);
        int first = __shfl_sync(MD_ALL_LANES, lane ? 0 : atomicAdd(&head->wanted, __popc(lanes)), 0);
        if (flagged)
            wanted[first + __popc(lanes & (1u << lane) - 1)] =
                MdChunk::of(chunk.first + lane, chunk.slot() + lane, 1, chunk.shift());
    }
    md_sync_block();
    if (threadIdx.x == 0)
        tiles.head[blockIdx.x].wanted = head->wanted;
}

// The octets that a group must be tested against, numbered in one sequence. Lane r describes row r of the
// neighbourhood.
struct Candidates {
    int offset, through; // octet = number + offset, for the numbers below `through` that no lower lane has
    int total;
    int own; // number = octet + own, for the group's own octets

    __device__ Candidates(const MdGrid &grid, const Shell &shell, const int *cell_slot, int own_row, int first_slot,
                          int last_slot) {
        int lane = threadIdx.x % MD_WARP, first_cell = 0, last_cell = 0;
        for (int base = 1; base < shell.own[0]; base += MD_WARP) {
            int slot = base + lane < shell.own[0] ? cell_slot[own_row + grid.reach[0] + base + lane] : MD_MAX_SLOTS;
            first_cell += __popc(__ballot_sync(MD_ALL_LANES, slot <= first_slot));
            last_cell += __popc(__ballot_sync(MD_ALL_LANES, slot <= last_slot));
        }
        int wide = 2 * grid.reach[1] + 1, ranges = wide * (2 * grid.reach[2] + 1), begin = 0, end = 0;
        if (lane < ranges) {
            int rows_away = (lane / wide - grid.reach[2]) * shell.size[1] + lane % wide - grid.reach[1];
            const int *row = cell_slot + own_row + rows_away * shell.size[0];
            begin = row[first_cell] / MD_CLASSES;
            end = (row[last_cell + 2 * grid.reach[0] + 1] + MD_CLASSES - 1) / MD_CLASSES;
        }
        // Two rows may share an octet, which must be tested only once.
        int previous_end = __shfl_up_sync(MD_ALL_LANES, end, 1);
        begin = lane ? md_max(begin, previous_end) : begin;
        through = md_inclusive_sum(md_max(end - begin, 0), MD_WARP);
        offset = end - through;
        total = __shfl_sync(MD_ALL_LANES, through, MD_WARP - 1);
        own = -__shfl_sync(MD_ALL_LANES, offset, ranges / 2);
    }

    // The byte offset of an octet; that of the dummies past the last.
    __device__ int locate(int number) const {
        int range = 0;
        for (int step = MD_WARP / 2; step; step /= 2)
            range += __shfl_sync(MD_ALL_LANES, through, range + step - 1) <= number ? step : 0;
        int octet = number + __shfl_sync(MD_ALL_LANES, offset, range);
        return number < total ? octet * OCTET_BYTES : 0;
    }
};

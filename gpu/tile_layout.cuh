// What the two kernels that build tiled lists share: laying out a block's tile, and the second look at a pair. Part of
// tile_build.cu.
#pragma once

#include "filter.cuh"
#include "stage.cuh"
#include "tile_rows.cuh"
#include "tile_shell.cuh"

struct Build {
    MdListRule rule;
    MdTiles tiles;
    int depth, most_atoms;
    double scale;
    float limit, margin; // in squared distance: of the filter, and its error
    float close;         // the smaller error of a difference of staged positions
    bool halts;
    MdListNeeds *needs;
    MdColumns x;
    MdOccupied occupied; // NULLs if every tile has a block
    const int *specials; // NULL if all special neighbours are listed
    bool sees_images;    // the box is so thin that the lists may reach a second image of one
};

// Dynamic shared memory, in the order of the constructor.
struct Shared : MdFilterSlots {
    MdChunk *chunk;
    uint16_t *buffers; // for each warp: `depth` buffer rows, then SPILL entries for each atom
    bool *wanted;      // of each slot, if MdTiles.wanted is
    int *cell_slot;    // the first slot of each cell of the shell, then the end of the last

    __device__ Shared(void *memory, const MdTiles &tiles, int depth, int warps) {
        __shared__ uint4 units[MD_KINDS];
        unit = units;
        position = static_cast<MdSplit *>(memory);
        chunk = reinterpret_cast<MdChunk *>(position + tiles.slots);
        buffers = reinterpret_cast<uint16_t *>(chunk + tiles.chunks);
        tag = reinterpret_cast<unsigned *>(buffers + warps * buffer_entries(depth));
        wanted = reinterpret_cast<bool *>(tag + tiles.slots);
        cell_slot = reinterpret_cast<int *>(wanted + (tiles.wanted ? tiles.slots : 0));
    }

    __device__ void put_dummy(int slot) const {
        position[slot] = md_split_dummy();
        tag[slot] = 0;
    }

    static __host__ __device__ int buffer_entries(int depth) {
        return depth * BUFFER_ROW + GROUP * SPILL;
    }
};

static __device__ __forceinline__ void report(const Build &build, const MdView &s, int *need, int wanted) {
    atomicMax(need, wanted);
    if (build.halts)
        md_halt(&s, s.ticket, MD_HALT_FULL, false);
}

// For one warp, of which lane k takes run k. A block that is left over gets a pack with no runs.
static __device__ __noinline__ void build_pack(const Build &build, const MdView &s, int pack) {
    const MdTiles &tiles = build.tiles;
    const MdOccupied &occupied = build.occupied;
    int lane = md_lane(), runs = md_max(md_min(occupied.count[MD_FOUND_RUNS] - pack * MD_SEGMENTS, MD_SEGMENTS), 0);
    int first = lane < runs ? occupied.runs[pack * MD_SEGMENTS + lane] : 0;
    int count = lane < runs ? occupied.run_length(first) : 0;
    int before = md_inclusive_sum(count, MD_WARP) - count, atoms = __shfl_sync(MD_ALL_LANES, before, MD_WARP - 1);
    if (MD_CLASSES + atoms > tiles.slots)
        return report(build, s, &build.needs->slots, MD_CLASSES + atoms);
    int sheet = __shfl_sync(MD_ALL_LANES, lane ? 0 : atomicAdd(occupied.sheets, (atoms + MD_SHEET - 1) / MD_SHEET), 0);
    for (int place = lane; place < atoms; place += MD_WARP)
        tiles.length[static_cast<unsigned>(sheet) * MD_SHEET + place] = 0;
    if (lane < runs)
        tiles.chunk[static_cast<int64_t>(blockIdx.x) * tiles.chunks + lane] =
            MdChunk::of(first, MD_CLASSES + before, count, 0);
    MdTileHead *head = tiles.head + blockIdx.x;
    if (lane == 0)
        *head = {atoms, runs, false, sheet};
    __syncwarp();
    if (lane < MD_SEGMENTS)
        head->segment[lane] = {first, static_cast<uint16_t>(lane < md_max(runs, 1) ? before : 0xffff),
                               static_cast<uint16_t>(MD_CLASSES + before)};
}

static __device__ __noinline__ bool examine(const Build &build, const MdView &s, MdChunk chunk, int i, int slot,
                                            double radius2, bool borderline) {
    int j = chunk.first + slot - chunk.slot();
    if (md_list_excludes(&build.rule, &s, i, j))
        return false;
    if (!borderline)
        return true;
    double d[3];
    md_periods_offset(chunk.shift(), s.box, d);
    for (int c = 0; c < 3; c++)
        d[c] = md_reals(&s, MD_X, c)[i] - d[c] - md_reals(&s, MD_X, c)[j];
    return md_dot(d, d) <= radius2;
}

// For a pair in doubt, staged at `own` and `other`: whether the atom i in one slot lists the atom in another.
static __device__ __forceinline__ bool lists(const Build &build, const MdView &s, const Shared &shared, int i,
                                             int own_slot, int slot, float4 own, float4 other) {
    unsigned tag = shared.tag[slot];
    double radius2 = md_list_radius2(&build.rule, shared.tag[own_slot] >> 16, tag >> 16);
    float dx = own.x - other.x, dy = own.y - other.y, dz = own.z - other.z;
    float beyond = fma(dx, dx, fma(dy, dy, dz * dz)) - static_cast<float>(radius2 * (build.scale * build.scale));
    if (beyond > build.close || radius2 < 0)
        return false;
    bool borderline = beyond > -build.close;
    return !(borderline || build.rule.exclusions) ||
           examine(build, s, shared.chunk[tag & 0xffff], i, slot, radius2, borderline);
}

// Whether a special neighbour is special in the image that is staged at `other`.
static __device__ __forceinline__ bool is_special_image(const Build &build, const MdView &s, float4 own, float4 other) {
    double unit = md_reciprocal_d(build.scale);
    double d[3] = {(own.x - other.x) * unit, (own.y - other.y) * unit, (own.z - other.z) * unit};
    return md_is_special_image(s.box, d);
}

// For the whole block: finds its brick, gives the cells their slots, and stores the head and the chunks. False if there
// is nothing to stage.
static __device__ __forceinline__ bool lay_out_tile(const Build &build, const MdView &s, const Shared &shared,
                                                    MdTileHead &head, MdTileFrame &frame, MdBrick &brick) {
    const MdTiles &tiles = build.tiles;
    brick = MdBrick::nth(s.grid, tiles.count, blockIdx.x);
    md_await_previous();
    if (s.signal->fault != MD_NO_FAULT)
        return false;

    const int *found = build.occupied.count;
    if (__builtin_expect(found != nullptr, false)) {
        if (blockIdx.x == 0 && threadIdx.x == 0 && md_occupied_blocks(found) > gridDim.x)
            report(build, s, &build.needs->blocks, md_occupied_blocks(found));
        if (blockIdx.x >= found[MD_FOUND_TILES]) {
            if (threadIdx.x < MD_WARP)
                build_pack(build, s, blockIdx.x - found[MD_FOUND_TILES]);
            return false;
        }
        brick = MdBrick::numbered(s.grid, tiles.count, build.occupied.tiles[blockIdx.x]);
    }
    Shell shell(s.grid, brick);
    assign_slots(s.grid, shell, shared.cell_slot);
    if (threadIdx.x < MD_WARP)
        describe_segments(s.grid, shell, shared.cell_slot, build.occupied.sheets, &head);
    __syncthreads();
    int end = shared.cell_slot[shell.cells()];
    if (head.atoms && end > tiles.slots) {
        if (threadIdx.x == 0)
            report(build, s, &build.needs->slots, end);
        return false;
    }
    if (head.atoms > build.most_atoms && threadIdx.x == 0)
        report(build, s, &build.needs->atoms, head.atoms);
    if (head.atoms)
        cut_chunks(s, shell, shared.cell_slot, shared.chunk, &head);
    if (threadIdx.x == blockDim.x - 1)
        md_frame_set(&frame, MdBox(*s.box), head.centre, build.scale);
    __syncthreads();
    if (threadIdx.x < sizeof head / sizeof(uint4))
        reinterpret_cast<uint4 *>(tiles.head + blockIdx.x)[threadIdx.x] = reinterpret_cast<uint4 *>(&head)[threadIdx.x];
    if (!head.atoms)
        return false;
    for (int k = threadIdx.x; k < head.chunks; k += blockDim.x)
        tiles.chunk[static_cast<int64_t>(blockIdx.x) * tiles.chunks + k] = shared.chunk[k];
    return true;
}

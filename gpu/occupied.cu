// One kernel marks the numbers that stand for a tile with atoms or for a stray, a bit for each. Another lists them.
#include "occupied.cuh"

constexpr int MARKING_THREADS = 256, LISTING_THREADS = 1024;
constexpr int PER_WARP = 8; // numbers, whose marks make a byte
static_assert(2 * MD_SEGMENTS == MD_WARP);

struct Search {
    int count[3];
    int numbers, words; // of marks
    bool packs;
    unsigned *tiles; // their marks
    MdOccupied found;
};

// For a whole warp. Lane r gets the atoms of the brick's row r, as the first and the end; other lanes get none. Half of
// the lanes look up where the rows start, and the others where they end.
static __device__ __forceinline__ int2 atoms_by_row(const MdGrid &grid, const MdBrick &brick) {
    int row = md_lane() % MD_SEGMENTS, at = 0;
    int cell[3] = {brick.lo[0] + (md_lane() < MD_SEGMENTS ? 0 : brick.size[0]), brick.lo[1] + row % brick.size[1],
                   brick.lo[2] + row / brick.size[1]};
    if (row < brick.size[1] * brick.size[2])
        at = md_grid_before(&grid, md_grid_index(&grid, cell, false), false);
    return make_int2(at, __shfl_down_sync(MD_ALL_LANES, at, MD_SEGMENTS));
}

// For a whole warp: whether the cells within reach of this one hold only one atom, ghosts and images included.
static __device__ __forceinline__ bool is_alone(const MdGrid &grid, const int cell[3]) {
    const int *reach = grid.reach;
    int wide = 2 * reach[1] + 1, atoms = 0;
    for (int row = md_lane(); row < wide * (2 * reach[2] + 1) && atoms < 2; row += MD_WARP)
        for (int x = cell[0] - reach[0], end = cell[0] + reach[0] + 1; x < end && atoms < 2;)
            atoms +=
                md_grid_span(&grid, &x, end, cell[1] + row % wide - reach[1], cell[2] + row / wide - reach[2]).count;
    return __popc(__ballot_sync(MD_ALL_LANES, atoms)) == 1 && !__any_sync(MD_ALL_LANES, atoms > 1);
}

// The first lanes of a warp each take a number. The warp then looks through the rows of those that may deserve a mark.
static __global__ void __launch_bounds__(MARKING_THREADS) mark(MD_CONSTANT MdView s, MD_CONSTANT Search search) {
    md_await_previous();
    const MdGrid &grid = s.grid;
    int warp = blockIdx.x * (MARKING_THREADS / MD_WARP) + threadIdx.x / MD_WARP, own = warp * PER_WARP + md_lane();
    bool sparse = grid.bucket_bits;
    bool possible = md_lane() < PER_WARP && own < search.numbers && s.signal->fault == MD_NO_FAULT;
    MdBrick own_brick = {};
    int own_cell[3] = {};
    if (possible && sparse) {
        md_grid_cell_of(&grid, own, own_cell);
        own_brick = MdBrick::around(grid, search.count, own_cell);
        possible = !own || grid.owned.cell[own] - grid.owned.cell[own - 1] > own_cell[0] - own_brick.lo[0];
    } else if (possible) {
        own_brick = MdBrick::nth(grid, search.count, own);
    }
    unsigned tiles = 0, strays = 0;
    for (unsigned left = __ballot_sync(MD_ALL_LANES, possible); left; left &= left - 1) {
        int lane = md_lowest_bit(left), number = warp * PER_WARP + lane, cell[3];
        MdBrick brick;
        for (int d = 0; d < 3; d++) {
            brick.lo[d] = __shfl_sync(MD_ALL_LANES, own_brick.lo[d], lane);
            brick.size[d] = __shfl_sync(MD_ALL_LANES, own_brick.size[d], lane);
            cell[d] = __shfl_sync(MD_ALL_LANES, own_cell[d], lane);
        }
        int2 row = atoms_by_row(grid, brick);
        bool has_atoms = row.x < row.y;
        if (!sparse)
            tiles |= __any_sync(MD_ALL_LANES, has_atoms) ? 1 << lane : 0;
        else if (__any_sync(MD_ALL_LANES, has_atoms && row.x < number))
            continue;
        else if (search.packs && !__any_sync(MD_ALL_LANES, has_atoms && row.y > number + 1) && is_alone(grid, cell))
            strays |= 1 << lane;
        else
            tiles |= 1 << lane;
    }
    if (md_lane() == 0) {
        reinterpret_cast<uint8_t *>(search.tiles)[warp] = tiles;
        reinterpret_cast<uint8_t *>(search.found.strays)[warp] = strays;
    }
}

// A block for each kind, whose threads take equal shares of the marks. Strays are only counted.
static __global__ void __launch_bounds__(LISTING_THREADS) list_marked(Search search, int blocks) {
    __shared__ int by_warp[LISTING_THREADS / MD_WARP];
    md_await_previous();
    const MdOccupied &found = search.found;
    int kind = blockIdx.x;
    auto marks = [&](int word) {
        unsigned bits = (kind == MD_FOUND_TILES ? search.tiles : found.strays)[word];
        return kind == MD_FOUND_RUNS ? bits & ~(bits << 1) : bits;
    };
    int share = search.words / LISTING_THREADS + 1, first = threadIdx.x * share;
    int end = md_min(first + share, search.words), own = 0;
    for (int word = first; word < end; word++)
        own += __popc(marks(word));
    __syncwarp();
    int through = md_inclusive_sum(own, MD_WARP);
    if (md_lane() == MD_WARP - 1)
        by_warp[threadIdx.x / MD_WARP] = through;
    md_sync_block();
    for (int warp = 0; warp < threadIdx.x / MD_WARP; warp++)
        through += by_warp[warp];
    if (threadIdx.x == LISTING_THREADS - 1)
        found.count[kind] = through;
    if (threadIdx.x == 0 && kind == MD_FOUND_TILES)
        *found.sheets = 0;
    int *list = kind == MD_FOUND_TILES ? found.tiles : found.runs;
    int room = kind == MD_FOUND_TILES ? blocks : kind == MD_FOUND_RUNS ? blocks * MD_SEGMENTS : 0;
    for (int word = first, place = through - own; word < end && place < room; word++)
        for (unsigned left = marks(word); left && place < room; left &= left - 1)
            list[place++] = word * 32 + md_lowest_bit(left);
}

MdStatus md_occupied_find(MdGpu *gpu, const int count[3], bool packs, int blocks, MdOccupied *occupied) {
    constexpr int PER_BLOCK = MARKING_THREADS / MD_WARP * PER_WARP;
    const MdView &s = gpu->base.view;
    Search search = {{count[0], count[1], count[2]}, s.grid.bucket_bits ? s.count : count[0] * count[1] * count[2]};
    MdLaunch launch = {"finding the tiles that have atoms", md_blocks(search.numbers, PER_BLOCK), MARKING_THREADS};
    search.words = launch.blocks * (PER_BLOCK / 32);
    search.packs = packs;
    MD_TRY(md_gpu_reserve(gpu, &gpu->marks, 2 * search.words, &search.tiles));
    MD_TRY(md_gpu_reserve(gpu, &gpu->occupied, MD_FOUND_KINDS + 1 + static_cast<size_t>(blocks) * (1 + MD_SEGMENTS),
                          &occupied->count));
    occupied->sheets = occupied->count + MD_FOUND_KINDS;
    occupied->tiles = occupied->sheets + 1;
    occupied->runs = occupied->tiles + blocks;
    occupied->strays = search.tiles + search.words;
    search.found = *occupied;
    MD_TRY(md_gpu_launch(gpu, launch, mark, s, search));
    return md_gpu_launch(gpu, {launch.operation, MD_FOUND_KINDS, LISTING_THREADS}, list_marked, search, blocks);
}

#include "layout.cuh"
#include "occupied.cuh"
#include "persistent/persistent.cuh"
#include "slots.cuh"
#include "tile_build.cuh"

#include <string.h>

constexpr int MOST_SHELL_CELLS = 4096;
constexpr double MOST_EXTENT = 12; // list radii: floats further from the centre lose too many digits
constexpr int RESIDENT_THREADS = 1024, RESIDENT_BLOCKS = 8; // of the force kernel on a multiprocessor
// Below so many neighbours the build scans (tile_scan.cuh). That also leaves out special ones at less cost.
constexpr double FEW_NEIGHBOURS = 20, FEW_BESIDE_SPECIALS = 36;

// Multiprocessor cycles for a warp's worth of each thing, on an H100. The list build counts as spread over its steps.
constexpr double PER_NEIGHBOUR = 6.5, PER_ATOM = 120, PER_CHUNK = 20, PER_SEGMENT = 30, PER_TILE = 300;
// The list build's share of that time, and the warps below which it slows in proportion.
constexpr double BUILD_SHARE = 0.25, ENOUGH_BUILD_WARPS = 8;
constexpr double PER_LAUNCH = 8000;          // that the persistent kernel saves on each step
constexpr double PERSISTENT_LATENCY = 10000; // of one of its steps, whatever the tiles
// The same for the general list, whose threads also wait so long for each neighbour.
constexpr double GENERAL_PER_NEIGHBOUR = 60, GENERAL_PER_ATOM = 400, GENERAL_LATENCY = 1400;

// The density that a typical atom sees, over the mean.
constexpr double PATCHY = 1.25, MOSTLY_EMPTY = 2;
constexpr int MOST_COUNTS = 3; // of the occupied tiles, for one choice

static double cell_volume(const MdGrid &grid, const MdBox &box) {
    return md_box_volume(&box) / (grid.scale[0] * grid.scale[1] * grid.scale[2]);
}

// Sums over pieces of rows: of their atoms times the occupancy of their cells, and times its square.
struct Crowding {
    double first, second;

    void add(double atoms, double cells) {
        first += atoms * atoms / cells;
        second += atoms * atoms * atoms / (cells * cells);
    }
};

static Crowding crowding_of_dense(const MdGrid &grid, const int *start, int pieces) {
    int cells = md_grid_buckets(&grid, false), row = grid.cells[0];
    Crowding crowding = {};
    for (int first = 0; first < cells; first += row)
        for (int64_t k = 0; k < pieces; k++) {
            int64_t from = k * row / pieces, to = (k + 1) * row / pieces;
            crowding.add(start[first + to] - start[first + from], static_cast<double>(to - from));
        }
    return crowding;
}

static Crowding crowding_of_sparse(const MdGrid &grid, const int64_t *cell, int count, int pieces) {
    int length = grid.cells[0] / pieces;
    Crowding crowding = {};
    for (int first = 0, end = 0; first < count; first = end) {
        int64_t beyond = cell[first] - cell[first] % length + length;
        while (end < count && cell[end] < beyond)
            end++;
        crowding.add(end - first, length);
    }
    return crowding;
}

// The occupancy of pieces of a row a few radii long, weighted by their atoms. If most of the box is empty it is
// weighted by their pairs, so that a vapour does not hide how dense its liquid is.
MdStatus md_layout_measure_density(MdGpu *gpu, const MdBox &box, double radius) {
    const MdView &s = gpu->base.view;
    const MdGrid &grid = s.grid;
    bool sparse = grid.bucket_bits;
    const void *table = sparse ? static_cast<const void *>(grid.owned.cell) : grid.owned.start;
    size_t bytes = sparse ? s.count * sizeof(int64_t) : (md_grid_buckets(&grid, false) + 1) * sizeof(int);
    void *copy = malloc(bytes + 1);
    if (!copy)
        return md_fail_for_good("Out of host memory while choosing tiles");
    MdStatus status = md_gpu_copy(&gpu->base, copy, table, bytes);
    int row = grid.cells[0];
    int pieces = md_max(1, static_cast<int>(fmin(row, md_box_width(&box, 0) * row / grid.scale[0] / (3 * radius))));
    Crowding crowding = {};
    if (status == MD_OK)
        crowding = sparse ? crowding_of_sparse(grid, static_cast<int64_t *>(copy), s.count, pieces)
                          : crowding_of_dense(grid, static_cast<int *>(copy), pieces);
    free(copy);
    double occupancy = crowding.first / md_max(s.count, 1);
    if (occupancy * static_cast<double>(md_grid_size(&grid, false)) > MOSTLY_EMPTY * s.count)
        occupancy = crowding.second / crowding.first;
    gpu->layout.density = occupancy / cell_volume(grid, box);
    return status;
}

double md_layout_neighbours(const MdGpu *gpu, const MdListRule &rule, const MdBox &box) {
    return gpu->layout.density * M_PI * rule.radius * rule.radius * (box.dimension == 3 ? 4 * rule.radius / 3 : 1);
}

// The largest tile of a division, in cells.
struct Shape {
    int own[3], shell[3];

    Shape(const MdGrid &grid, const int count[3]) {
        for (int d = 0; d < 3; d++) {
            own[d] = md_blocks(grid.cells[d], count[d]);
            shell[d] = own[d] + 2 * grid.reach[d];
        }
    }

    double own_cells() const {
        return static_cast<double>(own[0]) * own[1] * own[2];
    }

    double shell_cells() const {
        return static_cast<double>(shell[0]) * shell[1] * shell[2];
    }

    double extent(const MdGrid &grid, const MdBox &box) const {
        double half[3], corner[3], longest = 0;
        for (int d = 0; d < 3; d++)
            half[d] = 0.5 * shell[d] / grid.scale[d];
        for (int signs = 0; signs < (box.triclinic ? 4 : 1); signs++) {
            md_box_vector(&box, signs & 1 ? -half[0] : half[0], signs & 2 ? -half[1] : half[1], half[2], corner);
            longest = fmax(longest, md_dot(corner, corner));
        }
        return sqrt(longest);
    }
};

double md_layout_extent(const MdGpu *gpu, const MdBox &box) {
    return Shape(gpu->base.view.grid, gpu->tiles.count).extent(gpu->base.view.grid, box);
}

static int slot_bytes(const MdGpu *gpu, const MdListRule &rule) {
    return md_slot_bytes(gpu->base.precision == MD_DOUBLE, true, rule.inputs);
}

static void count_chunks(const MdGrid &grid, MdTiles *tiles) {
    Shape shape(grid, tiles->count);
    int spans = md_max(shape.shell[0] / grid.cells[0], 1) + 2; // of a row, which breaks at the faces
    tiles->chunks = (tiles->slots / MD_WARP + shape.shell[1] * shape.shell[2] * spans + 1) / 2 * 2; // aligns the slots
    tiles->chunks = md_max(tiles->chunks, MD_SEGMENTS);                                             // for a pack
}

// How many warps of the list build have room in a block; 0 if that or the force kernel does not fit.
static int build_warps(const MdGpu *gpu, const MdListRule &rule, const MdTiles &tiles, const MdListLayout &layout) {
    int room = gpu->shared_per_block - MD_TILE_OTHER_BYTES, fixed = md_build_shared(tiles, layout, 0);
    if (tiles.slots > MD_MAX_SLOTS ||
        tiles.slots * slot_bytes(gpu, rule) + tiles.chunks * static_cast<int>(sizeof(MdChunk)) > room)
        return 0;
    if (layout.scans)
        return fixed <= room ? MD_WARP : 0;
    return md_max(room - fixed, 0) / (md_build_shared(tiles, layout, 1) - fixed);
}

bool md_layout_fits(MdGpu *gpu, const MdListRule &rule) {
    count_chunks(gpu->base.view.grid, &gpu->tiles);
    return build_warps(gpu, rule, gpu->tiles, gpu->layout) > 0;
}

// Of the persistent kernel's blocks on a multiprocessor. It has one more than there are tiles.
static double sharing_of(const MdGpu *gpu, double tiles) {
    return ceil((tiles + 1) / gpu->base.info.multiprocessors);
}

bool md_layout_make_room(MdGpu *gpu, int atoms) {
    gpu->layout.threads = MD_PERSISTENT_THREADS / static_cast<int>(sharing_of(gpu, md_tile_count(gpu->tiles)));
    gpu->layout.atoms = md_min(md_blocks(atoms + atoms / 8, MD_WARP) * MD_WARP, gpu->layout.threads);
    return atoms <= gpu->layout.atoms;
}

struct Candidate {
    int count[3];
    int counted; // tiles that own atoms other than a stray; 0 if unknown
    int blocks, slots, threads, lanes, atoms;
    bool persistent, scans;
    double full; // tiles that would hold all atoms
    double cycles;
};

static double all_tiles(const int count[3]) {
    return static_cast<double>(count[0]) * count[1] * count[2];
}

// With room for atoms to spread. To skip a few tiles is not worth finding them.
static int blocks_for(const MdGrid &grid, double tiles, double occupied) {
    double roomy = ceil(1.125 * occupied) + 8;
    return static_cast<int>(roomy < (grid.bucket_bits ? 1 : 0.875) * tiles ? roomy : tiles);
}

static void set_blocks(MdGpu *gpu, int blocks) {
    MdListLayout &layout = gpu->layout;
    gpu->tiles.blocks = blocks;
    layout.skips_empty = gpu->base.view.grid.bucket_bits || blocks < all_tiles(gpu->tiles.count);
    int sharing = md_blocks(blocks, gpu->base.info.multiprocessors);
    layout.wide_threads = sharing <= 2 ? md_min(layout.threads, RESIDENT_THREADS / 2 / sharing) : 0;
}

static void fit_surface(MdListLayout *layout, double occupied, double full) {
    layout->surface = fmax(occupied - full, 0) / cbrt(fmax(full * full, 1));
}

bool md_layout_add_blocks(MdGpu *gpu, int occupied) {
    MdListLayout &layout = gpu->layout;
    fit_surface(&layout, occupied - (layout.persistent ? layout.strays : layout.packs), layout.full);
    int blocks = blocks_for(gpu->base.view.grid, all_tiles(gpu->tiles.count), occupied);
    if (blocks > 2 * layout.chosen_blocks ||
        (layout.persistent && sharing_of(gpu, blocks) != sharing_of(gpu, gpu->tiles.blocks)))
        return false;
    set_blocks(gpu, blocks);
    return true;
}

// Estimates a step's time with this division; infinite if it is not possible.
static void rate(const MdGpu *gpu, const MdListRule &rule, const MdBox &box, Candidate *c) {
    const MdView &s = gpu->base.view;
    const MdListLayout &last = gpu->layout;
    Shape shape(s.grid, c->count);
    double per_cell = gpu->layout.density * cell_volume(s.grid, box);
    double own = per_cell * shape.own_cells(), staged = per_cell * shape.shell_cells();
    double slots = 1.04 * staged + 3 * sqrt(staged) + 2 * MD_CLASSES;
    c->cycles = INFINITY;
    if (slots > MD_MAX_SLOTS || shape.shell_cells() > MOST_SHELL_CELLS ||
        shape.extent(s.grid, box) > MOST_EXTENT * rule.radius)
        return;
    c->slots = md_blocks(static_cast<int>(slots), MD_CLASSES) * MD_CLASSES;
    int bytes = c->slots * slot_bytes(gpu, rule) + MD_TILE_OTHER_BYTES + 2048;
    if (bytes > gpu->shared_per_block)
        return;

    double tiles = all_tiles(c->count), mean = per_cell * static_cast<double>(md_grid_size(&s.grid, false)) / tiles;
    double occupied = c->full = fmin(tiles, s.count / fmax(mean, 1));
    if (last.patchy)
        occupied = c->counted ? c->counted : fmin(tiles, c->full + last.surface * cbrt(c->full * c->full));
    c->blocks = last.patchy ? blocks_for(s.grid, tiles, occupied + last.strays) : static_cast<int>(tiles);
    double most_own = own + 3 * sqrt(own);
    double sharing = sharing_of(gpu, c->blocks);
    c->atoms = md_blocks(static_cast<int>(most_own + sqrt(own)), MD_WARP) * MD_WARP;
    c->persistent =
        gpu->cooperates && !rule.inputs_change && !(s.grid.pad[0] || s.grid.pad[1] || s.grid.pad[2]) && sharing <= 2 &&
        most_own * sharing <= MD_PERSISTENT_THREADS &&
        sharing * (md_persistent_shared(c->slots, slot_bytes(gpu, rule), c->atoms) + MD_PERSISTENT_STATIC_BYTES) <=
            gpu->shared_per_multiprocessor;
    if (last.patchy) {
        occupied += c->persistent ? last.strays : last.packs; // the persistent kernel takes no packs
        c->blocks = blocks_for(s.grid, tiles, occupied);
        mean = s.count / fmax(occupied, 1);
    }
    double rounds = fmax(occupied, 1) / md_gpu_multiprocessors(gpu);
    MdTiles capacity = {{c->count[0], c->count[1], c->count[2]}, c->blocks, c->slots};
    MdListLayout layout = gpu->layout;
    layout.shell_cells = static_cast<int>(shape.shell_cells());
    layout.persistent = c->persistent;
    layout.scans = c->scans = !c->persistent && md_layout_neighbours(gpu, rule, box) <
                                                    (rule.special_columns ? FEW_BESIDE_SPECIALS : FEW_NEIGHBOURS);
    count_chunks(s.grid, &capacity);
    int building = build_warps(gpu, rule, capacity, layout);
    if (!building)
        return;
    int resident = c->persistent ? static_cast<int>(sharing)
                                 : md_min(md_min(gpu->shared_per_multiprocessor / bytes, RESIDENT_BLOCKS),
                                          static_cast<int>(ceil(rounds)));
    bool lean = gpu->base.precision == MD_MIXED && !c->persistent;
    c->threads = RESIDENT_THREADS / (lean ? 1 : 2) / resident / MD_WARP * MD_WARP;
    for (c->lanes = 4; c->lanes > 1 && (own + sqrt(own)) * c->lanes > c->threads;)
        c->lanes /= 2;
    // Beyond those with an atom, warps only help with staging.
    c->threads = md_min(
        c->threads,
        md_blocks(static_cast<int>(fmax(c->persistent ? 4 * most_own : 1.2 * own * c->lanes, staged / 2)), MD_WARP) *
            MD_WARP);

    double per_atom = (PER_NEIGHBOUR * md_layout_neighbours(gpu, rule, box) + PER_ATOM) / MD_WARP;
    double overhead = PER_CHUNK * (staged / MD_WARP + 0.5 * shape.shell[1] * shape.shell[2]) +
                      PER_SEGMENT * shape.own[1] * shape.own[2] + PER_TILE + per_atom * MD_WARP / 2 / c->lanes;
    if (rounds <= resident)
        c->cycles = (c->persistent ? sharing : ceil(rounds)) * (per_atom * own + overhead);
    else // The last tiles leave multiprocessors idle, and few blocks at a time hide each other's staging badly.
        c->cycles = (rounds + 0.4 * resident) * (per_atom * mean + overhead) * (1 + 0.4 / (resident * resident));
    c->cycles *= 1 + BUILD_SHARE * fmax(ENOUGH_BUILD_WARPS / building - 1, 0);
    // Replicas take turns to launch, and with the persistent kernel also to hold multiprocessors.
    double turns = fmax((c->blocks + 1.0) * md_gpu_concurrent(gpu) / (sharing * gpu->base.info.multiprocessors), 1);
    c->cycles += c->persistent ? (turns - 1) * (c->cycles + PERSISTENT_LATENCY) : PER_LAUNCH * md_gpu_concurrent(gpu);
}

// The least size of a tile that divides so many cells into fewer tiles.
static int next_size(int cells, int size) {
    return size < cells ? md_blocks(cells, md_blocks(cells, size) - 1) : cells + 1;
}

static Candidate best_candidate(const MdGpu *gpu, const MdListRule &rule, const MdBox &box) {
    const int *cells = gpu->base.view.grid.cells;
    Candidate best = {};
    best.cycles = INFINITY;
    for (int y = 1; y <= md_min(cells[1], MD_SEGMENTS); y = next_size(cells[1], y))
        for (int z = 1; z <= cells[2] && y * z <= MD_SEGMENTS; z = next_size(cells[2], z))
            for (int x = 1; x <= cells[0]; x = next_size(cells[0], x)) {
                Candidate c = {{md_blocks(cells[0], x), md_blocks(cells[1], y), md_blocks(cells[2], z)}};
                rate(gpu, rule, box, &c);
                if (c.cycles == INFINITY)
                    break;
                best = c.cycles < best.cycles ? c : best;
            }
    return best;
}

// Counts the occupied tiles of the best division. Since that changes the estimates for the others, it then tries the
// next that seems best.
static MdStatus count_occupied(MdGpu *gpu, const MdListRule &rule, const MdBox &box, Candidate *best) {
    MdListLayout &layout = gpu->layout;
    Candidate trial = *best;
    layout.patchy = true;
    for (int round = 0; round < MOST_COUNTS; round++) {
        if (round) {
            Candidate last = trial;
            trial = best_candidate(gpu, rule, box);
            if (trial.cycles == INFINITY || !memcmp(trial.count, last.count, sizeof last.count))
                break;
        }
        MdOccupied occupied;
        int found[MD_FOUND_KINDS];
        MD_TRY(md_occupied_find(gpu, trial.count, true, 0, &occupied));
        MD_TRY(md_gpu_copy(&gpu->base, found, occupied.count, sizeof found));
        trial.counted = md_max(found[MD_FOUND_TILES], 1);
        layout.strays = found[MD_FOUND_STRAYS];
        layout.packs = md_occupied_blocks(found) - found[MD_FOUND_TILES];
        rate(gpu, rule, box, &trial);
        // A lattice with few atoms in each row only seems patchy.
        if (!round && !gpu->base.view.grid.bucket_bits && trial.blocks == all_tiles(trial.count) &&
            trial.counted < MOSTLY_EMPTY * trial.full) {
            layout.patchy = false;
            break;
        }
        fit_surface(&layout, trial.counted, trial.full);
        *best = !round || trial.cycles < best->cycles ? trial : *best;
    }
    return MD_OK;
}

static double general_cycles(const MdGpu *gpu, const MdListRule &rule, const MdBox &box) {
    const MdDeviceInfo &device = gpu->base.info;
    double neighbours = md_layout_neighbours(gpu, rule, box), warps = md_blocks(gpu->base.view.count, MD_WARP);
    double per_warp = GENERAL_PER_NEIGHBOUR * (1 + device.single_to_double / 8.0) * neighbours + GENERAL_PER_ATOM;
    return fmax(warps / device.multiprocessors * per_warp, GENERAL_LATENCY * neighbours) + 2 * PER_LAUNCH;
}

MdStatus md_layout_choose(MdGpu *gpu, const MdListRule &rule, const MdBox &box, bool may_wait) {
    const MdGrid &grid = gpu->base.view.grid;
    MdListLayout &layout = gpu->layout;
    double per_class = md_layout_neighbours(gpu, rule, box) / MD_CLASSES;
    layout.depth = static_cast<int>(per_class + 4 * sqrt(per_class)) + 3;
    layout.patchy = grid.bucket_bits || (layout.patchy && !may_wait);
    if (may_wait)
        layout.surface = layout.strays = layout.packs = 0;
    Candidate best = best_candidate(gpu, rule, box);
    double if_full = layout.density * cell_volume(grid, box) * static_cast<double>(md_grid_size(&grid, false));
    if (may_wait && best.cycles < INFINITY && (layout.patchy || if_full > PATCHY * gpu->base.view.count))
        MD_TRY(count_occupied(gpu, rule, box, &best));
    for (int d = 0; d < 3; d++) {
        layout.cells[d] = grid.cells[d];
        layout.reach[d] = grid.reach[d];
        gpu->tiles.count[d] = best.count[d];
    }
    layout.tiled = best.cycles < INFINITY && (2.0 * grid.reach[1] + 1) * (2.0 * grid.reach[2] + 1) <= MD_MAX_REACHED;
    for (int d = 0; d < 3; d++)
        layout.tiled &= !grid.wraps[d] || grid.reach[d] <= MD_MAX_PERIODS * grid.cells[d];
    layout.prefers_general = layout.tiled && layout.patchy && general_cycles(gpu, rule, box) < best.cycles;
    layout.tiled &= !layout.prefers_general;
    if (!layout.tiled)
        return MD_OK;
    layout.shell_cells = static_cast<int>(Shape(grid, best.count).shell_cells());
    layout.threads = best.threads;
    layout.full = best.full;
    layout.chosen_blocks = best.blocks;
    set_blocks(gpu, best.blocks);
    layout.lanes_log2 = best.lanes / 2;
    layout.persistent = best.persistent;
    layout.scans = best.scans;
    layout.atoms = md_min(best.atoms, best.threads);
    gpu->tiles.slots = best.slots;
    // Each lane fetches two rows before it knows how many there are.
    gpu->tiles.rows = md_max(static_cast<int>(1.2 * per_class) + 2, 2 << layout.lanes_log2);
    layout.tiled = md_layout_fits(gpu, rule);
    return MD_OK;
}

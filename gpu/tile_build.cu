// Builds tiled lists. A block finds which atoms its tile stages, and stages them. Each warp then takes 16 consecutive
// atoms at a time, and tests them against the *octets* of 8 slots that lie within reach. Where atoms have few
// neighbours, the kernel of tile_scan.cuh does that part.
#include "tile_build.cuh"
#include "tile_scan.cuh"

// Of a multiprocessor. For the persistent kernel the block is alone there, and should have a warp for each group.
template <bool WANTS>
constexpr int MOST_WARPS = WANTS ? 20 : 16;

int md_build_shared(const MdTiles &tiles, const MdListLayout &layout, int warps) {
    return static_cast<int>(tiles.slots * (sizeof(MdSplit) + sizeof(unsigned) + layout.persistent) +
                            tiles.chunks * sizeof(MdChunk) +
                            (layout.scans ? 0 : warps) * Shared::buffer_entries(layout.depth) * sizeof(uint16_t) +
                            (layout.shell_cells + 1) * sizeof(int));
}

// Gives the filter the largest radius for each kind. Returns by how much the squared radii within a kind differ.
static __device__ __forceinline__ float set_radii(const Build &build, const int types[2], MdFilter &filter) {
    const MdListRule &rule = build.rule;
    double scale2 = build.scale * build.scale;
    float shortfall[2][2], spread = rule.exclusions ? build.limit : 0;
    for (int h = 0; h < 2; h++)
        for (int c = 0; c < 2; c++) {
            int kind = threadIdx.x % 4 * 2 + c;
            float largest = 0, least = build.limit;
#pragma unroll 1
            for (int other = kind ? kind : MD_KINDS; other <= rule.types; other += MD_KINDS) {
                float radius2 = fmaxf(static_cast<float>(md_list_radius2(&rule, types[h], other) * scale2), 0);
                largest = fmaxf(largest, radius2);
                least = fminf(least, radius2);
            }
            shortfall[h][c] = build.limit - build.margin - largest;
            spread = fmaxf(spread, largest - least);
        }
    filter.set_shortfalls(shortfall);
    for (int distance = 1; distance < 4; distance *= 2)
        spread = fmaxf(spread, __shfl_xor_sync(MD_ALL_LANES, spread, distance));
    return spread;
}

// The pairs that pass the filter among `octets` octets, and of those the ones that need no second look.
template <bool VARIED>
static __device__ __forceinline__ void sift(const MdFilter &filter, const Shared &shared, int octet, int octets,
                                            float doubt, unsigned mask[STREAMS], unsigned sure[STREAMS]) {
#pragma unroll 1
    for (int first = (octets - 1) & -MD_FILTER_BATCH; first >= 0; first -= MD_FILTER_BATCH) {
        float d[MD_FILTER_BATCH][STREAMS];
        filter.test<VARIED>(shared, octet, first, d);
        int nearest = 0; // as integers, the least of some floats is the negative one nearest to zero
#pragma unroll
        for (int b = MD_FILTER_BATCH - 1; b >= 0; b--)
            for (int k = 0; k < STREAMS; k++) {
                mask[k] = __funnelshift_l(__float_as_uint(d[b][k]), mask[k], 1);
                nearest = min(nearest, __float_as_int(d[b][k]));
            }
        // Most batches have no doubt at all.
        if (!__any_sync(MD_ALL_LANES, nearest <= __float_as_int(-doubt))) {
            for (int k = 0; k < STREAMS; k++)
                sure[k] = __funnelshift_l(~0u, sure[k], MD_FILTER_BATCH);
            continue;
        }
#pragma unroll
        for (int b = MD_FILTER_BATCH - 1; b >= 0; b--)
            for (int k = 0; k < STREAMS; k++)
                sure[k] = __funnelshift_l(__float_as_uint(d[b][k] + doubt), sure[k], 1);
    }
}

template <bool VARIED>
static __device__ __forceinline__ void collect(const Build &build, const MdView &s, const Shared &shared,
                                               const Candidates &candidates, Group &group) {
    MdFilter filter;
    int types[2];
    for (int h = 0; h < 2; h++) {
        int atom = md_min(Group::atom_of(2 * h), group.atoms - 1);
        filter.set(h, shared.position[group.slot + atom], build.limit, atom == Group::atom_of(2 * h));
        types[h] = shared.tag[group.slot + atom] >> 16;
    }
    float doubt =
        2 * build.margin + (VARIED ? set_radii(build, types, filter) : 0); // how far inside a limit it reaches
#pragma unroll 1
    for (int base = 0; base < candidates.total; base += MD_WARP) {
        int octet = candidates.locate(base + threadIdx.x % MD_WARP);
        unsigned mask[STREAMS] = {}, sure[STREAMS] = {}, doubts[STREAMS];
        sift<VARIED>(filter, shared, octet, md_min(candidates.total - base, MD_WARP), doubt, mask, sure);
        for (int k = 0; k < STREAMS; k++) {
            unsigned self = group.slot + Group::atom_of(k);
            if (self % MD_CLASSES == Group::class_of(k))
                mask[k] &= ~only_bit(self / MD_CLASSES + candidates.own - base);
            doubts[k] = mask[k] & ~sure[k];
        }
#pragma unroll 1
        while (any_left(doubts))
#pragma unroll
            for (int k = 0; k < STREAMS; k++) {
                int bit = highest_bit(doubts[k]), atom = Group::atom_of(k);
                int slot = __shfl_sync(MD_ALL_LANES, octet, bit) / MD_SLOT_BYTES + Group::class_of(k);
                if (doubts[k] &&
                    !lists(build, s, shared, group.first + atom, group.slot + atom, slot,
                           md_unsplit(shared.position[group.slot + atom]), md_unsplit(shared.position[slot])))
                    mask[k] ^= only_bit(bit);
                doubts[k] ^= only_bit(bit);
            }
        append(group, mask, octet, build.depth);
    }
    for (int k = 0; k < STREAMS; k++)
        if (group.count[k] > build.depth) {
            report(build, s, &build.needs->depth, group.count[k]);
            group.count[k] = 0;
        }
}

// Puts dummies in place of the special neighbours of atom i, in every second one of its rows from `row` on.
static __device__ __noinline__ void drop_specials(const Build &build, const MdView &s, const MdSplit *position,
                                                  const unsigned *tag, const MdChunk *chunks, int i, int own_slot,
                                                  uint4 *row, int rows) {
#pragma unroll 1
    for (; rows > 0; rows -= 2, row += MD_WARP) {
        uint4 entries = *row;
        int gap[MD_CLASSES];
        unsigned special = 0;
#pragma unroll
        for (int k = 0; k < MD_CLASSES; k++) {
            int slot = md_row_slot(entries, k);
            MdChunk chunk = chunks[tag[slot] & 0xffff];
            int j = slot < MD_CLASSES ? i : chunk.first + slot - chunk.slot();
            int64_t wide = __ldg(md_ids(&s) + j) - __ldg(md_ids(&s) + i);
            gap[k] = wide == static_cast<int>(wide) ? static_cast<int>(wide) : INT32_MAX;
        }
#pragma unroll 2
        for (int c = 0; c < build.rule.special_columns; c++) {
            int entry = __ldg(build.specials + c * s.stride + i);
            int wanted = build.rule.unlisted >> md_special_distance(entry) & 1 ? md_special_gap(entry) : INT32_MAX - 1;
#pragma unroll
            for (int k = 0; k < MD_CLASSES; k++)
                special |= (gap[k] == wanted) << k;
        }
#pragma unroll 1
        for (; special; special &= special - 1) {
            uint16_t *entry = reinterpret_cast<uint16_t *>(row) + md_lowest_bit(special);
            if (!MD_SELDOM(build.sees_images) || is_special_image(build, s, md_unsplit(position[own_slot]),
                                                                  md_unsplit(position[*entry / MD_SLOT_BYTES])))
                *entry %= MD_CLASSES * MD_SLOT_BYTES;
        }
    }
}

template <bool WANTS>
static __device__ __forceinline__ void write_rows(const Build &build, const MdView &s, const Group &group,
                                                  const Shared &shared, unsigned place) {
    int lane = threadIdx.x % MD_WARP, atom = lane % GROUP;
    bool *wanted = shared.wanted;
    Levels levels(group.count);
    level(group, levels, build.depth);
    int rows = __shfl_sync(MD_ALL_LANES, levels.rows[0] | levels.rows[1] << 16, atom % 8 * 4) >> atom / 8 * 16 & 0xffff;
    if (rows > build.tiles.rows) {
        report(build, s, &build.needs->rows, rows);
        rows = 0;
    }
    if (lane < group.atoms)
        build.tiles.length[place + lane] = rows;
    uint4 *from = reinterpret_cast<uint4 *>(group.buffer) + lane;
    if (MD_SELDOM(build.specials != nullptr)) {
        drop_specials(build, s, shared.position, shared.tag, shared.chunk, group.first + atom, group.slot + atom, from,
                      rows - lane / GROUP);
        __syncwarp();
    }
    uint4 *to = build.tiles.row(lane / GROUP, place + atom);
#pragma unroll 1
    for (int row = lane / GROUP; row < rows; row += 2, from += MD_WARP, to += 2 * MD_SHEET) {
        uint4 entries = *to = *from;
        for (int k = 0; k < MD_CLASSES && WANTS; k++)
            wanted[md_row_slot(entries, k)] = true;
    }
    if (WANTS && lane < group.atoms)
        wanted[group.slot + lane] = true;
    __syncwarp();
}

template <bool VARIED, bool WANTS>
static __global__ void __launch_bounds__(MOST_WARPS<WANTS> *MD_WARP)
    build_tiles(MD_CONSTANT Build build, MD_CONSTANT MdView s) {
    extern __shared__ uint4 memory[];
    __shared__ MdTileHead head;
    __shared__ MdTileFrame frame;
    const MdTiles &tiles = build.tiles;
    int warp = threadIdx.x / MD_WARP, warps = blockDim.x / MD_WARP, lane = threadIdx.x % MD_WARP;
    Shared shared(memory, tiles, build.depth, warps);
    MdBrick brick;
    if (!lay_out_tile(build, s, shared, head, frame, brick))
        return;
    Shell shell(s.grid, brick);
    int end = shared.cell_slot[shell.cells()];
    md_stage<VARIED, 0>(build.x, {md_types(&s)}, frame, shared.chunk, head.chunks,
                        [&](int slot, const double position[3], int type, const double *, int chunk) {
                            float x = position[0], y = position[1], z = position[2];
                            shared.position[slot] = md_split(x, y, z, fma(x, x, fma(y, y, z * z)));
                            shared.tag[slot] = type << 16 | chunk;
                            if (WANTS)
                                shared.wanted[slot] = false;
                        });
    if (threadIdx.x < MD_CLASSES) {
        shared.put_dummy(threadIdx.x);
        if (threadIdx.x >= end % MD_CLASSES && end % MD_CLASSES)
            shared.put_dummy(end / MD_CLASSES * MD_CLASSES + threadIdx.x);
    }
    if (VARIED)
        shared.set_units();
    __syncthreads();

    // Lane k knows segment k.
    int before = lane < MD_SEGMENTS ? md_min(head.segment[lane].before, head.atoms) : head.atoms;
    int atoms = __shfl_down_sync(MD_ALL_LANES, before, 1) - before, groups = (atoms + GROUP - 1) / GROUP;
    int groups_through = md_inclusive_sum(groups, MD_WARP),
        all_groups = __shfl_sync(MD_ALL_LANES, groups_through, MD_WARP - 1);
    for (int g = warp; g < all_groups; g += warps) {
        int at = __popc(__ballot_sync(MD_ALL_LANES, groups_through <= g));
        int skipped = (g - __shfl_sync(MD_ALL_LANES, groups_through - groups, at)) * GROUP;
        MdSegment segment = head.segment[at];
        Group group = {segment.first + skipped, segment.slot + skipped, segment.before + skipped,
                       md_min(__shfl_sync(MD_ALL_LANES, atoms, at) - skipped, GROUP),
                       shared.buffers + warp * Shared::buffer_entries(build.depth)};
        group.start();
        Candidates candidates(s.grid, shell, shared.cell_slot, shell.segment_row(s.grid, at), group.slot,
                              group.slot + group.atoms - 1);
        collect<VARIED>(build, s, shared, candidates, group);
        write_rows<WANTS>(build, s, group, shared, static_cast<unsigned>(head.sheet) * MD_SHEET + group.before);
    }
    if (WANTS) {
        md_sync_block();
        list_wanted(tiles, shared.chunk, shared.wanted, &head);
    }
}

// As many warps on each multiprocessor as shared memory allows, in two or more blocks if that is nearly as many.
static int choose_warps(const MdGpu *gpu) {
    constexpr int STATIC_BYTES = 1536;
    int most = gpu->layout.scans ? SCAN_WARPS : gpu->tiles.wanted ? MOST_WARPS<true> : MOST_WARPS<false>;
    int waves = md_blocks(md_tile_count(gpu->tiles), md_gpu_multiprocessors(gpu)), best = 1;
    double best_score = 0;
    for (int warps = 1; warps <= most; warps++) {
        int bytes = md_build_shared(gpu->tiles, gpu->layout, warps) + STATIC_BYTES;
        int blocks = md_min(md_min(gpu->shared_per_multiprocessor / bytes, waves), most / warps);
        double score = bytes > gpu->shared_per_block ? 0 : blocks * warps * (blocks > 1 || waves == 1 ? 1 : 0.8);
        if (score >= best_score) {
            best = warps;
            best_score = score;
        }
    }
    return best;
}

MdStatus md_build_tiles(MdGpu *gpu, const MdListRule &rule, const MdBox &box, double extent, MdListNeeds *needs,
                        bool halts) {
    bool varied = rule.radius2 || rule.exclusions;
    Build build = {rule, gpu->tiles, gpu->layout.depth, gpu->layout.persistent ? gpu->layout.atoms : MD_MAX_SLOTS,
                   ldexp(1, -ilogb(rule.radius))};
    double length = extent * build.scale, radius = rule.radius * build.scale;
    build.close = static_cast<float>(MD_SPLIT_ERROR * length * radius);
    build.margin =
        gpu->layout.scans
            ? build.close
            : static_cast<float>(MD_FILTER_ERROR * length * length + varied * MD_KINDS_ERROR * radius * radius);
    build.limit = static_cast<float>(radius * radius) + build.margin;
    const double farthest[3] = {1.001 * rule.radius, 1.001 * rule.radius, 1.001 * rule.radius};
    build.specials = rule.special_columns ? md_ints(&gpu->base.view, rule.specials, 0) : nullptr;
    build.sees_images = !md_is_special_image(&box, farthest);
    build.halts = halts;
    build.needs = needs;
    build.x = md_columns(gpu->base.view, gpu->base.view.field[MD_X]);
    if (gpu->layout.skips_empty)
        MD_TRY(md_occupied_find(gpu, gpu->tiles.count, !gpu->layout.persistent, gpu->tiles.blocks, &build.occupied));
    int warps = choose_warps(gpu);
    MdLaunch launch = {"building neighbour lists", md_tile_count(gpu->tiles), warps * MD_WARP,
                       md_build_shared(gpu->tiles, gpu->layout, warps)};
    auto plain = varied ? build_tiles<true, false> : build_tiles<false, false>;
    auto wanting = varied ? build_tiles<true, true> : build_tiles<false, true>;
    return md_gpu_launch(gpu, launch,
                         gpu->layout.scans   ? scan_tiles
                         : gpu->tiles.wanted ? wanting
                                             : plain,
                         build, gpu->base.view);
}

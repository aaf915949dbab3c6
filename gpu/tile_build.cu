// Builds tiled lists. A block finds which atoms its tile stages, and stages them. Each warp then takes 16 consecutive
// atoms at a time, and tests them against the *octets* of 8 slots that lie within reach.
//
// A test of 16 by 8 is the matrix product |y|^2 - 2 x.y, in the layout of the tensor cores: lane 4g + t gets atoms g
// and g + 8 against classes 2t and 2t + 1. Those four *streams* collect the signs of 32 octets in four masks, whose
// bits then become entries that are sorted by class without any further work.
#include "stage.cuh"
#include "tile_build.cuh"

constexpr int GROUP = 16, STREAMS = 4, MOST_WARPS = 12;
constexpr int SPILL = 32;                      // entries of an atom that may stand in for those of another class
constexpr int BUFFER_ROW = GROUP * MD_CLASSES; // entries: one row of each atom of a group
constexpr int OCTET_BYTES = MD_CLASSES * MD_SLOT_BYTES;
constexpr float FAR = 1e30f;

struct Build {
    MdListRule rule;
    MdTiles tiles;
    int shell_cells, depth;
    double scale;
    float margin; // of the filter, in squared distance
    bool exact, halts;
    MdListNeeds *needs;
    MdColumns x;
};

// Dynamic shared memory.
struct Shared {
    float4 *position; // w is the squared length
    MdChunk *chunk;
    uint16_t *buffers; // for each warp: `depth` buffer rows, then SPILL entries for each atom
    unsigned *tag;     // when refining: type << 16 | chunk
    int *cell_slot;    // the first slot of each cell of the shell, then the end of the last
    char *end;

    __host__ __device__ Shared(void *memory, const MdTiles &tiles, int shell_cells, int depth, bool refines,
                               int warps) {
        position = static_cast<float4 *>(memory);
        chunk = reinterpret_cast<MdChunk *>(position + tiles.slots);
        buffers = reinterpret_cast<uint16_t *>(chunk + tiles.chunks);
        tag = reinterpret_cast<unsigned *>(buffers + warps * buffer_entries(depth));
        cell_slot = reinterpret_cast<int *>(tag + (refines ? tiles.slots : 0));
        end = reinterpret_cast<char *>(cell_slot + shell_cells + 1);
    }

    static __host__ __device__ int buffer_entries(int depth) {
        return depth * BUFFER_ROW + GROUP * SPILL;
    }
};

// The tile's cells with their shell.
struct Shell {
    int lo[3], size[3], own[3];

    __device__ Shell(const MdGrid &grid, const MdTiles &tiles) {
        for (int d = 0, rest = blockIdx.x; d < 3; rest /= tiles.count[d++]) {
            int at = rest % tiles.count[d], fewest = grid.cells[d] / tiles.count[d],
                larger = grid.cells[d] % tiles.count[d];
            own[d] = fewest + (at < larger);
            lo[d] = at * fewest + md_min(at, larger) - grid.reach[d];
            size[d] = own[d] + 2 * grid.reach[d];
        }
    }

    // The first cell of the row in which a segment lies.
    __device__ int segment_row(const MdGrid &grid, int segment) const {
        return ((grid.reach[2] + segment / own[1]) * size[1] + grid.reach[1] + segment % own[1]) * size[0];
    }
};

static __device__ __forceinline__ void report(const Build &build, const MdView &s, int *need, int wanted) {
    atomicMax(need, wanted);
    if (build.halts)
        md_halt(s.signal, s.alarm, s.ticket, MD_HALT_FULL);
}

// Over each `width` lanes.
static __device__ __forceinline__ int inclusive_sum(int value, int width) {
    for (int distance = 1; distance < width; distance *= 2) {
        int lower = __shfl_up_sync(MD_ALL_LANES, value, distance, width);
        value += (threadIdx.x & (width - 1)) >= distance ? lower : 0;
    }
    return value;
}

static __device__ __forceinline__ void assign_slots(const MdGrid &grid, const Shell &shell, int *cell_slot) {
    int cells = shell.size[0] * shell.size[1] * shell.size[2];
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
        int slot = MD_CLASSES + inclusive_sum(atoms, MD_WARP) - atoms;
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

// For the first warp.
static __device__ __forceinline__ void describe_segments(const MdGrid &grid, const Shell &shell, const int *cell_slot,
                                                         MdTileHead *head) {
    int segment = threadIdx.x, count = 0, first = 0, slot = 0;
    bool exists = segment < shell.own[1] * shell.own[2];
    if (exists) {
        const int *own_cells = cell_slot + shell.segment_row(grid, segment) + grid.reach[0];
        int cell[3] = {shell.lo[0] + grid.reach[0], shell.lo[1] + grid.reach[1] + segment % shell.own[1],
                       shell.lo[2] + grid.reach[2] + segment / shell.own[1]};
        first = grid.start[md_grid_index(&grid, cell, false)];
        slot = own_cells[0];
        count = own_cells[shell.own[0]] - slot;
    }
    int through = inclusive_sum(count, MD_WARP);
    if (segment < MD_SEGMENTS)
        head->segment[segment] = {first, static_cast<uint16_t>(exists ? through - count : 0xffff),
                                  static_cast<uint16_t>(slot)};
    if (segment == MD_WARP - 1) {
        head->atoms = through;
        head->chunks = head->boundary = 0;
        for (int d = 0; d < 3; d++)
            head->centre[d] = grid.lo[d] + (shell.lo[d] + 0.5 * shell.size[d]) / grid.scale[d];
    }
}

static __device__ __forceinline__ void cut_chunks(const MdView &s, const Shell &shell, const Shared &shared,
                                                  MdTileHead *head) {
    for (int row = threadIdx.x; row < shell.size[1] * shell.size[2]; row += blockDim.x) {
        int slot = shared.cell_slot[row * shell.size[0]], end = shell.lo[0] + shell.size[0];
        for (int x = shell.lo[0]; x < end;) {
            MdSpan span =
                md_grid_span(&s.grid, &x, end, shell.lo[1] + row % shell.size[1], shell.lo[2] + row / shell.size[1]);
            MdChunk *chunk = shared.chunk + atomicAdd(&head->chunks, (span.count + MD_WARP - 1) / MD_WARP);
            for (int done = 0; done < span.count; done += MD_WARP)
                *chunk++ = {span.first + done, slot + done, md_min(span.count - done, MD_WARP),
                            make_char4(span.shift[0], span.shift[1], span.shift[2], 0)};
            if (span.count && span.first >= s.count)
                atomicOr(&head->boundary, 1);
            slot += span.count;
        }
    }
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
        through = inclusive_sum(md_max(end - begin, 0), MD_WARP);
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

// The squared distances of a lane's two atoms to its two classes of an octet, less the squared radius.
struct Filter {
    float4 own[2];
    float bias[2];
    unsigned high[2], low[2]; // component t of (-2x, 1), split into two TF32 numbers

    static __device__ __forceinline__ float leading(float value) {
        return __uint_as_float(__float_as_uint(value) & 0xffffe000);
    }

    __device__ Filter(const float4 *position, int first_slot, int atoms, float limit) {
        int g = threadIdx.x % MD_WARP / 4, t = threadIdx.x % 4;
        for (int h = 0; h < 2; h++) {
            bool exists = g + 8 * h < atoms;
            own[h] = position[first_slot + (exists ? g + 8 * h : 0)];
            bias[h] = exists ? own[h].w - limit : FAR;
            float component = t == 3 ? 1 : -2 * (t == 0 ? own[h].x : t == 1 ? own[h].y : own[h].z);
            high[h] = __float_as_uint(leading(component));
            low[h] = __float_as_uint(component - leading(component));
        }
    }

    template <bool TENSOR>
    __device__ __forceinline__ void test(const char *octet, float d[STREAMS]) const {
#if __CUDA_ARCH__ >= 800
        if (TENSOR) {
            float y = reinterpret_cast<const float *>(octet)[threadIdx.x % MD_WARP];
            unsigned y_high = __float_as_uint(leading(y)), y_low = __float_as_uint(y - leading(y));
            asm("mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%7,%7,%8,%8};"
                : "=f"(d[0]), "=f"(d[1]), "=f"(d[2]), "=f"(d[3])
                : "r"(low[0]), "r"(low[1]), "r"(y_high), "f"(bias[0]), "f"(bias[1]));
            asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%4,%5}, {%6,%7}, "
                "{%0,%1,%2,%3};"
                : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                : "r"(high[0]), "r"(high[1]), "r"(y_high), "r"(y_low));
        } else
#endif
            for (int c = 0; c < 2; c++) {
                float4 y = reinterpret_cast<const float4 *>(octet)[threadIdx.x % 4 * 2 + c];
                for (int h = 0; h < 2; h++)
                    d[2 * h + c] =
                        fma(-2 * own[h].x, y.x, fma(-2 * own[h].y, y.y, fma(-2 * own[h].z, y.z, y.w))) + bias[h];
            }
    }
};

static __device__ __noinline__ bool examine(const Build &build, const MdView &s, const MdChunk *chunk, int i, int slot,
                                            double radius2, bool borderline) {
    int j = chunk->first + slot - chunk->slot;
    if (md_list_excludes(&build.rule, &s, i, j))
        return false;
    if (!borderline)
        return true;
    double d[3];
    md_box_vector(s.box, chunk->shift.x, chunk->shift.y, chunk->shift.z, d);
    for (int c = 0; c < 3; c++)
        d[c] = md_reals(&s, MD_X, c)[i] - d[c] - md_reals(&s, MD_X, c)[j];
    return md_dot(d, d) <= radius2;
}

static __device__ __forceinline__ bool refine(const Build &build, const MdView &s, const Shared &shared, float4 own,
                                              int own_type, int i, int slot) {
    float4 other = shared.position[slot];
    unsigned tag = shared.tag[slot];
    double radius2 = md_list_radius2(&build.rule, own_type, tag >> 16);
    float dx = own.x - other.x, dy = own.y - other.y, dz = own.z - other.z;
    float beyond = fma(dx, dx, fma(dy, dy, dz * dz)) - static_cast<float>(radius2 * (build.scale * build.scale));
    if (beyond > build.margin || radius2 < 0)
        return false;
    bool borderline = build.exact && beyond > -build.margin;
    return !(borderline || build.rule.exclusions) ||
           examine(build, s, shared.chunk + (tag & 0xffff), i, slot, radius2, borderline);
}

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

template <bool REFINES, bool TENSOR>
static __device__ __forceinline__ void collect(const Build &build, const MdView &s, const Shared &shared,
                                               const Candidates &candidates, Group &group) {
    float radius = build.rule.radius * build.scale;
    Filter filter(shared.position, group.slot, group.atoms, radius * radius + build.margin);
    int own_type[2], wanted[STREAMS] = {};
    for (int h = 0; h < 2 && REFINES; h++)
        own_type[h] = shared.tag[group.slot + md_min(Group::atom_of(2 * h), group.atoms - 1)] >> 16;
    for (int base = 0; base < candidates.total; base += MD_WARP) {
        int octet = candidates.locate(base + threadIdx.x % MD_WARP);
        unsigned mask[STREAMS] = {};
        for (int top = (md_min(candidates.total - base, MD_WARP) + 3) & ~3; top; top -= 4)
#pragma unroll
            for (int back = 1; back <= 4; back++) {
                float d[STREAMS];
                filter.test<TENSOR>(
                    reinterpret_cast<const char *>(shared.position) + __shfl_sync(MD_ALL_LANES, octet, top - back), d);
                for (int k = 0; k < STREAMS; k++)
                    mask[k] = __funnelshift_l(__float_as_uint(d[k]), mask[k], 1);
            }
        uint16_t *next[STREAMS];
        for (int k = 0; k < STREAMS; k++) {
            int self = group.slot + Group::atom_of(k);
            unsigned self_bit = self / MD_CLASSES + candidates.own - base;
            if (self % MD_CLASSES == Group::class_of(k) && self_bit < MD_WARP)
                mask[k] &= ~(1u << self_bit);
            wanted[k] += __popc(mask[k]);
            mask[k] = wanted[k] > build.depth ? 0 : mask[k];
            next[k] = group.column[k] + group.count[k] * BUFFER_ROW;
            group.count[k] += REFINES ? 0 : __popc(mask[k]);
        }
        while (__any_sync(MD_ALL_LANES, mask[0] | mask[1] | mask[2] | mask[3]))
#pragma unroll
            for (int k = 0; k < STREAMS; k++) {
                int bit = 31 - __clz(mask[k]);
                int entry = __shfl_sync(MD_ALL_LANES, octet, bit) + Group::class_of(k) * MD_SLOT_BYTES;
                if (mask[k] && (!REFINES || refine(build, s, shared, filter.own[k / 2], own_type[k / 2],
                                                   group.first + Group::atom_of(k), entry / MD_SLOT_BYTES))) {
                    *next[k] = entry;
                    next[k] += REFINES ? BUFFER_ROW : 0;
                    group.count[k] += REFINES;
                }
                next[k] += REFINES ? 0 : BUFFER_ROW;
                mask[k] &= ~(1u << (bit & 31));
            }
    }
    int deepest = md_max(md_max(wanted[0], wanted[1]), md_max(wanted[2], wanted[3]));
    if (deepest > build.depth)
        report(build, s, &build.needs->depth, deepest);
}

// Evens out the classes of one of the lane's two atoms: entries past its last row move into the gaps of shorter
// classes, and dummies fill the rest. Returns its rows.
static __device__ __forceinline__ int level(const Group &group, int depth, int half) {
    const int *count = group.count + 2 * half;
    int rows = (__shfl_sync(MD_ALL_LANES, inclusive_sum(count[0] + count[1], 4), 3, 4) + MD_CLASSES - 1) / MD_CLASSES;
    int before, total; // surplus in the low half, gaps in the high one
    for (;;) {
        int own = 0;
        for (int c = 0; c < 2; c++)
            own += count[c] > rows ? count[c] - rows : (rows - count[c]) << 16;
        before = inclusive_sum(own, 4) - own;
        total = __shfl_sync(MD_ALL_LANES, before + own, 3, 4) & 0xffff;
        if (!__any_sync(MD_ALL_LANES, total > SPILL))
            break;
        rows += total > SPILL;
    }
    uint16_t *spill = group.buffer + depth * BUFFER_ROW + Group::atom_of(2 * half);
    int surplus = before & 0xffff, gap = before >> 16;
    for (int c = 0; c < 2; c++)
#pragma unroll 1
        for (int row = rows; row < count[c]; row++)
            spill[GROUP * surplus++] = group.column[2 * half + c][row * BUFFER_ROW];
    __syncwarp();
    for (int c = 0; c < 2; c++)
#pragma unroll 1
        for (int row = count[c]; row < rows; row++, gap++)
            group.column[2 * half + c][row * BUFFER_ROW] =
                gap < total ? spill[GROUP * gap] : Group::class_of(c) * MD_SLOT_BYTES;
    return rows;
}

static __device__ __forceinline__ void write_rows(const Build &build, const MdView &s, const Group &group) {
    int lane = threadIdx.x % MD_WARP, atom = lane % GROUP;
    int both = level(group, build.depth, 0) | level(group, build.depth, 1) << 16;
    int rows = __shfl_sync(MD_ALL_LANES, both, atom % 8 * 4) >> atom / 8 * 16 & 0xffff;
    __syncwarp();
    if (rows > build.tiles.rows) {
        report(build, s, &build.needs->rows, rows);
        rows = 0;
    }
    if (lane < group.atoms)
        build.tiles.length[group.first + lane] = rows;
    for (int row = lane / GROUP; row < rows; row += MD_WARP / GROUP)
        *build.tiles.row(row, group.first + atom) = reinterpret_cast<uint4 *>(group.buffer)[row * GROUP + atom];
    __syncwarp();
}

template <bool REFINES, bool TENSOR>
static __global__ void __launch_bounds__(MOST_WARPS *MD_WARP, 2)
    build_tiles(MD_CONSTANT Build build, MD_CONSTANT MdView s) {
    extern __shared__ uint4 memory[];
    __shared__ MdTileHead head;
    __shared__ MdFrame frame;
    const MdTiles &tiles = build.tiles;
    int warp = threadIdx.x / MD_WARP, warps = blockDim.x / MD_WARP, lane = threadIdx.x % MD_WARP;
    Shared shared(memory, tiles, build.shell_cells, build.depth, REFINES, warps);
    Shell shell(s.grid, tiles);
    md_await_previous();
    if (s.signal->fault != MD_RUNNING)
        return;

    assign_slots(s.grid, shell, shared.cell_slot);
    if (warp == 0)
        describe_segments(s.grid, shell, shared.cell_slot, &head);
    __syncthreads();
    int end = shared.cell_slot[shell.size[0] * shell.size[1] * shell.size[2]];
    if (head.atoms && end > tiles.slots) {
        if (threadIdx.x == 0)
            report(build, s, &build.needs->slots, end);
        return;
    }
    if (head.atoms)
        cut_chunks(s, shell, shared, &head);
    if (threadIdx.x == blockDim.x - 1)
        md_frame_set(&frame, s.box, head.centre, build.scale);
    __syncthreads();
    if (threadIdx.x < sizeof head / sizeof(uint4))
        reinterpret_cast<uint4 *>(tiles.head + blockIdx.x)[threadIdx.x] = reinterpret_cast<uint4 *>(&head)[threadIdx.x];
    if (!head.atoms)
        return;
    for (int k = threadIdx.x; k < head.chunks; k += blockDim.x)
        tiles.chunk[static_cast<int64_t>(blockIdx.x) * tiles.chunks + k] = shared.chunk[k];

    md_stage<REFINES>(build.x, md_types(&s), frame, shared.chunk, head.chunks,
                      [&](int slot, const double position[3], int type, int chunk) {
                          float x = position[0], y = position[1], z = position[2];
                          shared.position[slot] = make_float4(x, y, z, fma(x, x, fma(y, y, z * z)));
                          if (REFINES)
                              shared.tag[slot] = type << 16 | chunk;
                      });
    if (threadIdx.x < MD_CLASSES) {
        shared.position[threadIdx.x] = make_float4(0, 0, 0, FAR);
        if (threadIdx.x >= end % MD_CLASSES && end % MD_CLASSES)
            shared.position[end / MD_CLASSES * MD_CLASSES + threadIdx.x] = make_float4(0, 0, 0, FAR);
    }
    __syncthreads();

    // Lane k knows segment k.
    int before = lane < MD_SEGMENTS ? md_min(head.segment[lane].before, head.atoms) : head.atoms;
    int atoms = __shfl_down_sync(MD_ALL_LANES, before, 1) - before, groups = (atoms + GROUP - 1) / GROUP;
    int groups_through = inclusive_sum(groups, MD_WARP),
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
        collect<REFINES, TENSOR>(build, s, shared, candidates, group);
        write_rows(build, s, group);
    }
}

int md_build_shared(const MdTiles &tiles, const MdListLayout &layout, bool refines, int warps) {
    static uint4 origin;
    Shared shared(&origin, tiles, layout.shell_cells, layout.depth, refines, warps);
    return static_cast<int>(shared.end - reinterpret_cast<char *>(&origin));
}

// As many warps on each multiprocessor as shared memory allows, in two or more blocks if that is nearly as many.
static int choose_warps(const MdGpu *gpu, bool refines) {
    constexpr int STATIC_BYTES = 1536, MOST_RESIDENT = 2 * MOST_WARPS;
    int waves = md_blocks(md_tile_count(gpu->tiles), gpu->base.info.multiprocessors), best = 1;
    double best_score = 0;
    for (int warps = 1; warps <= MOST_WARPS; warps++) {
        int bytes = md_build_shared(gpu->tiles, gpu->layout, refines, warps) + STATIC_BYTES;
        int blocks = md_min(md_min(gpu->shared_per_multiprocessor / bytes, waves), MOST_RESIDENT / warps);
        double score = bytes > gpu->shared_per_block ? 0 : blocks * warps * (blocks > 1 || waves == 1 ? 1 : 0.8);
        if (score >= best_score) {
            best = warps;
            best_score = score;
        }
    }
    return best;
}

MdStatus md_build_tiles(MdGpu *gpu, const MdListRule &rule, double extent, MdListNeeds *needs, bool halts) {
    constexpr double FILTER_ERROR = 0x1p-17; // of the largest squared length, with both factors cut to two TF32 numbers
    bool refines = md_build_refines(gpu, rule);
    Build build = {rule, gpu->tiles, gpu->layout.shell_cells, gpu->layout.depth, ldexp(1, -ilogb(rule.radius))};
    build.margin = static_cast<float>(FILTER_ERROR * extent * build.scale * extent * build.scale);
    build.exact = gpu->base.precision == MD_DOUBLE;
    build.halts = halts;
    build.needs = needs;
    build.x = md_columns(gpu->base.view, gpu->base.view.field[MD_X]);
    int warps = md_tune("MD_BW", choose_warps(gpu, refines));
    MdLaunch launch = {"building neighbour lists", md_tile_count(gpu->tiles), warps * MD_WARP,
                       md_build_shared(gpu->tiles, gpu->layout, refines, warps)};
    if (!md_tune("MD_TENSOR", 1))
        return md_gpu_launch(gpu, launch, refines ? build_tiles<true, false> : build_tiles<false, false>, build,
                             gpu->base.view);
    return md_gpu_launch(gpu, launch, refines ? build_tiles<true, true> : build_tiles<false, true>, build,
                         gpu->base.view);
}

// The list build for atoms with few neighbours. Part of tile_build.cu.
//
// Each lane takes one atom through the rows of cells around it, and tests only the atoms of the cells that it reaches.
// Its entries stay in the order of their slots: with so few, sorting them by class costs more than their collisions.
#pragma once

#include "slots.cuh"
#include "tile_layout.cuh"

constexpr int SCAN_WARPS = 32; // of a multiprocessor

// The list of one atom. Entries shift into a row, which is stored when it is full.
struct RowWriter {
    uint4 *next;
    int room; // in entries
    int count = 0;
    uint4 row = make_uint4(0, 0, 0, 0);

    __device__ __forceinline__ void add(unsigned entry) {
        row = make_uint4(__funnelshift_r(row.x, row.y, 16), __funnelshift_r(row.y, row.z, 16),
                         __funnelshift_r(row.z, row.w, 16), __funnelshift_r(row.w, entry, 16));
        if (++count % MD_CLASSES == 0) {
            *next = row;
            next += count < room ? MD_SHEET : 0;
        }
    }

    // Fills the last row with dummies, and returns the number of rows.
    __device__ __forceinline__ int finish() {
        while (count % MD_CLASSES)
            add(0);
        return count / MD_CLASSES;
    }
};

// The special neighbours that an atom leaves out, by their IDs. Along a chain those are close to its own.
struct UnlistedIds {
    unsigned origin;     // 16 below its own
    unsigned close = 0;  // has bit id - origin of those that this tells for certain
    unsigned others = 0; // has that bit modulo 32 of the rest

    // `is_certain` if the low half of an ID names one staged atom.
    __device__ __forceinline__ UnlistedIds(const Build &build, const MdView &s, int i, unsigned id, bool is_certain)
        : origin(id - 16) {
#pragma unroll 2
        for (int c = 0; c < build.rule.special_columns; c++) {
            int entry = __ldg(build.specials + c * s.stride + i);
            unsigned bit = md_special_gap(entry) + 16,
                     is_unlisted = build.rule.unlisted >> md_special_distance(entry) & 1;
            if (is_certain && bit < 32)
                close |= is_unlisted << bit;
            else
                others |= is_unlisted << bit % 32;
        }
    }

    __device__ __forceinline__ bool has(unsigned id) const {
        return close & only_bit(id - origin);
    }

    __device__ __forceinline__ bool may_have(unsigned id) const {
        return others >> (id - origin) % 32 & 1;
    }
};

// Tests up to 32 slots from this shared address on, and may read three more. Returns a bit for each that passes, with
// bit 0 for the last.
static __device__ __forceinline__ unsigned test_slots(const Build &build, float4 own, unsigned address, int count,
                                                      bool *in_doubt) {
    constexpr int BATCH = 4;
    unsigned passed = 0;
    int nearest = 0; // as integers, the least of some floats is the negative one nearest to zero
#pragma unroll 1
    do {
#pragma unroll
        for (int k = 0; k < BATCH; k++, address += MD_SLOT_BYTES) {
            float4 at = md_shared_float4(address);
            float dx = own.x - at.x, dy = own.y - at.y, dz = own.z - at.z;
            float beyond = fma(dx, dx, fma(dy, dy, fma(dz, dz, -build.limit)));
            passed = __funnelshift_l(__float_as_uint(beyond), passed, 1);
            nearest = min(nearest, __float_as_int(beyond));
        }
        count -= BATCH;
    } while (count > 0);
    *in_doubt = nearest <= __float_as_int(-2 * build.margin);
    return passed >> -count;
}

// Of the slots that have passed that test for atom i, those that its list's rule allows.
static __device__ __forceinline__ unsigned look_again(const Build &build, const MdView &s, const Shared &shared, int i,
                                                      int own_slot, int last, unsigned passed, UnlistedIds unlisted) {
    const float4 *staged = reinterpret_cast<const float4 *>(shared.position);
#pragma unroll 1
    for (unsigned left = passed; left; left &= left - 1) {
        int bit = md_lowest_bit(left), slot = last - bit;
        float4 own = staged[own_slot], other = staged[slot];
        bool is_listed = lists(build, s, shared, i, own_slot, slot, own, other);
        if (is_listed && unlisted.may_have(__float_as_uint(other.w))) {
            MdChunk chunk = shared.chunk[shared.tag[slot] & 0xffff];
            is_listed = !md_is_special(&build.rule, &s, i, chunk.first + slot - chunk.slot(), build.rule.unlisted) ||
                        (build.sees_images && !is_special_image(build, s, own, other));
        }
        passed ^= !is_listed << bit;
    }
    return passed;
}

// For a whole warp, whose lanes take the tile's atoms at these places. A lane past the last atom only keeps step.
static __device__ __forceinline__ void scan_sheet(const Build &build, const MdView &s, const Shared &shared,
                                                  const MdTileHead &head, const Shell &shell, int place,
                                                  bool has_wide_ids) {
    const float4 *staged = reinterpret_cast<const float4 *>(shared.position);
    const int *reach = s.grid.reach;
    bool exists = place < head.atoms;
    place = md_min(place, head.atoms - 1);
    int number = head.segment_number(place);
    MdSegment segment = head.segment[number];
    int i = segment.atom(place), own_slot = segment.slot + place - segment.before;
    float4 own = staged[own_slot];
    UnlistedIds unlisted(build, s, i, __float_as_uint(own.w), !has_wide_ids && !build.sees_images);
    bool always_doubts = build.rule.radius2 || build.rule.exclusions || unlisted.others;
    const int *cell = shared.cell_slot + shell.segment_row(s.grid, number); // the first that it reaches in a row
    for (int cells = shell.own[0]; cells > 1; cells -= cells / 2)
        cell += cell[reach[0] + cells / 2] <= own_slot ? cells / 2 : 0;
    cell -= (reach[2] * shell.size[1] + reach[1]) * shell.size[0];
    int width = exists ? 2 * reach[0] + 1 : 0;
    unsigned base = md_shared_address(staged);
    asm("" : "+r"(base), "+r"(width), "+r"(unlisted.origin)); // or the loops would work them out again and again

    place += static_cast<unsigned>(head.sheet) * MD_SHEET;
    RowWriter list = {build.tiles.row(0, place), build.tiles.rows * MD_CLASSES};
#pragma unroll 1
    for (int z = 2 * reach[2]; z >= 0; z--, cell += (shell.own[1] - 1) * shell.size[0])
#pragma unroll 1
        for (int y = 2 * reach[1]; y >= 0; y--, cell += shell.size[0]) {
#pragma unroll 1
            for (int first = cell[0], end = cell[width]; first < end; first += 32) {
                int count = md_min(end - first, 32), last = first + count - 1;
                bool in_doubt;
                unsigned passed =
                    test_slots(build, own, base + first * MD_SLOT_BYTES, count, &in_doubt) & ~only_bit(last - own_slot);
                if (MD_SELDOM(in_doubt || always_doubts))
                    passed = look_again(build, s, shared, i, own_slot, last, passed, unlisted);
#pragma unroll 1
                while (passed) {
                    int bit = highest_bit(passed), entry = (last - bit) * MD_SLOT_BYTES;
                    float id;
                    md_shared_load(base + entry + offsetof(float4, w), id);
                    passed ^= only_bit(bit);
                    if (!unlisted.has(__float_as_uint(id)))
                        list.add(entry);
                }
            }
            __syncwarp();
        }
    int rows = list.finish();
    if (rows > build.tiles.rows) {
        report(build, s, &build.needs->rows, rows);
        rows = 0;
    }
    if (exists)
        build.tiles.length[static_cast<unsigned>(place)] = rows;
    __syncwarp();
}

// A slot has three floats, and the low half of its atom's ID.
static __global__ void __launch_bounds__(SCAN_WARPS *MD_WARP)
    scan_tiles(MD_CONSTANT Build build, MD_CONSTANT MdView s) {
    extern __shared__ uint4 memory[];
    __shared__ MdTileHead head;
    __shared__ MdTileFrame frame;
    Shared shared(memory, build.tiles, 0, 0);
    MdBrick brick;
    if (!lay_out_tile(build, s, shared, head, frame, brick))
        return;
    bool has_wide_ids = false;
    md_stage<true, 1>(build.x, {md_types(&s), {reinterpret_cast<const double *>(md_ids(&s))}}, frame, shared.chunk,
                      head.chunks, [&](int slot, const double x[3], int type, const double *inputs, int chunk) {
                          int64_t id = __double_as_longlong(inputs[0]);
                          reinterpret_cast<float4 *>(shared.position)[slot] =
                              make_float4(x[0], x[1], x[2], __uint_as_float(static_cast<unsigned>(id)));
                          shared.tag[slot] = type << 16 | chunk;
                          has_wide_ids |= id > INT32_MAX;
                      });
    has_wide_ids = md_any_in_block(has_wide_ids);
    Shell shell(s.grid, brick);
    for (int first = threadIdx.x / MD_WARP * MD_WARP; first < head.atoms; first += blockDim.x)
        scan_sheet(build, s, shared, head, shell, first + md_lane(), has_wide_ids);
}

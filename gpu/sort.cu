// A counting sort by cell: count, scan, gather each cell's IDs, and move each atom to its rank among them.
// Atomics give atoms an arbitrary place in their cell at first; the last stage makes the order independent of that.
#include "reduce.cuh"

#include <cub/block/block_scan.cuh>
#include <cub/device/device_scan.cuh>

constexpr int THREADS = 256;
constexpr int SCAN_ITEMS = 8, FEW_CELLS = 4 * THREADS * SCAN_ITEMS; // one block scans so few sooner than a launch does

struct Sort {
    int first, count; // the atoms
    int cells;        // with the one for atoms to drop, and one more for the total
    int *counts;      // zero between sorts
    int *start;
    int2 *keys; // cell, and place in it
    int64_t *ids;
    unsigned *finished;
};

struct Spares {
    void *field[MD_MAX_FIELDS];
};

static __device__ __forceinline__ bool faulted(const MdView &s) {
    return s.signal->fault != MD_RUNNING;
}

static __device__ __forceinline__ void scan_in_block(const Sort &sort) {
    using Scan = cub::BlockScan<int, THREADS>;
    __shared__ Scan::TempStorage storage;
    for (int base = 0, before = 0; base < sort.cells; base += THREADS * SCAN_ITEMS) {
        int items[SCAN_ITEMS], total, first = base + threadIdx.x * SCAN_ITEMS;
        for (int k = 0; k < SCAN_ITEMS; k++)
            items[k] = first + k < sort.cells ? __ldcg(&sort.counts[first + k]) : 0;
        Scan(storage).ExclusiveSum(items, items, total);
        for (int k = 0; k < SCAN_ITEMS; k++)
            if (first + k < sort.cells)
                sort.start[first + k] = before + items[k];
        before += total;
        __syncthreads();
    }
}

static __global__ void __launch_bounds__(THREADS)
    count_cells(MD_CONSTANT MdSortJob job, MD_CONSTANT MdView s, Sort sort) {
    md_await_previous();
    int k = blockIdx.x * THREADS + threadIdx.x;
    if (k < sort.count) {
        int cell = md_sort_key(&job, &s, k);
        sort.keys[k] = make_int2(cell, atomicAdd(&sort.counts[cell], 1));
    }
    if (sort.cells <= FEW_CELLS && md_arrives_last(sort.finished))
        scan_in_block(sort);
}

static __global__ void __launch_bounds__(THREADS) gather_ids(const int64_t *ids, Sort sort) {
    md_await_previous();
    int k = blockIdx.x * THREADS + threadIdx.x;
    if (k < sort.count) {
        int2 key = sort.keys[k];
        sort.ids[sort.start[key.x] + key.y] = ids[sort.first + k];
        sort.counts[key.x] = 0;
    }
}

static __device__ __forceinline__ int place_of(const Sort &sort, int2 key, int64_t id) {
    int begin = sort.start[key.x], end = sort.start[key.x + 1], place = begin;
#pragma unroll 4
    for (int other = begin; other < end; other++)
        place += sort.ids[other] < id || (sort.ids[other] == id && other < begin + key.y);
    return place;
}

static __global__ void __launch_bounds__(THREADS) place_ghosts(MD_CONSTANT MdView s, Sort sort, int *slots) {
    md_await_previous();
    int k = blockIdx.x * THREADS + threadIdx.x;
    if (k < sort.count)
        slots[k] = sort.first + place_of(sort, sort.keys[k], md_ids(&s)[sort.first + k]);
}

// One atom's columns of one field, read early so that the loads overlap.
template <typename T, int COLUMNS>
struct Columns {
    T value[COLUMNS];

    __device__ Columns(const MdView &s, int field, int i) {
        for (int c = 0; c < COLUMNS; c++)
            value[c] = static_cast<const T *>(s.field[field])[c * s.stride + i];
    }

    __device__ void store(const MdView &s, void *block, int i) const {
        for (int c = 0; c < COLUMNS; c++)
            static_cast<T *>(block)[c * s.stride + i] = value[c];
    }
};

static __global__ void __launch_bounds__(THREADS)
    move_atoms(MD_CONSTANT MdView s, MD_CONSTANT Spares to, Sort sort, MdFieldSet fields) {
    md_await_previous();
    int i = blockIdx.x * THREADS + threadIdx.x;
    if (i == 0)
        s.box[1] = s.box[0];
    if (i >= sort.count)
        return;
    int2 key = sort.keys[i];
    Columns<double, 3> x(s, MD_X, i), v(s, MD_V, i);
    Columns<int64_t, 1> id(s, MD_ID, i);
    Columns<int, 1> type(s, MD_TYPE, i), mask(s, MD_MASK, i);
    Columns<int, 3> image(s, MD_IMAGE, i);
    // After a blow-up all atoms may share one cell, and ranking them would take hours.
    if (key.x == sort.cells - 2 || faulted(s))
        return;
    int place = place_of(sort, key, id.value[0]);
    x.store(s, to.field[MD_X], place);
    v.store(s, to.field[MD_V], place);
    id.store(s, to.field[MD_ID], place);
    type.store(s, to.field[MD_TYPE], place);
    mask.store(s, to.field[MD_MASK], place);
    image.store(s, to.field[MD_IMAGE], place);
    if (s.field[MD_HELD])
        x.store(s, s.field[MD_HELD], place);
    for (int f = MD_CORE_FIELDS; f < MD_MAX_FIELDS && fields >> f; f++)
        for (int c = 0; fields >> f & 1 && c < s.columns[f]; c++)
            if (s.wide >> f & 1)
                static_cast<double *>(to.field[f])[c * s.stride + place] = md_reals(&s, f, c)[i];
            else
                static_cast<int *>(to.field[f])[c * s.stride + place] = md_ints(&s, f, c)[i];
}

static MdStatus scan_cells(MdGpu *gpu, const Sort &sort) {
    size_t bytes = 0;
    char *storage = nullptr;
    MD_CUDA(cub::DeviceScan::ExclusiveSum(nullptr, bytes, sort.counts, sort.start, sort.cells), "sizing the cell scan");
    MD_TRY(md_gpu_reserve(gpu, &gpu->scan, bytes, &storage));
    MD_CUDA(cub::DeviceScan::ExclusiveSum(storage, bytes, sort.counts, sort.start, sort.cells, gpu->stream),
            "scanning the cells");
    return MD_OK;
}

MdStatus md_gpu_sort(MdBackend *b, const MdSortJob *job) {
    MdGpu *gpu = md_gpu(b);
    MdView &s = b->view;
    Sort sort = {job->ghosts ? s.count : 0, job->ghosts ? s.ghosts : s.count, md_grid_size(&s.grid, job->ghosts) + 2};
    MD_TRY(md_gpu_reserve(gpu, &gpu->cell_counts, sort.cells, &sort.counts));
    MD_TRY(md_gpu_reserve(gpu, &gpu->cell_start[job->ghosts], sort.cells, &sort.start));
    MD_TRY(md_gpu_reserve(gpu, &gpu->keys, s.stride, &sort.keys));
    MD_TRY(md_gpu_reserve(gpu, &gpu->sorted_ids, s.stride, &sort.ids));
    MD_TRY(md_gpu_reserve(gpu, &gpu->finished, 1, &sort.finished));
    (job->ghosts ? s.grid.ghost_start : s.grid.start) = sort.start;

    MdLaunch launch = {"sorting the atoms into cells", md_blocks(sort.count, THREADS), THREADS};
    MD_TRY(md_gpu_launch(gpu, launch, count_cells, *job, s, sort));
    if (sort.cells > FEW_CELLS)
        MD_TRY(scan_cells(gpu, sort));
    MD_TRY(md_gpu_launch(gpu, launch, gather_ids, md_ids(&s), sort));
    if (job->ghosts)
        return md_gpu_launch(gpu, launch, place_ghosts, s, sort, job->slots);

    Spares spares;
    for (int f = 0; f < MD_MAX_FIELDS; f++)
        spares.field[f] = b->spare[f];
    MD_TRY(md_gpu_launch(gpu, launch, move_atoms, s, spares, sort, job->fields));
    for (int f = 0; f < MD_MAX_FIELDS; f++)
        if (job->fields >> f & 1)
            md_backend_swap(b, f);
    return MD_OK;
}

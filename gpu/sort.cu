// A counting sort by cell: count, scan, gather each cell's IDs, and move each atom to its rank among them.
// Atomics give atoms an arbitrary place in their cell at first; the last stage makes the order independent of that.
#include "gpu.cuh"

#include <cub/device/device_scan.cuh>

constexpr int THREADS = 256;
constexpr int FEW_CELLS = 8192; // each block scans so few for itself, which is sooner than a launch

struct Sort {
    int first, count; // the atoms
    int cells;        // with the one for atoms to drop, and one more for the total
    int *counts;      // zero between sorts
    int *start;
    int2 *keys; // of each atom: its cell, and its place in it
    // By those places:
    int2 *origins; // the cell, and the atom
    int64_t *ids;
};

struct Spares {
    void *field[MD_CORE_FIELDS];
};

static __device__ __forceinline__ bool faulted(const MdView &s) {
    return s.signal->fault != MD_NO_FAULT;
}

static __global__ void __launch_bounds__(THREADS)
    count_cells(MD_CONSTANT MdSortJob job, MD_CONSTANT MdView s, Sort sort) {
    md_await_previous();
    int k = blockIdx.x * THREADS + threadIdx.x;
    if (k < sort.count) {
        int cell = md_sort_key(&job, &s, k);
        sort.keys[k] = make_int2(cell, atomicAdd(&sort.counts[cell], 1));
    }
}

// Into `start`, in shared memory. The blocks share the work of storing it.
static __device__ __forceinline__ void scan_in_block(const Sort &sort, int *start) {
    __shared__ int by_warp[THREADS / MD_WARP];
#pragma unroll 8
    for (int c = threadIdx.x; c < sort.cells; c += THREADS)
        start[c] = sort.counts[c];
    md_sync_block();
    int share = sort.cells / THREADS + 1 | 1, first = threadIdx.x * share, end = md_min(first + share, sort.cells);
    int own = 0;
#pragma unroll 4
    for (int c = first; c < end; c++)
        own += start[c];
    __syncwarp();
    int before = md_inclusive_sum(own, MD_WARP);
    if (threadIdx.x % MD_WARP == MD_WARP - 1)
        by_warp[threadIdx.x / MD_WARP] = before;
    md_sync_block();
    before -= own;
    for (int warp = 0; warp < THREADS / MD_WARP; warp++)
        before += warp < threadIdx.x / MD_WARP ? by_warp[warp] : 0;
#pragma unroll 4
    for (int c = first; c < end; c++) {
        int count = start[c];
        start[c] = before;
        before += count;
    }
    md_sync_block();
    for (int c = blockIdx.x * THREADS + threadIdx.x; c < sort.cells; c += gridDim.x * THREADS)
        sort.start[c] = start[c];
}

template <bool SCANS>
static __global__ void __launch_bounds__(THREADS) gather_ids(const int64_t *ids, Sort sort) {
    __shared__ int scanned[SCANS ? FEW_CELLS : 1];
    md_await_previous();
    int k = blockIdx.x * THREADS + threadIdx.x;
    int2 key = k < sort.count ? sort.keys[k] : int2{};
    int64_t id = k < sort.count ? ids[sort.first + k] : 0;
    if (SCANS)
        scan_in_block(sort, scanned);
    if (k >= sort.count)
        return;
    int place = (SCANS ? scanned : sort.start)[key.x] + key.y;
    sort.ids[place] = id;
    sort.origins[place] = make_int2(key.x, k);
}

// Where the atom belongs that the atomics have put at `place`.
static __device__ __forceinline__ int ranked(const Sort &sort, int cell, int place) {
    int begin = sort.start[cell], end = sort.start[cell + 1], rank = begin;
    int64_t id = sort.ids[place];
#pragma unroll 4
    for (int other = begin; other < end; other++)
        rank += sort.ids[other] < id || (sort.ids[other] == id && other < place);
    return rank;
}

static __global__ void __launch_bounds__(THREADS) place_ghosts(Sort sort, int *slots) {
    md_await_previous();
    int k = blockIdx.x * THREADS + threadIdx.x;
    if (k >= sort.count)
        return;
    int2 origin = sort.origins[k];
    sort.counts[origin.x] = 0;
    slots[origin.y] = sort.first + ranked(sort, origin.x, k);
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

// Threads go by the new order, so that it is the reads which are scattered: the cache gathers those, but not writes.
static __global__ void __launch_bounds__(THREADS) move_atoms(MD_CONSTANT MdView s, MD_CONSTANT Spares to, Sort sort) {
    md_await_previous();
    int k = blockIdx.x * THREADS + threadIdx.x;
    if (k == 0)
        s.box[1] = s.box[0];
    if (k >= sort.count)
        return;
    int2 origin = sort.origins[k];
    int cell = origin.x, i = origin.y;
    Columns<double, 3> x(s, MD_X, i), v(s, MD_V, i);
    int64_t id = sort.ids[k];
    Columns<int, 1> type(s, MD_TYPE, i), mask(s, MD_MASK, i);
    Columns<int, 3> image(s, MD_IMAGE, i);
    sort.counts[cell] = 0;
    // After a blow-up all atoms may share one cell, and ranking them would take hours.
    if (cell == sort.cells - 2 || faulted(s))
        return;
    int place = ranked(sort, cell, k);
    x.store(s, to.field[MD_X], place);
    v.store(s, to.field[MD_V], place);
    static_cast<int64_t *>(to.field[MD_ID])[place] = id;
    type.store(s, to.field[MD_TYPE], place);
    mask.store(s, to.field[MD_MASK], place);
    image.store(s, to.field[MD_IMAGE], place);
    if (s.field[MD_X_BUILT])
        x.store(s, s.field[MD_X_BUILT], place);
    for (int f = MD_CORE_FIELDS; f < s.fields; f++) {
        const MdField *field = md_field(&s, f);
        void *spare = field->block[!s.turn];
        for (int c = 0; field->flags & MD_FIELD_KEPT && c < field->columns; c++)
            if (field->bytes == sizeof(double))
                static_cast<double *>(spare)[c * s.stride + place] = md_reals(&s, f, c)[i];
            else
                static_cast<int *>(spare)[c * s.stride + place] = md_ints(&s, f, c)[i];
    }
}

static MdStatus scan_cells(MdGpu *gpu, const Sort &sort) {
    size_t bytes = 0;
    char *storage = nullptr;
    MD_CUDA(gpu, cub::DeviceScan::ExclusiveSum(nullptr, bytes, sort.counts, sort.start, sort.cells),
            "sizing the cell scan");
    MD_TRY(md_gpu_reserve(gpu, &gpu->scan, bytes, &storage));
    MD_CUDA(gpu, cub::DeviceScan::ExclusiveSum(storage, bytes, sort.counts, sort.start, sort.cells, gpu->stream),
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
    MD_TRY(md_gpu_reserve(gpu, &gpu->origins, s.stride, &sort.origins));
    b->offers_persistent = gpu->has_tiles = false;
    (job->ghosts ? s.grid.ghost_start : s.grid.start) = sort.start;

    MdLaunch launch = {"sorting the atoms into cells", md_blocks(sort.count, THREADS), THREADS};
    MD_TRY(md_gpu_launch(gpu, launch, count_cells, *job, s, sort));
    if (sort.cells > FEW_CELLS)
        MD_TRY(scan_cells(gpu, sort));
    MD_TRY(md_gpu_launch(gpu, launch, sort.cells > FEW_CELLS ? gather_ids<false> : gather_ids<true>, md_ids(&s), sort));
    if (job->ghosts)
        return md_gpu_launch(gpu, launch, place_ghosts, sort, job->slots);

    Spares spares;
    for (int f = 0; f < MD_CORE_FIELDS; f++)
        spares.field[f] = b->spare[f];
    MD_TRY(md_gpu_launch(gpu, launch, move_atoms, s, spares, sort));
    md_backend_swap_kept(b);
    return MD_OK;
}

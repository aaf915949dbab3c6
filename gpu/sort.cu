// A counting sort by cell: count, scan, gather each cell's IDs, and move each atom to its rank among them.
// Atomics give atoms an arbitrary place in their cell at first; the last stage makes the order independent of that.
//
// A sparse grid has too many cells to count, and its buckets may be crowded. So it is counted by *bins*: ranges of
// cells between those of sampled atoms. Atoms are then ranked in their bin by cell and ID, so the order is independent
// of the samples too. In a dense grid each cell is a bin.
#include "gpu.cuh"

#include <cub/device/device_scan.cuh>

constexpr int THREADS = 256;
constexpr int FEW_BINS = 8192;         // each block scans so few for itself, which is sooner than a launch
constexpr int LEAST_SPACING = 32;      // of samples
constexpr int ATOMS_PER_REPLICA = 128; // that one block sorts while a replica waits for its turn to launch

struct Sort {
    int first, count; // the atoms
    int bins;         // with the one for atoms to drop, and one more for the total
    int *counts;      // zero between sorts
    int *start;
    int2 *keys; // of each atom: its bin, and its place in it
    // By those places:
    int2 *origins; // the bin, and the atom
    int64_t *ids;
};

// What the sort of a sparse grid needs besides.
struct Sparse {
    int spacing, samples;        // one of each `spacing` atoms is a sample
    int64_t *sampled, *bounds;   // the cells of the samples, and the same in order
    int64_t *by_atom, *by_place; // the cells of all atoms, before the sort and by the places of Sort
    int64_t *sorted;             // and after it: MdCellTable.cell
    int buckets;
    int64_t dropped; // the cell of atoms to drop
};

struct Spares {
    void *field[MD_CORE_FIELDS];
};

static __device__ __forceinline__ bool faulted(const MdView &s) {
    return s.signal->fault != MD_NO_FAULT;
}

static __device__ __forceinline__ void count_cell(const MdSortJob &job, const MdView &s, const Sort &sort, int k) {
    int cell = static_cast<int>(md_sort_key(&job, &s, k));
    sort.keys[k] = make_int2(cell, atomicAdd(&sort.counts[cell], 1));
}

static __global__ void __launch_bounds__(THREADS)
    count_cells(MD_CONSTANT MdSortJob job, MD_CONSTANT MdView s, Sort sort) {
    md_await_previous();
    int k = blockIdx.x * THREADS + threadIdx.x;
    if (k < sort.count)
        count_cell(job, s, sort, k);
}

static __global__ void __launch_bounds__(THREADS)
    sample_cells(MD_CONSTANT MdSortJob job, MD_CONSTANT MdView s, Sort sort, Sparse sparse) {
    constexpr unsigned GOLDEN = 0x9e3779b9; // scatters the samples, so that no pattern of the atoms eludes them
    md_await_previous();
    int k = blockIdx.x * THREADS + threadIdx.x, sample = k / sparse.spacing;
    if (k >= sort.count)
        return;
    int64_t cell = sparse.by_atom[k] = md_sort_key(&job, &s, k);
    if (sample < sparse.samples && k % sparse.spacing == __umulhi(sample * GOLDEN, sparse.spacing))
        sparse.sampled[sample] = cell;
}

// A warp for each sample.
static __global__ void __launch_bounds__(THREADS) order_samples(Sparse sparse) {
    md_await_previous();
    int sample = (blockIdx.x * THREADS + threadIdx.x) / MD_WARP, rank = 0;
    if (sample >= sparse.samples)
        return;
    int64_t cell = sparse.sampled[sample];
#pragma unroll 8
    for (int other = md_lane(); other < sparse.samples; other += MD_WARP)
        rank += sparse.sampled[other] < cell + (other < sample);
    __syncwarp();
    rank = md_inclusive_sum(rank, MD_WARP);
    if (md_lane() == MD_WARP - 1)
        sparse.bounds[rank] = cell;
}

static __global__ void __launch_bounds__(THREADS) count_bins(Sort sort, Sparse sparse) {
    md_await_previous();
    int k = blockIdx.x * THREADS + threadIdx.x;
    if (k >= sort.count)
        return;
    int64_t cell = sparse.by_atom[k];
    int bin = cell == sparse.dropped ? sort.bins - 2 : md_first_at_least(sparse.bounds, 0, sparse.samples, cell);
    sort.keys[k] = make_int2(bin, atomicAdd(&sort.counts[bin], 1));
}

// Into `start`, in shared memory. The blocks share the work of storing it.
static __device__ __forceinline__ void scan_in_block(const Sort &sort, int *start) {
    __shared__ int by_warp[THREADS / MD_WARP];
#pragma unroll 8
    for (int c = threadIdx.x; c < sort.bins; c += THREADS)
        start[c] = sort.counts[c];
    md_sync_block();
    int share = sort.bins / THREADS + 1 | 1, first = threadIdx.x * share, end = md_min(first + share, sort.bins);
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
    for (int c = blockIdx.x * THREADS + threadIdx.x; c < sort.bins; c += gridDim.x * THREADS)
        sort.start[c] = start[c];
}

template <bool SCANS>
static __global__ void __launch_bounds__(THREADS) gather_ids(const int64_t *ids, Sort sort, Sparse sparse) {
    __shared__ int scanned[SCANS ? FEW_BINS : 1];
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
    if (sparse.by_atom)
        sparse.by_place[place] = sparse.by_atom[k];
}

// Where the atom belongs that the atomics have put at `place`. In a sparse grid, its cell is noted there.
template <bool SPARSE>
static __device__ __forceinline__ int ranked(const Sort &sort, const Sparse &sparse, int bin, int place) {
    int begin = sort.start[bin], end = sort.start[bin + 1], rank = begin;
    int64_t id = sort.ids[place], cell = SPARSE ? sparse.by_place[place] : 0;
#pragma unroll 4
    for (int other = begin; other < end; other++) {
        bool earlier = sort.ids[other] < id || (sort.ids[other] == id && other < place);
        rank += SPARSE ? sparse.by_place[other] < cell + earlier : earlier;
    }
    if (SPARSE)
        sparse.sorted[rank] = cell;
    return rank;
}

template <bool SPARSE>
static __global__ void __launch_bounds__(THREADS) place_ghosts(Sort sort, Sparse sparse, int *slots) {
    md_await_previous();
    int k = blockIdx.x * THREADS + threadIdx.x;
    if (k >= sort.count)
        return;
    int2 origin = sort.origins[k];
    sort.counts[origin.x] = 0;
    slots[origin.y] = sort.first + ranked<SPARSE>(sort, sparse, origin.x, k);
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

// The loads of a batch of columns overlap.
template <typename T, int BATCH>
static __device__ __forceinline__ void move_added(const MdView &s, const MdField &field, int i, int place) {
    const T *from = static_cast<const T *>(field.block[s.turn]) + i;
    T *to = static_cast<T *>(field.block[!s.turn]) + place;
#pragma unroll 1
    for (int left = field.columns; left > 0; left -= BATCH, from += BATCH * s.stride, to += BATCH * s.stride) {
        T value[BATCH];
        for (int c = 0; c < BATCH; c++)
            value[c] = c < left ? __ldg(from + c * s.stride) : 0;
        for (int c = 0; c < BATCH; c++)
            if (c < left)
                to[c * s.stride] = value[c];
    }
}

// Threads go by the new order, so that it is the reads which are scattered: the cache gathers those, but not writes.
template <bool SPARSE>
static __device__ __forceinline__ void move_atom(const MdView &s, const Spares &to, const Sort &sort,
                                                 const Sparse &sparse, int k) {
    if (k == 0)
        s.box[1] = s.box[0];
    if (k >= sort.count)
        return;
    int2 origin = sort.origins[k];
    int bin = origin.x, i = origin.y;
    Columns<double, 3> x(s, MD_X, i), v(s, MD_V, i);
    int64_t id = sort.ids[k];
    Columns<int, 1> type(s, MD_TYPE, i), mask(s, MD_MASK, i);
    Columns<int, 3> image(s, MD_IMAGE, i);
    sort.counts[bin] = 0;
    // After a blow-up all atoms may share one cell, and ranking them would take hours.
    if (bin == sort.bins - 2 || faulted(s))
        return;
    int place = ranked<SPARSE>(sort, sparse, bin, k);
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
        if (field->flags & MD_FIELD_KEPT && field->bytes == sizeof(double))
            move_added<double, 3>(s, *field, i, place);
        else if (field->flags & MD_FIELD_KEPT)
            move_added<int, 4>(s, *field, i, place);
    }
}

template <bool SPARSE>
static __global__ void __launch_bounds__(THREADS)
    move_atoms(MD_CONSTANT MdView s, MD_CONSTANT Spares to, Sort sort, Sparse sparse) {
    md_await_previous();
    move_atom<SPARSE>(s, to, sort, sparse, blockIdx.x * THREADS + threadIdx.x);
}

// The whole sort of a few owned atoms in a dense grid. It takes longer than three launches, but replicas run out of
// launches before they run out of multiprocessors.
static __global__ void __launch_bounds__(THREADS)
    sort_in_one_block(MD_CONSTANT MdSortJob job, MD_CONSTANT MdView s, MD_CONSTANT Spares to, Sort sort) {
    __shared__ int start[FEW_BINS];
    md_await_previous();
    for (int k = threadIdx.x; k < sort.count; k += THREADS)
        count_cell(job, s, sort, k);
    md_sync_block();
    scan_in_block(sort, start);
    for (int k = threadIdx.x; k < sort.count; k += THREADS) {
        int2 key = sort.keys[k];
        sort.ids[start[key.x] + key.y] = md_ids(&s)[k];
        sort.origins[start[key.x] + key.y] = make_int2(key.x, k);
    }
    md_sync_block();
    for (int k = threadIdx.x; k < md_max(sort.count, 1); k += THREADS)
        move_atom<false>(s, to, sort, {}, k);
}

static __global__ void __launch_bounds__(THREADS) find_buckets(Sort sort, Sparse sparse, int bucket_bits, int *start) {
    md_await_previous();
    int64_t bucket = blockIdx.x * THREADS + threadIdx.x;
    if (bucket <= sparse.buckets)
        start[bucket] = md_first_at_least(sparse.sorted, 0, sort.start[sort.bins - 2], bucket << bucket_bits);
}

static MdStatus scan_bins(MdGpu *gpu, const Sort &sort) {
    size_t bytes = 0;
    char *storage = nullptr;
    MD_CUDA(gpu, cub::DeviceScan::ExclusiveSum(nullptr, bytes, sort.counts, sort.start, sort.bins),
            "sizing the cell scan");
    MD_TRY(md_gpu_reserve(gpu, &gpu->scan, bytes, &storage));
    MD_CUDA(gpu, cub::DeviceScan::ExclusiveSum(storage, bytes, sort.counts, sort.start, sort.bins, gpu->stream),
            "scanning the cells");
    return MD_OK;
}

// Also gives the sort its bins, and a table for them apart from the grid's.
static MdStatus prepare_sparse(MdGpu *gpu, bool ghosts, Sort *sort, Sparse *sparse) {
    const MdView &s = gpu->base.view;
    // Ordering the samples and ranking the atoms then take about as many comparisons.
    sparse->spacing = md_max(static_cast<int>(cbrt(sort->count)), LEAST_SPACING);
    sparse->samples = sort->count / sparse->spacing;
    sparse->buckets = md_grid_buckets(&s.grid, ghosts);
    sparse->dropped = static_cast<int64_t>(sparse->buckets) << s.grid.bucket_bits;
    sort->bins = sparse->samples + 3;
    size_t most_bins = s.stride / LEAST_SPACING + 3;
    MD_TRY(md_gpu_reserve(gpu, &gpu->sparse_sort, 2 * s.stride + 3 * most_bins, &sparse->by_atom));
    sparse->by_place = sparse->by_atom + s.stride;
    sparse->sampled = sparse->by_place + s.stride;
    sparse->bounds = sparse->sampled + most_bins;
    sort->start = reinterpret_cast<int *>(sparse->bounds + most_bins);
    return md_gpu_reserve(gpu, &gpu->atom_cells[ghosts], s.stride, &sparse->sorted);
}

MdStatus md_gpu_sort(MdBackend *b, const MdSortJob *job) {
    MdGpu *gpu = md_gpu(b);
    MdView &s = b->view;
    Sort sort = {job->ghosts ? s.count : 0, job->ghosts ? s.ghosts : s.count,
                 md_grid_buckets(&s.grid, job->ghosts) + 2};
    Sparse sparse = {};
    bool is_sparse = s.grid.bucket_bits;
    MD_TRY(md_gpu_reserve(gpu, &gpu->cell_start[job->ghosts], sort.bins, &sort.start));
    int *table = sort.start;
    if (is_sparse)
        MD_TRY(prepare_sparse(gpu, job->ghosts, &sort, &sparse));
    MD_TRY(md_gpu_reserve(gpu, &gpu->cell_counts, sort.bins, &sort.counts));
    MD_TRY(md_gpu_reserve(gpu, &gpu->keys, s.stride, &sort.keys));
    MD_TRY(md_gpu_reserve(gpu, &gpu->sorted_ids, s.stride, &sort.ids));
    MD_TRY(md_gpu_reserve(gpu, &gpu->origins, s.stride, &sort.origins));
    b->offers_persistent = gpu->has_tiles = false;
    (job->ghosts ? s.grid.ghosts : s.grid.owned) = {table, sparse.sorted};

    auto over = [](int64_t items) {
        return MdLaunch{"sorting the atoms into cells", md_blocks(items, THREADS), THREADS};
    };
    MdLaunch launch = over(sort.count);
    Spares spares;
    for (int f = 0; f < MD_CORE_FIELDS; f++)
        spares.field[f] = b->spare[f];
    if (md_gpu_has_replicas(gpu) && sort.count <= ATOMS_PER_REPLICA * md_gpu_concurrent(gpu) && !job->ghosts &&
        !is_sparse && sort.bins <= FEW_BINS) {
        MD_TRY(md_gpu_launch(gpu, over(1), sort_in_one_block, *job, s, spares, sort));
        md_backend_swap_kept(b);
        return MD_OK;
    }
    if (is_sparse) {
        MD_TRY(md_gpu_launch(gpu, launch, sample_cells, *job, s, sort, sparse));
        MD_TRY(md_gpu_launch(gpu, over(sparse.samples * MD_WARP), order_samples, sparse));
        MD_TRY(md_gpu_launch(gpu, launch, count_bins, sort, sparse));
    } else {
        MD_TRY(md_gpu_launch(gpu, launch, count_cells, *job, s, sort));
    }
    if (sort.bins > FEW_BINS)
        MD_TRY(scan_bins(gpu, sort));
    MD_TRY(md_gpu_launch(gpu, launch, sort.bins > FEW_BINS ? gather_ids<false> : gather_ids<true>, md_ids(&s), sort,
                         sparse));
    if (job->ghosts) {
        MD_TRY(
            md_gpu_launch(gpu, launch, is_sparse ? place_ghosts<true> : place_ghosts<false>, sort, sparse, job->slots));
    } else {
        MD_TRY(md_gpu_launch(gpu, launch, is_sparse ? move_atoms<true> : move_atoms<false>, s, spares, sort, sparse));
        md_backend_swap_kept(b);
    }
    if (is_sparse)
        MD_TRY(md_gpu_launch(gpu, over(sparse.buckets + 1), find_buckets, sort, sparse, s.grid.bucket_bits, table));
    return MD_OK;
}

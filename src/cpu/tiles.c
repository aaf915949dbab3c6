// Dividing the grid into tiles. A sparse grid is too large to look through, so its blocks carry lists of their occupied
// cells, and shrink to those.
#include "cpu/tiles.h"

// Edges, in list radii. Larger tiles stage fewer atoms twice, but leave a float fewer digits for a distance.
static const double USUAL_EDGE = 4.5, SHORTEST_EDGE = 2, LONGEST_EDGE = 16;
enum {
    USUAL_SLOTS = 8192,
    THIN_GAS = 8 // atoms for each that has a neighbour in its row
};

typedef struct {
    MdBackend *b;
    MdTiles *tiles;
    double cell_edge[3]; // in list radii
    bool fit;
} Division;

typedef struct {
    int at[3];
} Cell;

// The occupied cells of a block, in any order. Only a sparse grid has them.
typedef struct {
    Cell *cell;
    int count;
} Occupied;

static bool is_empty(const MdGrid *grid, const MdTile *tile) {
    for (int z = tile->lo[2]; z < tile->hi[2]; z++)
        for (int y = tile->lo[1]; y < tile->hi[1]; y++) {
            int x = tile->lo[0];
            if (md_grid_span(grid, &x, tile->hi[0], y, z).count)
                return false;
        }
    return true;
}

static void shrink(MdTile *block, Occupied occupied) {
    for (int d = 0; d < 3; d++) {
        int least = block->hi[d], most = block->lo[d];
        for (int k = 0; k < occupied.count; k++) {
            least = md_min(least, occupied.cell[k].at[d]);
            most = md_max(most, occupied.cell[k].at[d]);
        }
        block->lo[d] = least;
        block->hi[d] = most + 1;
    }
}

// Moves the cells below a cut to the front, and counts them.
static int partition(Occupied occupied, int axis, int cut) {
    int below = 0;
    for (int k = 0; k < occupied.count; k++) {
        Cell cell = occupied.cell[k];
        occupied.cell[k] = occupied.cell[below];
        occupied.cell[below] = cell;
        below += cell.at[axis] < cut;
    }
    return below;
}

static MdStatus add_run(Division *division, MdRun run) {
    MdTiles *tiles = division->tiles;
    MD_TRY(md_cpu_reserve(division->b, &tiles->runs, (tiles->run_count + 1) * sizeof run));
    ((MdRun *)tiles->runs.data)[tiles->run_count++] = run;
    return MD_OK;
}

// Gives slots to the tile and its shell, row by row. Stops early once they are too many.
static MdStatus add_staged_runs(Division *division, MdTile *tile) {
    const MdGrid *grid = &division->b->view.grid;
    const int *reach = grid->reach;
    tile->slots = MD_ROW_GAP;
    for (int z = tile->lo[2] - reach[2]; z < tile->hi[2] + reach[2]; z++)
        for (int y = tile->lo[1] - reach[1]; y < tile->hi[1] + reach[1]; y++) {
            for (int x = tile->lo[0] - reach[0], end = tile->hi[0] + reach[0]; x < end;) {
                MdSpan span = md_grid_span(grid, &x, end, y, z);
                if (span.count)
                    MD_TRY(add_run(division, (MdRun){span, tile->slots}));
                tile->slots += md_min(span.count, MD_MOST_SLOTS);
                if (tile->slots > MD_MOST_SLOTS)
                    return MD_OK;
            }
            tile->slots += MD_ROW_GAP;
        }
    tile->staged_runs = (int)(division->tiles->run_count - tile->first_run);
    return MD_OK;
}

// One for each row of the tile, even an empty one. Both these rows and the unshifted runs rise in memory.
static MdStatus add_own_runs(Division *division, MdTile *tile) {
    int staged = 0;
    for (int z = tile->lo[2]; z < tile->hi[2]; z++)
        for (int y = tile->lo[1]; y < tile->hi[1]; y++) {
            int x = tile->lo[0];
            MdRun own = {md_grid_span(&division->b->view.grid, &x, tile->hi[0], y, z), 0};
            while (own.atoms.count && !own.slot) {
                const MdRun *run = md_tile_runs(division->tiles, tile) + staged++;
                const int *shift = run->atoms.shift;
                int offset = own.atoms.first - run->atoms.first;
                if (offset >= 0 && offset < run->atoms.count && !shift[0] && !shift[1] && !shift[2])
                    own.slot = run->slot + offset;
            }
            MD_TRY(add_run(division, own));
            tile->own_runs++;
        }
    return MD_OK;
}

static MdStatus keep(Division *division, MdTile *tile) {
    MdTiles *tiles = division->tiles;
    MD_TRY(add_own_runs(division, tile));
    MD_TRY(md_cpu_reserve(division->b, &tiles->tiles, (tiles->count + 1) * sizeof *tile));
    ((MdTile *)tiles->tiles.data)[tiles->count++] = *tile;
    return MD_OK;
}

// Keeps a block of cells as a tile, or cuts its longest edge and tries both parts.
static MdStatus divide(Division *division, MdTile *block, Occupied occupied) {
    const MdGrid *grid = &division->b->view.grid;
    if (!division->fit || (grid->bucket_bits ? !occupied.count : is_empty(grid, block)))
        return MD_OK;
    if (grid->bucket_bits)
        shrink(block, occupied);
    int axis = -1;
    double edge = 0;
    for (int d = 0; d < 3; d++) {
        int cells = block->hi[d] - block->lo[d];
        if (cells > 1 && cells * division->cell_edge[d] >= edge) {
            axis = d;
            edge = cells * division->cell_edge[d];
        }
    }
    if (edge <= USUAL_EDGE) {
        MdTile tile = *block;
        tile.first_run = division->tiles->run_count;
        MD_TRY(add_staged_runs(division, &tile));
        if (tile.slots <= (edge > SHORTEST_EDGE ? USUAL_SLOTS : MD_MOST_SLOTS))
            return keep(division, &tile);
        division->tiles->run_count = tile.first_run;
    }
    if (axis < 0) {
        division->fit = false;
        return MD_OK;
    }
    int cells = block->hi[axis] - block->lo[axis];
    int64_t parts = (int64_t)fmin(fmax(ceil(edge / USUAL_EDGE), 2), cells);
    MdTile below = *block, above = *block;
    below.hi[axis] = above.lo[axis] = block->lo[axis] + (int)(cells * (parts / 2) / parts);
    int first_above = partition(occupied, axis, above.lo[axis]);
    MD_TRY(divide(division, &below, (Occupied){occupied.cell, first_above}));
    return divide(division, &above, (Occupied){occupied.cell + first_above, occupied.count - first_above});
}

// For a sparse grid: whether so few atoms have a neighbour in their row that most would get a tile of their own.
static bool is_thin_gas(const MdView *s) {
    const int64_t *cell = s->grid.owned.cell;
    int accompanied = 0;
    for (int i = 1; i < s->count; i++)
        accompanied += cell[i] - cell[i - 1] <= s->grid.reach[0];
    return accompanied < s->count / THIN_GAS;
}

static void list_occupied(const MdView *s, Occupied *occupied) {
    const int64_t *cell = s->grid.owned.cell;
    for (int i = 0; i < s->count; i++)
        if (i == 0 || cell[i] != cell[i - 1])
            md_grid_cell_of(&s->grid, i, occupied->cell[occupied->count++].at);
}

MdStatus md_tiles_choose(MdBackend *b, MdTiles *tiles, double radius, bool *fit) {
    const MdView *s = &b->view;
    Division division = {b, tiles, .fit = true};
    MdTile all = {0};
    for (int d = 0; d < 3; d++) {
        double edge[3];
        md_box_vector(s->box, d == 0, d == 1, d == 2, edge);
        division.cell_edge[d] = sqrt(md_dot(edge, edge)) / s->grid.scale[d] / radius;
        division.fit &= d >= s->box->dimension || division.cell_edge[d] <= LONGEST_EDGE;
        all.hi[d] = s->grid.cells[d];
    }
    tiles->count = tiles->run_count = 0;
    bool sparse = s->grid.bucket_bits;
    MD_TRY(md_cpu_reserve(b, &tiles->occupied, (sparse ? (size_t)s->count + 1 : 1) * sizeof(Cell)));
    Occupied occupied = {tiles->occupied.data, 0};
    division.fit &= !(sparse && is_thin_gas(s));
    if (sparse && division.fit)
        list_occupied(s, &occupied);
    MD_TRY(divide(&division, &all, occupied));
    *fit = division.fit;
    return MD_OK;
}

void md_tile_centre(const MdView *s, const MdTile *tile, double length, double centre[3]) {
    double fraction[3];
    for (int d = 0; d < 3; d++)
        fraction[d] = s->grid.lo[d] + 0.5 * (tile->lo[d] + tile->hi[d]) / s->grid.scale[d];
    md_box_point(s->box, fraction, centre);
    if (s->box->dimension == 2)
        centre[2] = 0;
    for (int d = 0; d < 3; d++)
        centre[d] = rint(centre[d] / length) * length;
}

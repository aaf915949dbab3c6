// A tile is a block of cells. Its atoms, and the shell of atoms within their reach, are copied into consecutive slots,
// already shifted by their periods, so that a neighbour is a 16-bit number and one load from a near cache.
#ifndef MD_CPU_TILES_H
#define MD_CPU_TILES_H

#include "cpu/flat.h"

enum {
    MD_MOST_LANES = 16,
    // Slots before each row of cells hold a point far from all atoms, so a vector may run past the row before.
    // Lists are padded with slot 0.
    MD_ROW_GAP = MD_MOST_LANES,
    // A list entry is its slot times this, which lets one addressing mode reach the slot's 16 bytes.
    MD_ENTRY_SCALE = 2,
    MD_MOST_SLOTS = (UINT16_MAX + 1) / MD_ENTRY_SCALE
};
#define MD_FAR 1e18 // in reduced units; three times its square is a finite float

// The four values of the slot that a list entry names.
#define md_slot(stage, entry) ((stage) + (size_t)(entry) * (4 / MD_ENTRY_SCALE))

// Consecutive atoms in consecutive slots.
typedef struct {
    MdSpan atoms;
    int slot;
} MdRun;

typedef struct {
    int lo[3], hi[3]; // its own cells
    int slots;
    size_t first_run;
    int staged_runs, own_runs; // in this order; the second repeat the part of the first that gets forces
} MdTile;

typedef struct {
    size_t count, run_count;
    MdCpuArray tiles, runs;
    MdCpuArray entries; // the lists, in the order of tiles and their own runs, each padded to whole vectors
    size_t entry_count;
    MdCpuArray stage, cell_slots; // scratch for one tile
    MdCpuArray occupied;          // scratch for dividing a sparse grid
} MdTiles;

// Divides the grid into tiles, as a function of the present state alone. Tells whether they will do: every cell must
// fit one, and a thin gas is quicker without.
MdStatus md_tiles_choose(MdBackend *b, MdTiles *tiles, double radius, bool *fit);
// A point near the middle of a tile. It is a multiple of `length`, so that round coordinates stay round.
void md_tile_centre(const MdView *s, const MdTile *tile, double length, double centre[3]);

static inline const MdRun *md_tile_runs(const MdTiles *tiles, const MdTile *tile) {
    return (const MdRun *)tiles->runs.data + tile->first_run;
}

static inline void md_run_shift(const MdView *s, const MdRun *run, double shift[3]) {
    md_box_vector(s->box, run->atoms.shift[0], run->atoms.shift[1], run->atoms.shift[2], shift);
}

// ---- The loops of cpu/vector/, which exist once for each instruction set

// Finds neighbours in float. Positions are in units of about the list radius.
typedef struct {
    const float *x[3], *type; // by slot; types count from 0
    const float *radius2;     // squared, for the type of the neighbour if `typed`, else the same in every lane
    bool typed;
    int rows;
    const int (*range)[2]; // the first slot of each row to search, and the one after its last
} MdListSearch;

// One formula over the staged atoms of a tile: x, y, z and the type from 0, in reduced units and the job's precision.
typedef struct {
    // Coefficient k of types i and j at [i][k][j] if there are no more types than lanes; row 0 if all are the same.
    _Alignas(64) unsigned char few[MD_MOST_LANES * MD_MAX_COEFFS * MD_MOST_LANES * sizeof(float)];
    const MdSweep *pair;
    void *stage;
    int slots; // if the sweep has inputs, as many slots again follow with those
    bool tallies;
    int width;               // of the formula's coefficients
    void (*evaluator)(void); // its type depends on the vectors
} MdPairWork;

typedef struct {
    double f[3], tally[MD_TOTALS], unused;
} MdAtomSums;

// Sums the lists of `count` atoms from this slot on. Returns the end of their entries.
typedef const uint16_t *MdPairLoop(const MdPairWork *work, int slot, int count, const int *neighbors,
                                   const uint16_t *entries, MdAtomSums *sums);

typedef struct {
    MdPairLoop *(*prepare)(MdPairWork *work); // from `pair` and `tallies`
    // Fills the slots, with positions relative to the centre.
    void (*stage)(const MdPairWork *work, const MdView *s, const MdRun *runs, int count, const double centre[3]);
    // A whole sweep, up to md_sweep_store.
    void (*flat_forces)(const MdPairWork *work, const MdFlatList *list, const MdSweepUse *use, const MdView *s,
                        double totals[MD_TOTALS]);
} MdVectorLoops;

// A pass takes a block of atoms through one operation after another, while the block stays in the nearest cache.
enum { MD_PASS_BLOCK = 256 };

struct MdVectorUnit {
    const char *name;
    int lanes; // of floats
    // Writes the entries of the slots within the radius of x, and up to a vector of rubbish after them. Returns their
    // number, and how close any squared distance came to the squared radius.
    int (*search)(const MdListSearch *search, const float x[3], uint16_t *entries, float *closest);
    // Adds candidates to the list. False if it has stopped at an atom for lack of room.
    bool (*search_flat)(MdFlatSearch *search, MdFlatList *list);
    void (*stage_flat)(const MdFlatList *list, const MdView *s, double scale);
    // The operation `kick` or `kick_drift`. False, with nothing done, unless all these atoms are in the group.
    bool (*kick)(const void *params, const MdView *s, uint32_t group, int first, int end, bool drifts);
    bool (*any_moved)(const MdView *s, int first, int end, const MdMoveTest *test);
    MdVectorLoops precision[2];
};

extern const MdVectorUnit md_vector_portable, md_vector_avx2, md_vector_avx512;

// Fills the lists of the chosen tiles, and the number of each atom's neighbours.
MdStatus md_tiles_list(MdBackend *b, MdTiles *tiles, const MdVectorUnit *unit, const MdListRule *rule, int *neighbors);

#endif

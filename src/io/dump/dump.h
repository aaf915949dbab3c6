// Dumps. On a dump's steps the device packs the chosen atoms into rows (gather.c), which reach the writer thread of
// each shard in sorted pieces; there the dump's style turns them into a file (text.c, dcd.c, h5md.c).
#ifndef MD_IO_DUMP_DUMP_H
#define MD_IO_DUMP_DUMP_H

#include "io/dump/rows.h"
#include "io/interval.h"
#include "io/output.h"
#include "io/shards.h"

typedef struct {
    int64_t step;
    int64_t atoms, all_atoms; // of this shard, and of all shards
    double time;
    MdBox box;
    char boundary[3][2];
    double *observed; // the numbers of the thermo line if the dump observes, and else its scalars
    int observed_count;
} MdDumpFrame;

// Every frame has at least one.
typedef struct {
    MdDumpFrame frame;
    int64_t first; // how many rows of the frame came before
    MdRows rows;
} MdPiece;

static inline bool md_piece_ends_frame(const MdPiece *piece) {
    return piece->first + piece->rows.count == piece->frame.atoms;
}

// Pinned memory for the rows of one frame.
typedef struct {
    MdBuffer pinned;
    uint64_t ticket; // of the last job that reads it
} MdFrameBuffer;

#define MD_DUMP_ROW_FIELD "dump row" // see kernel/op/dump.h

enum { MD_MOST_FRAME_BUFFERS = 16 };

typedef struct MdDump MdDump;

// A style without `write` is skipped, with all its arguments.
typedef struct {
    const char *name;
    size_t bytes; // of the style's struct, which starts with an MdDump
    MdStatus (*create)(MdSim *sim, MdDump *dump, MdArgs *args);
    // Takes one dump_modify keyword of its own with its values, or fails with md_args_unknown.
    MdStatus (*modify)(MdSim *sim, MdDump *dump, MdArgs *args);
    // Before each run, while the writer thread is idle.
    MdStatus (*begin)(MdSim *sim, MdDump *dump);
    MdStatus (*write)(MdDump *dump, const MdPiece *piece); // in the writer thread
    MdStatus (*close)(MdDump *dump);                       // reports a loss that only fsync or close tells of
    void (*destroy)(MdDump *dump);                         // the dump may be only partly made
    // The others are collective, and may be NULL. The first comes before the ranks hand over a frame of so many atoms.
    MdStatus (*before_frame)(MdSim *sim, MdDump *dump, int64_t atoms);
    // Shows readers the last frame once all shards have it. Unless it `waits` for that, it may have to be called again.
    MdStatus (*publish)(MdSim *sim, MdDump *dump, bool waits);
    bool has_fixed_atoms; // all frames must have the same
} MdDumpStyle;

extern const MdDumpStyle md_dump_atom, md_dump_custom, md_dump_xyz, md_dump_extxyz, md_dump_cfg, md_dump_local,
    md_dump_dcd, md_dump_h5md;

typedef struct {
    MdValue value;
    int relation; // MdRelation
    double limit;
    int last_field; // for LAST, else -1
    bool has_last;
} MdThreshold;

struct MdDump {
    MdOutput output;
    const MdDumpStyle *style;
    MdLog *log;
    char *id, *path;
    const char *script; // the text of the script that is running, for the style's `create`

    // When
    MdInterval interval;
    MdValue skip;      // a frame is left out unless this is zero
    int64_t delay;     // no frames before this step
    bool first;        // the first step of the first run has a frame
    int64_t last_step; // of the last frame, or -1

    // Which atoms, in which order
    uint32_t group;
    char *region;
    MdThreshold *thresholds;
    int threshold_count;
    int sort; // as MdRows.sort

    // Into which files
    MdShards shards;
    int shard;             // the one that this rank writes, or -1
    bool sorted, balanced; // with either, the shards hold equal parts of the sorted frame
    bool shards_are_fixed; // their files are in use

    // What
    MdValue *columns;
    int column_count;
    int columns_once; // so many of the last are only in the first frame of a run, unless it retypes atoms
    bool observes;    // the thermo line
    MdValue *scalars; // that each frame carries
    int scalar_count;
    bool wrap, append;
    int compression; // 0 to 9, or -1 for the style's default

    // Of gather.c
    bool has_gathered; // in this run
    MdBuffer staged;
    MdFrameBuffer buffers[MD_MOST_FRAME_BUFFERS];
    double *survey;
    uint64_t ticket; // of its last job
    bool in_frame;   // the writer has begun a frame, and not ended it
};

// Of one of its columns.
static inline MdShape md_dump_shape(const MdDump *dump, const MdValue *column) {
    return dump->style == &md_dump_local && column->kind != MD_VALUE_CONSTANT ? MD_LOCAL : MD_PER_ATOM;
}

// From the words ID, group, style, interval, file and the style's arguments.
MdStatus md_dump_create(MdSim *sim, MdArgs *args, const char *script);
// From the words group, style, file, the style's arguments, and `modify` with keywords of dump_modify.
MdStatus md_dump_once(MdSim *sim, MdArgs *args, const char *script);
// Collective. Closes its file and deletes it; the second does so for all dumps.
MdStatus md_dump_close(MdSim *sim, MdDump *dump);
MdStatus md_dumps_close(MdSim *sim);
// Collective. Waits until the files hold all frames so far.
MdStatus md_dumps_flush(MdSim *sim);
// Collective. The same after an error that ends the job, for the sets whose last frame is whole.
MdStatus md_dumps_rescue(MdSim *sim);
// Takes the ID of a dump that exists.
MdStatus md_dump_arg(const MdSim *sim, MdArgs *args, MdDump **dump);
// The ID of a dump of this group, or NULL.
const char *md_dump_of_group(const MdSim *sim, uint32_t group);
// A dump of one of these groups whose frames must all have the same atoms, or NULL.
const MdDump *md_dump_with_fixed_atoms(const MdSim *sim, uint32_t groups);
// Fails if another dump has the same file.
MdStatus md_dump_check_path(const MdSim *sim, const MdDump *dump);
void md_dump_set_shards(const MdSim *sim, MdDump *dump, MdShards shards);
MdStatus md_dump_modify(MdSim *sim, MdDump *dump, MdArgs *args);
void md_dump_drop_thresholds(MdSim *sim, MdDump *dump);

// Appends columns, given as words between spaces.
MdStatus md_dump_add_columns(MdDump *dump, const char *words);

// Collective. Hands the present frame to the writer thread.
MdStatus md_dump_gather(MdSim *sim, MdDump *dump);
void md_dump_free_buffers(MdSim *sim, MdDump *dump);

// NULL unless the output is a dump.
const char *md_dump_id(const MdOutput *output);

#endif

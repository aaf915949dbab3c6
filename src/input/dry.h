// The dry pass behind --check, which also precedes every real run. The real commands run on rank 0 alone, on a CPU
// simulation with MdSim.dry set, and the pass goes on after errors.
//
// It cannot know what depends on the atoms or on a run (input/foresight.h). Where such a value steers the script, all
// ways are followed "in doubt". An error counts only if nothing that the pass lacks can have caused it.
//
// This header has what the interpreter calls when MdScript.dry is set; input/check.h starts a pass.
#ifndef MD_INPUT_DRY_H
#define MD_INPUT_DRY_H

#include "expr/substitute.h"
#include "input/foresight.h"
#include "input/script.h"

typedef struct {
    MdError error;
    bool unsupported;
    bool certain; // a real run is sure to come to it, unless it fails earlier
} MdFinding;

typedef struct {
    char *name;   // "file label"
    long line;    // 0 until it has been passed
    long time;    // when it was last passed
    bool awaited; // a jump in doubt may skip all that comes before it
} MdDryLabel;

// Zero it to start.
typedef struct MdDryPass {
    MdFinding *findings;
    int finding_count;

    MdForesight foresight;
    long time;         // commands so far
    bool guessed;      // an unknown value went into the current command
    int64_t looks;     // MdSim.looks when it began
    bool off_track;    // the simulation may lack what a real run would have defined by now
    bool pair_unknown; // the pair style may be another, which takes other arguments
    char *written; // files that exist and that a real run has replaced by now, between newlines; NULL if it wrote none
    int open_branches; // of `if`, entered in doubt
    bool lost;         // in doubt for good
    long last_exit;    // the time of the last `if` that may jump or quit
    long last_next;    // and of the last `next`
    MdDryLabel *labels;
    int label_count;
} MdDryPass;

// The context is the script.
MdLookUp md_dry_look_up;
// Before each line.
void md_dry_begin(MdScript *script);
// In place of md_script_dispatch.
MdStatus md_dry_dispatch(MdScript *script, MdArgs *args);
// Takes over the current error.
MdStatus md_dry_record(MdScript *script, const char *command);

bool md_dry_in_doubt(const MdDryPass *pass);
// Whether to take a jump. `label` may be NULL.
MdStatus md_dry_jump(MdScript *script, const char *file, const char *label, bool *take);

void md_dry_free(MdDryPass *pass);

#endif

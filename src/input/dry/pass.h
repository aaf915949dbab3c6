// The dry pass behind --check, which also precedes every real run. The real commands run on rank 0 alone, on a CPU
// simulation with MdSim.dry set, and the pass goes on after errors.
//
// It cannot know what depends on the atoms or on a run (foresight.h), nor what the script writes (files.h). Such a
// value is guessed, and where it steers the script all ways are followed "in doubt" (flow.c). An error is certain only
// if nothing that the pass lacks can have caused it (findings.c).
//
// The interpreter calls these when MdScript.dry is set; input/check.h starts a pass.
#ifndef MD_INPUT_DRY_PASS_H
#define MD_INPUT_DRY_PASS_H

#include "expr/substitute.h"
#include "input/dry/files.h"
#include "input/dry/foresight.h"
#include "input/script.h"
#include "input/words.h"

typedef enum { MD_FOUND_UNSUPPORTED, MD_FOUND_MISTAKE, MD_FOUND_MISSING, MD_FOUND_REMARK } MdFindingKind;
// From weakest to strongest. A real run is sure to meet what is certain, unless it fails earlier.
typedef enum { MD_IF_GUESSED_RIGHT, MD_IF_REACHED, MD_CERTAIN } MdCertainty;

typedef struct {
    MdError error; // a remark is a line of the log, such as a warning, and its place lacks the command
    MdFindingKind kind;
    MdCertainty certainty;
    bool after_steps; // a real run may have worked for long before it gets there
    char *path;       // of the missing file
} MdFinding;

typedef enum { MD_NO_GUESS, MD_NUMBER_GUESSED, MD_TEXT_GUESSED } MdGuess;

typedef struct {
    const MdArgs *args;
    const MdArgs *outline; // the same with * for each guessed number and ** for each guessed text
    MdGuess guess;
    bool reads_suspect; // a file that another program may have changed
    int64_t looks;      // MdSim.looks when it began
} MdDryCommand;

typedef struct {
    char *name;   // "file label"
    long line;    // 0 until it has been passed
    long time;    // when the script last went on from it; 0 for never
    bool awaited; // a jump in doubt may skip all that comes before it
} MdDryLabel;

// Lines that may run again, and are gone through until no more variables turn out to be unknown.
typedef struct {
    const MdReader *reader; // NULL if there are none
    long first, last;
    int unknowns; // when this round began
} MdDryLoop;

// Zero it to start.
typedef struct MdDryPass {
    MdFinding *findings;
    int finding_count;

    MdForesight foresight;
    MdDryFiles files;
    const MdDryCommand *command; // the innermost; NULL between commands
    MdGuess guess;               // that has gone into the current line
    long time;                   // commands so far

    // How the simulation may differ from a real one
    bool off_track;                   // other things may be defined
    bool inexact;                     // numbers may be others
    bool pair_unknown;                // the pair style may be another, which takes other arguments
    bool box_unknown;                 // its size, which a run or the atoms have changed
    bool atoms_differ;                // the sample may have atoms that a real run lacks, or has in other groups
    bool chose_by_id, chose_by_place; // an atom of the sample has its true place and type, but another ID
    bool has_run;
    bool asks_for_files; // by is_file()

    // Whether a real run comes this way
    int open_branches; // of `if`, entered in doubt
    int open_repeats;  // of the commands of `run every`
    bool lost;         // in doubt for good
    bool may_have_quit;
    int unknown_next; // 1 + open_branches at a `next` that may or may not skip the next jump; 0 if there is none
    MdDryLoop loop;
    MdDryLabel *labels;
    int label_count;
} MdDryPass;

// ---- pass.c

// Before each line.
void md_dry_begin(MdScript *script);
// In place of md_script_dispatch. `line` is the command before substitution.
MdStatus md_dry_dispatch(MdScript *script, MdArgs *args, const char *line);
// The same for the command that the remaining words of the current one make up.
MdStatus md_dry_dispatch_rest(MdScript *script, const MdArgs *outer);
void md_dry_free(MdDryPass *pass);

// ---- guess.c

// The context is the script.
MdLookUp md_dry_look_up;
// Makes MdDryCommand.outline from the line before substitution.
MdStatus md_dry_outline(MdScript *script, const char *line, MdWords *outline);
// Whether a guess has gone into a word, or may have shifted it.
bool md_dry_is_guessed(const MdDryCommand *command, int position);

// ---- inputs.c

// Records the missing files of the current command, and raises *worst to the state of each file. The name of one that
// must not be read becomes empty, so the command fails once it has checked its other words. After `shell cd`, a name
// becomes *path, which is NULL or from the heap.
MdStatus md_dry_find_inputs(MdScript *script, MdArgs *args, char **path, MdFileState *worst);

// ---- flow.c

enum { MD_DRY_COMMANDS = 20000 }; // from then on no loop is followed round by round

// Whether a real run may skip the current command and go on.
bool md_dry_may_skip(const MdDryPass *pass);
// The same, or the command belongs to a round of a loop that may not take place.
bool md_dry_in_doubt(const MdDryPass *pass);
MdStatus md_dry_pass_label(MdScript *script, const char *word);
// Whether to take a jump. `label` may be NULL.
MdStatus md_dry_jump(MdScript *script, const char *file, const char *label, bool *take);
// Runs the words from `first` on as commands that a real run repeats.
MdStatus md_dry_repeat(MdScript *script, const MdArgs *args, int first);
// Before the reader's next line.
void md_dry_advance(MdScript *script);
// After its last. Takes over the error that has ended it.
MdStatus md_dry_end_file(MdScript *script, MdStatus status);

// ---- findings.c

// Takes over the current error. One that lasts ends the pass.
MdStatus md_dry_record(MdScript *script);
MdStatus md_dry_record_missing(MdScript *script, const char *name, const char *path);
// For the log, with the script as its context.
MdStatus md_dry_hear(void *context, const char *line);
// After the pass.
void md_dry_conclude(MdDryPass *pass);

#endif

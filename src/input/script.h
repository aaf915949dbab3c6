// The interpreter, as the commands that steer it see it.
#ifndef MD_INPUT_SCRIPT_H
#define MD_INPUT_SCRIPT_H

#include "base/log.h"
#include "input/command.h"
#include "input/reader.h"

typedef struct {
    char *file, *text;
    long number;
} MdScriptLine;

struct MdScript {
    MdSim *sim;
    MdLogTarget echo;
    MdReader *reader;      // of the innermost include
    MdScriptLine *line;    // that is being run
    struct MdDryPass *dry; // NULL in a real run
    int depth;             // of includes, and of commands within commands
    char *label;           // commands are skipped up to this label; NULL if none is sought
    bool skips_jump;       // `next` has used up a variable
    bool undisturbed;      // since the last run, no command has changed what a run sets up
    bool allows_shell;     // to start other programs
    bool warned_of_typography;
    bool quits;
    int exit_status;
};

// Blames the current error on the current line.
void md_script_locate(const MdScript *script);

// The rest are collective.

// Runs the rest of the reader's text, and of the files that it jumps to.
MdStatus md_script_run(MdScript *script, MdReader *reader);
// Waits a moment for more of the reader's text. A signal ends the script, as it does between two commands.
MdStatus md_script_await(MdScript *script, MdReader *reader);
// Runs a command that is part of another, such as `if`.
MdStatus md_script_execute(MdScript *script, const char *line);
// The same, given its words.
MdStatus md_script_dispatch(MdScript *script, MdArgs *args);
// Replaces *text, which is NULL or from the heap, by `given` with its variables substituted.
MdStatus md_script_substitute(MdScript *script, const char *given, char **text);

#endif

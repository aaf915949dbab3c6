// Which variables a dry pass can know. A value is unknown if it depends on the atoms or on a run.
#ifndef MD_INPUT_DRY_FORESIGHT_H
#define MD_INPUT_DRY_FORESIGHT_H

#include "base/args.h"
#include "base/index.h"

// A new definition in one of these styles leaves a variable that exists as it is.
#define MD_LASTING_STYLES "index loop world universe uloop file atomfile"

// Zero it to start. Times count the commands of the pass.
typedef struct {
    struct MdForeseen *variables;
    MdIndex index;
    int unknowns;             // variables whose very definition may be another in a real run, or absent
    bool state_unknown;       // what is_defined() asks about
    bool environment_unknown; // `shell putenv` may have changed it
    bool lines_unknown;       // next() may have moved any variable of style file on
} MdForesight;

// After a `variable` or `next` command. `trusted` says that it is sure to run, with these very words.
MdStatus md_foresight_note(MdForesight *foresight, const MdArgs *args, bool trusted, long time);
// For a loop that runs an unknown number of times.
void md_foresight_forget_since(MdForesight *foresight, long time);
bool md_foresight_knows(const MdForesight *foresight, const char *what, bool is_formula);
bool md_foresight_knows_definition(const MdForesight *foresight, const char *name);
// Whether the message names a variable with an unknown definition.
bool md_foresight_explains(const MdForesight *foresight, const char *message);
void md_foresight_free(MdForesight *foresight);

#endif

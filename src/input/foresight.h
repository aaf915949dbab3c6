// Which variables a dry pass can know. A value is unknown if it depends on the atoms, on a run or on a file.
#ifndef MD_INPUT_FORESIGHT_H
#define MD_INPUT_FORESIGHT_H

#include "base/args.h"

// Zero it to start. Times count the commands of the pass.
typedef struct {
    struct MdForeseen *variables;
    int count;
} MdForesight;

// After a `variable` or `next` command. `trusted` says that it is sure to run, with these very words.
MdStatus md_foresight_note(MdForesight *foresight, const MdArgs *args, bool trusted, long time);
// For a loop that runs an unknown number of times.
void md_foresight_forget_since(MdForesight *foresight, long time);
bool md_foresight_knows(const MdForesight *foresight, const char *what, bool is_formula);
void md_foresight_free(MdForesight *foresight);

#endif

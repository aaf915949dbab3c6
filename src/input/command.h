// Commands. The build finds each MD_COMMAND(name) below src/input/; `name` is the word in the script.
// The body sees `sim`, `args` and `script`. Words that it leaves untaken are an error. It runs on every rank.
#ifndef MD_INPUT_COMMAND_H
#define MD_INPUT_COMMAND_H

#include "base/args.h"
#include "system/sim.h"

typedef struct MdScript MdScript;

typedef MdStatus MdCommand(MdSim *sim, MdArgs *args, MdScript *script);

#define MD_COMMAND(name)                                                                                               \
    MdStatus md_command_##name(MD_UNUSED MdSim *sim, MD_UNUSED MdArgs *args, MD_UNUSED MdScript *script)

#endif

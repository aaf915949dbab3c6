// Makes a frame of a trajectory the state of the simulation, for read_dump and rerun.
#ifndef MD_IO_DUMP_LOAD_H
#define MD_IO_DUMP_LOAD_H

#include "base/args.h"
#include "io/dump/reader.h"

typedef enum { MD_ADD_NONE, MD_ADD_RENUMBERED, MD_ADD_WITH_IDS } MdAddRule;

typedef struct {
    MdDumpRequest request;
    bool box, step, replace, purge, trim;
    int add; // MdAddRule
} MdLoadRule;

// Takes the fields and the keywords of read_dump.
MdStatus md_load_args(const MdSim *sim, MdArgs *args, MdLoadRule *rule);
// Collective. Loads the reader's current frame.
MdStatus md_load_frame(MdSim *sim, const MdLoadRule *rule, MdDumpReader *reader);

#endif

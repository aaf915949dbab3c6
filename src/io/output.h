// Whatever is written at the end of some steps of a run: dumps, restart files and, last, the thermo line.
#ifndef MD_IO_OUTPUT_H
#define MD_IO_OUTPUT_H

#include "system/sim.h"

typedef struct MdOutput MdOutput;

// All hooks but `destroy` are collective, and all but `write` may be NULL.
struct MdOutput {
    MdOutput *next;
    int64_t due;     // the next step to write on; `begin` and `write` set it. INT64_MAX for never
    bool rebuilds;   // its steps rebuild the lists as the start of a run would
    bool blocks;     // the run stands still during all of `write`
    bool at_end;     // also writes on the last step of a run, planned or not
    int64_t written; // the step of the last write in this run, or -1
    MdStatus (*begin)(MdSim *sim, MdOutput *output);         // after set-up; `write` follows if that step is due
    MdStatus (*before_forces)(MdSim *sim, MdOutput *output); // on a step of dynamics that is due
    MdStatus (*write)(MdSim *sim, MdOutput *output);
    MdStatus (*idle)(MdSim *sim, MdOutput *output);     // at the end of a step that is not due
    MdStatus (*schedule)(MdSim *sim, MdOutput *output); // makes the first of its steps after this one due
    MdStatus (*end)(MdSim *sim, MdOutput *output);
    void (*destroy)(MdSim *sim, MdOutput *output); // frees it
};

// The first multiple of `every` after `step`; never if `every` is 0.
static inline int64_t md_next_multiple(int64_t step, int64_t every) {
    return every ? (step / every + 1) * every : INT64_MAX;
}

// In front of those there are, so that the thermo line, which is the first made, comes last.
void md_output_add(MdSim *sim, MdOutput *output);
void md_output_delete(MdSim *sim, MdOutput *output);

// The time between these two, less communication, counts as waiting for output. The device should be idle.
double md_output_begin_wait(const MdSim *sim);
void md_output_end_wait(const MdSim *sim, double began);

// Waiting for output counts from its end.
MdStatus md_outputs_begin(MdSim *sim);
// Before the step's md_plan_neighbor.
void md_outputs_announce(MdSim *sim);
// After the step has jumped ahead, as in a rerun.
MdStatus md_outputs_catch_up(MdSim *sim);
MdStatus md_outputs_before_forces(MdSim *sim);
// Those that are due.
MdStatus md_outputs_write(MdSim *sim, bool last_step);
MdStatus md_outputs_end(MdSim *sim);

#endif

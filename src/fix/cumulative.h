// What the ave/ fixes share that add to their sums for as long as they exist, and go on from a restart file.
#ifndef MD_FIX_CUMULATIVE_H
#define MD_FIX_CUMULATIVE_H

#include "fix/averaging.h"
#include "kernel/type_sets.h"

#define MD_MOST_SAMPLES 1e15 // more than any run reaches

typedef struct {
    MdAveraging averaging; // each of its periods is one sample
    int frequency;         // of output
    int64_t samples;
    double timestep;   // at the first sample
    uint32_t settings; // a fingerprint of those that the sums depend on
    double *sums;      // on the device, in the fix's state
    int size;
    double *pending, *gathered; // what this rank has yet to add to the sums, spread over copies; their total
    int copies;
} MdCumulative;

// A style's `create` begins with this. It takes Nevery and Nfreq.
MdStatus md_cumulative_create(MdCumulative *cumulative, MdArgs *args);
// Takes the type ranges that follow the keyword `types`, and points *words to them.
MdStatus md_cumulative_types_arg(const MdSim *sim, MdCumulative *cumulative, MdArgs *args, MdTypeSets *sets,
                                 char ***words);
// A restart file's sums are dropped unless the same settings were noted, in the same order.
void md_cumulative_note(MdCumulative *cumulative, double setting);
// `copies` is 0 for a style whose ranks all add the same to the sums themselves.
MdStatus md_cumulative_allocate(MdSim *sim, MdCumulative *cumulative, double size, int copies);

// Before each sample. It plans emptying the sums if that is the first.
MdStatus md_cumulative_count(MdSim *sim, MdCumulative *cumulative);
// Plans adding what is pending on all ranks to the sums.
MdStatus md_cumulative_gather(MdSim *sim, MdCumulative *cumulative);
// If output is due: updates the source's array, and writes those rows whose second column, a count, is not 0.
MdStatus md_cumulative_output(MdSim *sim, MdCumulative *cumulative);

// A style's `save` and `restore`.
MdStatus md_cumulative_save(MdSim *sim, MdFix *fix);
void md_cumulative_restore(const MdSim *sim, MdFix *fix, double *state);

#endif

// What the computes with a row for each bond, angle or pair share.
#ifndef MD_COMPUTE_LOCAL_H
#define MD_COMPUTE_LOCAL_H

#include "compute/compute.h"
#include "expr/value.h"
#include "kernel/op/local.h"

typedef struct {
    MdCompute compute;
    MdLocalValues job;
    // Of bonds and angles
    MdValue formula[MD_MOST_LOCAL_VALUES]; // for each value that is MD_LOCAL_ARGUMENT
    MdValue argument;                      // the variable of the keyword `set`
    // Of pairs
    bool is_list, by_radius;
    MdBuffer reach, sweeps;
    double *most_rows;
} MdLocal;

// Gives each atom room for at least so many rows. If it has to, this stalls the device and drops the values.
MdStatus md_local_make_room(MdSim *sim, MdLocal *local, int rows);
// For a job with its kind, group and last quantity: finds the bonds or angles, and plans to bring the ghosts up to
// date.
MdStatus md_local_plan(MdSim *sim, const MdSource *source, MdLocalValues *job);
// Appends a column.
MdStatus md_local_add(MdLocal *local, int quantity);
// compute property/local, if its first attribute is one of pairs.
MdStatus md_local_create_for_pairs(MdSim *sim, MdCompute *compute, MdArgs *args);
MdStatus md_local_init_for_pairs(MdSim *sim, MdCompute *compute);

#endif

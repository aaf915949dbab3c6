#ifndef MD_COMPUTE_ORIENTORDER_ATOM_H
#define MD_COMPUTE_ORIENTORDER_ATOM_H

#include "compute/compute.h"
#include "kernel/op/orientation.h"

typedef struct {
    MdCompute compute;
    MdOrientation orientation;
    double cutoff;
} MdOrientOrder;

// Takes cutoff or nnn, whose NULL is 0, and refuses any other keyword.
MdStatus md_order_keyword(MdArgs *args, double *cutoff, int *neighbours);

#endif

#ifndef MD_COMPUTE_ORIENTORDER_ATOM_H
#define MD_COMPUTE_ORIENTORDER_ATOM_H

#include "compute/compute.h"
#include "kernel/op/orientation.h"

typedef struct {
    MdCompute compute;
    MdOrientation orientation;
    double cutoff;
} MdOrientOrder;

#endif

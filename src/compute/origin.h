// What the computes share that compare each atom with how it was when they were defined.
#ifndef MD_COMPUTE_ORIGIN_H
#define MD_COMPUTE_ORIGIN_H

#include "compute/compute.h"

typedef struct {
    MdCompute compute;
    int origin;     // a field; see kernel/op/diffusion.h
    bool velocity;  // or else the unwrapped position
    double *centre; // if not NULL, positions count from the centre of mass, which is put here
} MdOriginCompute;

// For a style's `create`, once `velocity` and `centre` are set.
MdStatus md_origin_create(MdSim *sim, MdOriginCompute *compute);
// A style's `init`: atoms made since start from where they are now.
MdStatus md_origin_init(MdSim *sim, MdCompute *compute);

#endif

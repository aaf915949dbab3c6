// What a GPU can do at best. No attribute of a device gives its cores, so they come from a table.
#ifndef MD_RUN_CORES_H
#define MD_RUN_CORES_H

#include "backend.h"

enum { MD_UNKNOWN = -1 };

// Each is MD_UNKNOWN where it is not known.
typedef struct {
    double fp32_cores, fp64_cores, tensor_cores;
    double fp32_flops, fp64_flops; // a fused multiply-add counts as two
    double bandwidth;              // bytes a second
} MdPeak;

MdPeak md_peak_of(const MdDeviceInfo *info);

#endif

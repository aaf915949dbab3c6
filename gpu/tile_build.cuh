// The kernel that builds tiled lists (lists.cuh), as the host sees it.
#pragma once

#include "gpu.cuh"

// Whether each pair that the distance filter passes is looked at again: for its types' radius, for exclusions, or in
// double precision so that the list is exactly LAMMPS's.
inline bool md_build_refines(const MdGpu *gpu, const MdListRule &rule) {
    return rule.radius2 || rule.exclusions || gpu->base.precision == MD_DOUBLE;
}

// Bytes of shared memory for a block of so many warps.
int md_build_shared(const MdTiles &tiles, const MdListLayout &layout, bool refines, int warps);

// `extent` bounds the distance of a staged atom from its tile's centre. What does not fit is noted in `needs`, and with
// `halts` also halts the device.
MdStatus md_build_tiles(MdGpu *gpu, const MdListRule &rule, double extent, MdListNeeds *needs, bool halts);

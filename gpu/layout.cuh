// Choosing the tiles and launch shapes from the system and the device. Nothing is timed, so the same system always gets
// the same layout and the same bits.
#pragma once

#include "gpu.cuh"

// From the sorted atoms. It waits for the device.
MdStatus md_layout_measure_density(MdGpu *gpu, const MdBox &box, double radius);
// Sets gpu->layout and the counts and capacities of gpu->tiles, or layout.tiled = false if no tile will do.
// If it may wait for the device, it counts the tiles that a patchy system occupies; else it goes by the last count.
MdStatus md_layout_choose(MdGpu *gpu, const MdListRule &rule, const MdBox &box, bool may_wait);
// Makes room for so many occupied tiles. False if they call for a new choice.
bool md_layout_add_blocks(MdGpu *gpu, int occupied);
// After a capacity has changed: sets tiles.chunks, and tells whether the kernels still fit the device.
bool md_layout_fits(MdGpu *gpu, const MdListRule &rule);
// The largest distance of a staged atom from its tile's centre.
double md_layout_extent(const MdGpu *gpu, const MdBox &box);
// Neighbours of a typical atom.
double md_layout_neighbours(const MdGpu *gpu, const MdListRule &rule, const MdBox &box);
// Lets the persistent kernel take tiles of this many atoms, with more threads. False if it cannot.
bool md_layout_make_room(MdGpu *gpu, int atoms);

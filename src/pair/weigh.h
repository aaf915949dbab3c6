// The sweeps of the pair styles with the weights of special_bonds, for operations that take pairs one at a time.
#ifndef MD_PAIR_WEIGH_H
#define MD_PAIR_WEIGH_H

#include "kernel/op/weighted.h"
#include "system/sim.h"

_Static_assert((int)MD_MOST_ORIGINS >= (int)MD_MAX_TERMS, "any sweep may be weighted");
enum { MD_MOST_WEIGHTED = 2 * MD_MAX_TERMS };

// The lists are shared, so a term can have a weight of its own only where that of special_bonds is a fraction.
MdStatus md_pair_check_weights(const MdSim *sim);
// Returns how many it has filled, at most MD_MOST_WEIGHTED. Many-body styles get none.
int md_pair_weigh(const MdSim *sim, MdWeightedSweep *sweeps);

#endif

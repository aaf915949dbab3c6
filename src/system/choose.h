// Choices among all atoms that come out the same on any number of ranks. They cost each rank a few bits for every atom.
#ifndef MD_SYSTEM_CHOOSE_H
#define MD_SYSTEM_CHOOSE_H

#include "base/memory.h"
#include "system/sim.h"

typedef uint64_t MdBits; // one word of a bit array

static inline MdStatus md_bits_new(MdBits **bits, int64_t count) {
    return MD_NEW(*bits, count / 64 + 1);
}

static inline bool md_bit(const MdBits *bits, int64_t k) {
    return bits[k / 64] >> k % 64 & 1;
}

static inline void md_bit_flip(MdBits *bits, int64_t k) {
    bits[k / 64] ^= (MdBits)1 << k % 64;
}

// Collective. Sets each bit that any rank has set.
MdStatus md_bits_merge(MdComm *comm, MdBits *bits, int64_t count);

// Allocates `count` bits and sets `wanted` of them: the ones that LAMMPS picks on one rank.
MdStatus md_choose_subset(int seed, int64_t count, int64_t wanted, MdBits **picked);

// Collective, on the host copy. Allocates, for each atom among the chosen, its place from 0 when those are in ID order.
// `chosen` may be NULL for all atoms.
MdStatus md_choose_places(const MdSim *sim, const bool *chosen, int64_t **places, int64_t *total);
// Collective. How many are chosen on all ranks.
MdStatus md_choose_count(const MdSim *sim, const bool *chosen, int64_t *total);
// Collective. Narrows the chosen atoms to a random subset of exactly `wanted`.
MdStatus md_choose_atoms(const MdSim *sim, int seed, int64_t wanted, bool *chosen);
// Collective. Widens the chosen atoms to their whole molecules. Molecule ID 0 is no molecule.
MdStatus md_choose_molecules(const MdSim *sim, const char *user, bool *chosen);

#endif

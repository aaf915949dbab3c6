// Bonds and angles. Every atom keeps all those that it is part of (kernel/topology.h), so they move with it and it can
// gather its own force. The calls here act on the host copy: use md_host_atoms before reading and md_edit_atoms before
// changing. Molecule IDs are the field "molecule" (system/atom_style.h).
#ifndef MD_SYSTEM_TOPOLOGY_H
#define MD_SYSTEM_TOPOLOGY_H

#include "kernel/force.h"
#include "system/device.h"

enum { MD_MAX_BONDED_TYPES = 1 << 18 };

typedef struct {
    int types[MD_BONDED_KINDS];
    int64_t count[MD_BONDED_KINDS]; // on all ranks, with those that are switched off
    double weight[2][3];            // of 1-2, 1-3 and 1-4 pairs: [0] for all energies but Coulomb's, [1] for that
    bool trims[2];                  // `special_bonds angle` and `dihedral`, which a run with bonds refuses
} MdTopology;

// A bond or an angle.
typedef struct {
    int64_t atom[3]; // IDs; a bond has two
    int type;
    bool off; // it has no force, but still counts and still makes its atoms special neighbours
} MdBonded;

// "bond" or "angle".
const char *md_bonded_name(MdBondedKind kind);
// The field that holds them, or -1 if there has been none so far.
int md_topology_field(const MdSim *sim, MdBondedKind kind);
// Fails, with a message from `user`, if the atom style has no room for this kind.
MdStatus md_topology_needs(const MdSim *sim, MdBondedKind kind, const char *user);

// The bonds whose first atom, or the angles whose middle atom, this rank owns, in the order of its atoms. It replaces
// *list, which is NULL or from the heap.
MdStatus md_topology_list(const MdSim *sim, MdBondedKind kind, MdBonded **list, int64_t *count);
// Whether all of this rank's have a type that exists.
bool md_topology_is_sound(const MdSim *sim);

// All of these are collective, and none but the last changes the special neighbours.
// Any rank may give any bond or angle, but only one rank should. It fails, changing nothing, if an atom does not exist;
// a dry pass leaves those out instead.
MdStatus md_topology_add(MdSim *sim, MdBondedKind kind, const MdBonded *list, int64_t count);
// The same, after removing all of this kind. To remove, switch off or retype some: list, edit the list, and replace.
MdStatus md_topology_replace(MdSim *sim, MdBondedKind kind, const MdBonded *list, int64_t count);
// After atoms have been removed: removes the bonds and angles that they were part of.
MdStatus md_topology_prune(MdSim *sim);
// Updates sim->topology.count, after atoms have been copied or removed.
MdStatus md_topology_recount(MdSim *sim);
// The bonds and angles that are switched off, on all ranks.
MdStatus md_topology_count_off(const MdSim *sim, int64_t *count);
// Lists each atom's 1-2, 1-3 and 1-4 neighbours anew, as far as the last of these whose weights are not both 1.
MdStatus md_topology_find_specials(MdSim *sim);

// The field of the special neighbours, or -1.
int md_topology_specials(const MdSim *sim);
// Gives the rule that field, and has it hide the special neighbours whose weights are both 0.
void md_topology_set_rule(const MdSim *sim, MdListRule *rule);
// 1, 2 or 3 if the atom with this ID is listed as a 1-2, 1-3 or 1-4 neighbour of this rank's atom i; else 0.
int md_topology_distance(const MdSim *sim, int i, int64_t id);

#endif

// Atoms live on the device. Commands that build or edit a system work on a host copy, in the same order; they get it
// from md_host_atoms or md_edit_atoms (plan/plan.h).
#ifndef MD_SYSTEM_ATOMS_H
#define MD_SYSTEM_ATOMS_H

#include "system/fields.h"

enum { MD_MAX_RANK_ATOMS = 2000000000 }; // owned and ghost
#define MD_LARGEST_ID (INT64_C(1) << 53) // dumps and formulas hold IDs as doubles

// On the host copy.
// Appends an atom at rest, in group all.
MdStatus md_atoms_append(MdSim *sim, int64_t id, int type, const double x[3]);
// Makes atom k what atom order[k] was, for k < count, and drops the rest.
MdStatus md_atoms_select(MdSim *sim, const int *order, int count);
MdStatus md_atoms_remove(MdSim *sim, const bool *doomed);
MdStatus md_atoms_sort_by_id(MdSim *sim);
// For qsort and bsearch, on IDs or on structs that start with one.
int md_compare_ids(const void *a, const void *b);
// Collective. The first updates sim->atom_count.
MdStatus md_atoms_recount(MdSim *sim);
MdStatus md_atoms_largest_id(const MdSim *sim, int64_t *id);

#endif

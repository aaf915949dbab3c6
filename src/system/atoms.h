// The field table. Every per-atom array is registered here, and so is sorted, migrated, copied to ghosts and saved
// without any code of its own.
//
// Atoms live on the device. Commands that build or edit a system work on a host copy, in the same order; they get it
// from md_host_atoms or md_edit_atoms (plan/plan.h).
#ifndef MD_SYSTEM_ATOMS_H
#define MD_SYSTEM_ATOMS_H

#include "system/device.h"

enum { MD_MAX_RANK_ATOMS = 2000000000 }; // owned and ghost
#define MD_LARGEST_ID (INT64_C(1) << 53) // dumps and formulas hold IDs as doubles

enum {
    MD_FIELD_SCRATCH = 0, // on the device only, and meaningless after a rebuild
    MD_FIELD_KEPT = 1,    // stays with its atom through sorting, migration and edits on the host
    MD_FIELD_GHOST = 2,   // copied to ghosts at each rebuild
    MD_FIELD_RESTART = 4  // saved in restart files under its name
};

typedef struct {
    MdView host; // has the fields of `hosted`, and sim->box
    char *name[MD_MAX_FIELDS];
    MdFieldSet used, kept, ghost, restart;
    MdFieldSet hosted; // kept, and the forces
    bool host_current, device_current;
} MdAtoms;

MdStatus md_atoms_start(MdSim *sim);
void md_atoms_stop(MdSim *sim);

// A zeroed field of elements with 4 or 8 bytes.
MdStatus md_field_add(MdSim *sim, const char *name, int bytes, int columns, unsigned flags, int *field);
void md_field_remove(MdSim *sim, int field);
// -1 if there is none.
int md_field_find(const MdSim *sim, const char *name);
// Adds or removes MD_HELD.
MdStatus md_atoms_hold(MdSim *sim, bool wanted);

// On the host copy.
MdStatus md_atoms_reserve(MdSim *sim, int64_t count);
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

// For the planner and the decomposition.
MdStatus md_atoms_reserve_device(MdSim *sim, int64_t count);
MdStatus md_atoms_upload(MdSim *sim);
MdStatus md_atoms_download(MdSim *sim);

#endif

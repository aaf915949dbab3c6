// The work behind the calls of mdrun.h that read and write a simulation. None is collective unless it says so, and all
// start and end with an empty queue.
#ifndef MD_LIBRARY_DATA_H
#define MD_LIBRARY_DATA_H

#include "fix/external.h"
#include "library/instance.h"
#include "plan/edits.h"

// ---- settings.c

// Makes instance->answer this large, and gives its values, which are not cleared.
MdStatus md_answer_rows(Mdrun *instance, int64_t rows, int columns, double **values);
MdStatus md_answer_number(Mdrun *instance, double number);
MdStatus md_library_get(Mdrun *instance, const char *name);
MdStatus md_library_set(Mdrun *instance, const char *name, const MdrunArray *given);
// Of a name such as f_ID.energy: the fix external, and the name from the dot on.
MdStatus md_library_find_part(const MdSim *sim, const char *name, MdExternal **external, const char **part);

// ---- atoms.c

// -1 if no per-atom array has this name.
int md_library_field(const MdSim *sim, const char *name);
MdStatus md_library_need_field(const MdSim *sim, const char *name, int *field);
// Tells the planner that the field has new values.
void md_library_note_edit(Mdrun *instance, int field);
// Makes instance->order current.
MdStatus md_library_order_atoms(Mdrun *instance);
// The first columns of a field as the answer, with the atoms in the order of their IDs.
MdStatus md_library_get_field(Mdrun *instance, int field, int columns);
MdStatus md_library_set_field(Mdrun *instance, const char *name, const MdrunArray *given);
// Collective.
MdStatus md_library_gather(Mdrun *instance, const char *name, const int64_t *ids, int64_t count);
MdStatus md_library_scatter(Mdrun *instance, const char *name, const int64_t *ids, const MdrunArray *given);
MdStatus md_library_create_atoms(Mdrun *instance, const MdrunArray *atoms, bool keeps_outside);

// ---- values.c

// Whether the name is a thermo keyword whose value needs neither the device nor the other ranks.
bool md_library_knows(const Mdrun *instance, const char *name);
// Collective, unless md_library_knows a scalar.
MdStatus md_library_evaluate(Mdrun *instance, const char *name, MdrunShape shape);

// ---- tensors.c

MdStatus md_library_lend(Mdrun *instance, const char *name, int column, bool versioned, void **tensor);
// Waits for the caller's work on the arrays that it has borrowed, and supposes that this has changed them.
MdStatus md_library_await_borrowers(Mdrun *instance);
// Collective. On one rank and within a callback, it leaves its work in the queue.
MdStatus md_library_take(Mdrun *instance, const char *name, const void *tensor);

#endif

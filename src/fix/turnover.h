// What the fixes share that add, remove or retype atoms during a run. They act in MD_PRE_EXCHANGE: each waits for the
// device, plans operations that append atoms or mark them with the type 0, and tells the planner how many there were.
// Only such counts reach the host.
#ifndef MD_FIX_TURNOVER_H
#define MD_FIX_TURNOVER_H

#include "fix/fix.h"
#include "kernel/op/turnover.h"

enum { MD_TURNOVER_VALUES = 8 };

typedef struct {
    double first_step;                // of those on which it acts
    double value[MD_TURNOVER_VALUES]; // the fix's outputs, and whatever else it must remember
} MdTurnoverState;

// The style's struct starts with this.
typedef struct {
    MdFix fix;
    char name[32]; // such as "fix gcmc"
    int every, seed;
    char *region;          // or NULL
    MdSite new_atom;       // its type is 0 unless the fix adds atoms
    MdTurnoverState state; // the fix's state is a copy
} MdTurnover;

#define MD_TURNOVER_STYLE(init, act)                                                                                   \
    .hook = {[MD_INIT] = (init), [MD_PRE_EXCHANGE] = (act)}, .restore = md_turnover_restore

// Comes first in `create`. The fix is to act on the next step. It gets a scalar, or a vector of this length.
MdStatus md_turnover_create(MdSim *sim, MdTurnover *self, int length);
void md_turnover_destroy(MdSim *sim, MdSource *source);
void md_turnover_restore(const MdSim *sim, MdFix *fix, double *state);
// Takes the type of the new atoms, which join the fix's group.
MdStatus md_turnover_type_arg(const MdSim *sim, MdTurnover *self, MdArgs *args);
// Before each run. Fails if a dump, fix or compute could not cope.
MdStatus md_turnover_init(MdSim *sim, MdFix *fix);

bool md_turnover_is_due(const MdSim *sim, const MdTurnover *self);
MdBondedFields md_turnover_bonded_fields(const MdSim *sim);
// 0 if the atom style has none.
int md_turnover_charges(const MdSim *sim);
// Waits for the device, and makes room for so many more atoms on this rank.
MdStatus md_turnover_make_room(MdSim *sim, int atoms);
// Completes the atoms that this rank has added, for which `how` needs only the velocity, and calls md_plan_recount.
MdStatus md_turnover_settle(MdSim *sim, MdCompleteAtoms how, int added, int dropped);
// Once the new atoms are there to stay: lets fixes and computes give them values.
MdStatus md_turnover_introduce(MdSim *sim);
// Sends the state to the device.
MdStatus md_turnover_publish(MdSim *sim, MdTurnover *self);

#endif

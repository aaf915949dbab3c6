// Changes that the library's caller makes on any one rank, while the queue is empty. Every rank must plan alike, so
// they count from the next md_plan_agree_on_edits; on a single rank, at once.
#ifndef MD_PLAN_EDITS_H
#define MD_PLAN_EDITS_H

#include "system/sim.h"

typedef enum {
    MD_EDITED_VALUES = 1,
    MD_EDITED_VELOCITIES = 2,
    MD_EDITED_SETTINGS = 4, // the masses
    MD_EDITED_PAIRS = 8     // what the lists and the ghosts were made from
} MdEdit;

bool md_plan_is_synced(const MdSim *sim);
void md_plan_note_edit(MdSim *sim, MdEdit edit);
// As md_plan_write.
MdStatus md_plan_edit_values(MdSim *sim, double *device, const double *host, int count);
// Collective. Fails for good unless all ranks give the same number for what they are about to do; a command has 0.
MdStatus md_plan_agree_on_edits(MdSim *sim, int call);

#endif

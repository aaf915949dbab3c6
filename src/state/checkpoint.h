// The restart file that a signal asks for. It never replaces the file of another job. Every call is collective.
#ifndef MD_STATE_CHECKPOINT_H
#define MD_STATE_CHECKPOINT_H

#include "system/sim.h"

// Gives the job its ID, and makes sure that a checkpoint of this name can be written. `name` is NULL for the default,
// and must outlive the job. Free job->folder, even after a failure.
MdStatus md_checkpoint_start(const MdSim *sim, const char *name);

// Writes one at the end of the next step, which is about to be planned.
MdStatus md_checkpoint_on_next_step(MdSim *sim);
// Writes one, unless this step has one. *news, for the caller to free, then says where it is.
MdStatus md_checkpoint_ensure(MdSim *sim, char **news);

#endif

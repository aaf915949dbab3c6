// What the checkpoint shares with the files of the restart command.
#ifndef MD_STATE_RESTART_SCHEDULE_H
#define MD_STATE_RESTART_SCHEDULE_H

#include "io/output.h"
#include "state/restart.h"

// The `before_forces` of an output that writes restarts: it makes the field MD_FORCE_VELOCITY if a fix needs that.
MdStatus md_restart_keep_velocities(MdSim *sim, MdOutput *output);
// Removes the field, unless such an output is still due on this step.
void md_restart_drop_velocities(MdSim *sim);
// Even if another restart file is due on this step.
void md_restart_drop_velocities_now(MdSim *sim);

// If the output is a rule of the restart command, replaces *path by the name that it would write on this step, and
// sets *rule.
MdStatus md_restart_next_path(const MdSim *sim, const MdOutput *output, char **path, MdShardRule *rule);

#endif

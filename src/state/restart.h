// Restart files. Every call is collective.
#ifndef MD_STATE_RESTART_H
#define MD_STATE_RESTART_H

#include "expr/source.h"
#include "io/interval.h"
#include "state/archive.h"

// A kept field that a restart from within a run has: the velocities at the time of that step's forces.
#define MD_FORCE_VELOCITY "force_velocity"
// The fields of a file follow the atoms under names with this prefix, until their fix is defined or a run begins.
#define MD_SAVED_FIELD "saved "

// `within_run` says that the file is to continue a run exactly.
MdStatus md_restart_write(MdSim *sim, const MdArchiveTarget *target, bool within_run);
// The name may have % for "base".
MdStatus md_restart_read(MdSim *sim, const char *name);

// Gives a fix or compute that has just been defined the state that a restart file held for its ID and style.
MdStatus md_restart_restore(MdSim *sim, MdSource *source);

// The restart command: one name with a * for the step, or two to use in turn. One rule of each kind can be in force.
MdStatus md_restart_schedule(MdSim *sim, const MdInterval *interval, const char *name, const char *other_name,
                             MdShardRule rule);
void md_restart_cancel(MdSim *sim);

#endif

// What a restart file holds of fixes and computes. After reading, it waits until they are defined or a run begins.
#ifndef MD_STATE_RESTART_SAVED_H
#define MD_STATE_RESTART_SAVED_H

#include "state/archive.h"

MdStatus md_saved_write(MdSim *sim, MdArchive *archive);
// After the atoms.
MdStatus md_saved_read(MdSim *sim, MdArchive *archive);
// Whether a file has been read, and a run with steps has begun since.
bool md_saved_has_run(const MdSim *sim);
// Whether some of its state still waits for a fix or a compute.
bool md_saved_is_unclaimed(const MdSim *sim);

#endif

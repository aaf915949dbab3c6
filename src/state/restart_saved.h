// What a restart file holds of fixes and computes. After reading, it waits until they are defined or a run begins.
#ifndef MD_STATE_RESTART_SAVED_H
#define MD_STATE_RESTART_SAVED_H

#include "state/archive.h"

MdStatus md_saved_write(MdSim *sim, MdArchive *archive);
// After the atoms.
MdStatus md_saved_read(MdSim *sim, MdArchive *archive);

#endif

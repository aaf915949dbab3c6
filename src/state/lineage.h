// Whose a restart file is. Each holds the ID of the job that wrote it and those of the jobs that this one continued, so
// that jobs which share a folder can be told from a chain in which each goes on from the last.
#ifndef MD_STATE_LINEAGE_H
#define MD_STATE_LINEAGE_H

#include "state/archive.h"

// Collective. The second follows the step.
MdStatus md_lineage_write(const MdSim *sim, MdArchive *archive);
MdStatus md_lineage_read(MdSim *sim, MdArchive *archive);

// For an MdReplaceGuard whose context is the simulation: whether the file is this job's own, or holds a state that the
// simulation has since moved on from.
bool md_lineage_supersedes(const char *path, const void *sim);
// After the latest match of a name with * has been read: warns if another match is not of its lineage.
MdStatus md_lineage_check_matches(const MdSim *sim, const char *name);

#endif

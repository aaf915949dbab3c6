// The file of an atomfile variable: sets of a count and as many lines of an atom's ID and its value.
#ifndef MD_IO_ATOM_FILE_H
#define MD_IO_ATOM_FILE_H

#include "expr/table.h"

// Collective. Reads the first set. If *file is set, it must be closed even after a failure. `path` must outlive it.
MdStatus md_atom_file_open(MdSim *sim, const char *path, MdAtomFile **file);

#endif

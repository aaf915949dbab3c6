// Tells VMD and ZnH5MD which chemical elements the atom types are. Left alone, both take type 1 for hydrogen.
#ifndef MD_IO_DUMP_H5MD_SPECIES_H
#define MD_IO_DUMP_H5MD_SPECIES_H

#include "io/hdf5.h"

// ZnH5MD reads the first particle group by name. It needs atomic numbers in every frame as `species`, and fails on a
// dataset that is not in frames, whereas VMD reads only a `species` that is not. So ZnH5MD gets a group of its own,
// with this before its name, in which all else is a soft link. VMD follows none of those.
#define MD_H5MD_ASE_PREFIX ".ase_"

// 0, which both readers show as X, for what is no symbol of an element. Accepts NULL.
int md_atomic_number(const char *symbol);
// Links the box and the time-dependent elements of a particle group into its group for ZnH5MD, if it has one.
MdStatus md_h5md_link_for_ase(hid_t file, const char *group);
// Both arrays go by type, from 1. A type's symbol may be NULL.
MdStatus md_h5md_describe_for_vmd(hid_t file, int types, const bool *present, char *const *symbols);

#endif

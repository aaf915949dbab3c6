// What the commands that act on some of the atoms share.
#ifndef MD_INPUT_SELECT_H
#define MD_INPUT_SELECT_H

#include "expr/value.h"
#include "system/ramp.h"
#include "system/region.h"

// Collective. Makes the host copy current and allocates, for each of its atoms, whether it is in the group and the
// region, which may be NULL.
MdStatus md_select_atoms(MdSim *sim, uint32_t group, MdRegion *region, bool **chosen);
// The same for the atoms for which a variable is not zero. It takes the name.
MdStatus md_select_by_variable(MdSim *sim, MdArgs *args, bool **chosen);
// Collective. As md_value_get_atoms, but leaves *numbers NULL for a constant.
MdStatus md_select_values(MdSim *sim, const MdValue *value, double **numbers);
// Collective. Builds cells and ghosts for this distance, and no lists, so that a map may use kernel/walk.h.
MdStatus md_select_cells(MdSim *sim, double cutoff);

#endif

// What the commands that act on some of the atoms share.
#ifndef MD_INPUT_SELECT_H
#define MD_INPUT_SELECT_H

#include "expr/value.h"
#include "system/region.h"

// Collective. Makes the host copy current and allocates, for each of its atoms, whether it is in the group and the
// region, which may be NULL.
MdStatus md_select_atoms(MdSim *sim, uint32_t group, MdRegion *region, bool **chosen);
// Takes the name of a variable that is written without its v_.
MdStatus md_variable_name_arg(MdArgs *args, MdValue *value);
// Collective. As md_value_get_atoms, but leaves *numbers NULL for a constant.
MdStatus md_select_values(MdSim *sim, const MdValue *value, double **numbers);

// One component of a vector that changes linearly with one coordinate, and is level beyond the two ends.
typedef struct {
    int component, axis;
    double value[2], at[2];
} MdRamp;

// Takes one of `components`, two values, an axis and two coordinates.
MdStatus md_ramp_arg(const MdSim *sim, MdArgs *args, const char *components, MdRamp *ramp);
void md_ramp_scale(MdRamp *ramp, const double unit[3]);
double md_ramp_at(const MdRamp *ramp, double coordinate);

#endif

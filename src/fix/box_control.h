// What the fixes that change the box share, and the keywords that all barostats take.
#ifndef MD_FIX_BOX_CONTROL_H
#define MD_FIX_BOX_CONTROL_H

#include "compute/compute.h"
#include "fix/fix.h"
#include "kernel/op/barostat.h"

extern const char *const md_box_part_names[MD_BOX_PARTS];

// Takes the name of a part of the box, if one comes next, and returns its number; else -1.
int md_box_part_arg(MdArgs *args);
// The parts that the other fixes change.
unsigned md_box_parts_of_others(const MdSim *sim, const MdFix *fix);
// An MD_INIT hook: declares that the box changes, unless another fix changes one of fix->box_parts.
MdStatus md_box_claim(MdSim *sim, MdFix *fix);

typedef struct {
    unsigned parts, coupled; // a bit for each part
    double start[MD_BOX_PARTS], stop[MD_BOX_PARTS], period[MD_BOX_PARTS];
    bool steady;  // each keyword takes one pressure and no Pdamp
    bool by_part; // some part was named by itself, so the target need not be hydrostatic
} MdPressureControl;

// Takes iso, aniso, tri, couple or a part, with its values. Any other word is an error.
MdStatus md_pressure_control_arg(const MdSim *sim, MdArgs *args, MdPressureControl *control);
MdStatus md_pressure_control_check(const MdSim *sim, const MdPressureControl *control, const char *command);
// Whether one pressure drives all axes alike, and no tilt.
bool md_pressure_control_isotropic(const MdSim *sim, const MdPressureControl *control);
// On this step.
MdPressureGoal md_pressure_goal(const MdSim *sim, const MdPressureControl *control, const MdCompute *pressure);

#endif

// fix indent: a sphere, cylinder or plane that pushes atoms away with F = K depth^2.
#include "fix/force.h"
#include "kernel/op/external.h"

#include <string.h>

typedef enum { SPHERE, CYLINDER, PLANE } Shape;

typedef struct {
    MdFix fix;
    MdValue given[4];
    MdIndenter indenter;
} Indent;

static MdStatus read_shape(Indent *self, MdArgs *args) {
    MdIndenter *indenter = &self->indenter;
    int shape = 0, axis = 0, high = 0;
    MD_TRY(md_args_choice(args, "style", "sphere cylinder plane", &shape));
    if (shape != SPHERE)
        MD_TRY(md_args_choice(args, "axis", "x y z", &axis));
    indenter->axes = shape == SPHERE ? 7 : shape == CYLINDER ? 7 - (1 << axis) : 1 << axis;
    indenter->is_plane = shape == PLANE;
    for (int d = 0; d < 3; d++)
        if (indenter->axes >> d & 1)
            MD_TRY(md_value_arg(args, "a coordinate", &self->given[d]));
    if (shape == PLANE)
        MD_TRY(md_args_choice(args, "side", "lo hi", &high));
    indenter->side = high ? -1 : 1;
    return shape == PLANE ? MD_OK : md_value_arg(args, "the radius", &self->given[3]);
}

// As in LAMMPS, `units lattice` scales numbers but not variables.
static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    Indent *self = (Indent *)fix;
    MdIndenter *indenter = &self->indenter;
    int inside = 0;
    double unit[3];
    memcpy(unit, sim->lattice.spacing, sizeof unit);
    MD_TRY(md_args_nonnegative(args, "the stiffness", &indenter->stiffness));
    MD_TRY(read_shape(self, args));
    while (md_args_more(args)) {
        if (md_args_take(args, "side"))
            MD_TRY(md_args_choice(args, "side", "out in", &inside));
        else if (md_args_take(args, "units"))
            MD_TRY(md_lattice_units_arg(&sim->lattice, args, unit));
        else
            return md_args_unknown(args);
    }
    if (inside && !indenter->is_plane)
        indenter->side = -1;
    for (int k = 0; k < 4; k++)
        self->given[k].constant *= unit[k % 3];
    indenter->group = fix->source.group;
    return md_force_outputs(sim, fix, 3, 4);
}

static MdStatus apply(MdSim *sim, MdFix *fix) {
    Indent *self = (Indent *)fix;
    MD_TRY(md_force_operands(sim, self->given, 4, MD_SCALAR, self->indenter.given));
    return md_plan_map(sim, indent, MD_OWNED, MD_WRITE_F, &self->indenter, MD_REPORT(fix->source.scalar, 4));
}

MD_FIX_STYLE(indent) = {"indent", sizeof(Indent), create, MD_FORCE_HOOKS(apply), .has_energy = true};

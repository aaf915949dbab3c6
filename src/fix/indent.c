// fix indent: a sphere, cylinder, cone or plane that pushes atoms away with F = K depth^2.
#include "fix/force.h"
#include "kernel/op/external.h"

#include <string.h>

typedef enum { SPHERE, CYLINDER, CONE, PLANE } Shape;

typedef struct {
    MdFix fix;
    int shape, axis;
    MdValue given[7];
    MdIndenter indenter;
} Indent;

static MdStatus read_shape(Indent *self, MdArgs *args) {
    MdIndenter *indenter = &self->indenter;
    int high = 0;
    MD_TRY(md_args_choice(args, "style", "sphere cylinder cone plane", &self->shape));
    if (self->shape != SPHERE)
        MD_TRY(md_args_choice(args, "axis", "x y z", &self->axis));
    indenter->axes = self->shape == SPHERE ? 7 : self->shape == PLANE ? 1 << self->axis : 7 - (1 << self->axis);
    indenter->is_plane = self->shape == PLANE;
    for (int d = 0; d < 3; d++)
        if (indenter->axes >> d & 1)
            MD_TRY(md_value_arg(args, "a coordinate", &self->given[d]));
    if (self->shape == PLANE)
        MD_TRY(md_args_choice(args, "side", "lo hi", &high));
    indenter->side = high ? -1 : 1;
    const int sizes[] = {[SPHERE] = 1, [CYLINDER] = 1, [CONE] = 4, [PLANE] = 0};
    for (int k = 0; k < sizes[self->shape]; k++)
        MD_TRY(md_value_arg(args, k < 2 ? "the radius" : "an end of the cone", &self->given[3 + k]));
    return MD_OK;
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
    int radial = self->shape == CONE && self->axis == 0, along[7] = {0, 1, 2, radial, radial, self->axis, self->axis};
    for (int k = 0; k < 7; k++)
        self->given[k].constant *= unit[along[k]];
    return md_force_outputs(sim, fix, 3, 4);
}

static MdStatus apply(MdSim *sim, MdFix *fix) {
    Indent *self = (Indent *)fix;
    MD_TRY(md_force_operands(sim, self->given, 7, MD_SCALAR, self->indenter.given));
    MdReduction outputs = md_force_report(sim, fix, fix->source.scalar, 4);
    if (self->shape == CONE)
        return md_plan_atoms(sim, indent_cone, fix->source.group, &self->indenter, outputs);
    return md_plan_atoms(sim, indent, fix->source.group, &self->indenter, outputs);
}

MD_FIX_STYLE(indent) = {"indent", sizeof(Indent), create, MD_FORCE_HOOKS(apply), .has_energy = true};

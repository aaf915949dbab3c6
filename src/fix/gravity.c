// fix gravity: F = m g, with g in units of force over mass. As in LAMMPS, a minimisation leaves it out.
#include "fix/force.h"
#include "kernel/op/external.h"

typedef struct {
    MdFix fix;
    MdValue given[4];
    MdAimGravity aim;
    bool disabled;
} Gravity;

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    Gravity *self = (Gravity *)fix;
    MD_TRY(md_value_arg(args, "the magnitude", &self->given[0]));
    MD_TRY(md_args_choice(args, "style", "chute spherical vector", &self->aim.style));
    for (int k = 0; k <= self->aim.style; k++)
        MD_TRY(md_value_arg(args, "the direction", &self->given[1 + k]));
    self->disabled = md_args_take(args, "disable");
    MD_TRY(md_source_values(sim, &fix->source, 3, &self->aim.g));
    return md_force_outputs(sim, fix, 0, 1);
}

static MdStatus apply(MdSim *sim, MdFix *fix) {
    Gravity *self = (Gravity *)fix;
    MdAimGravity *aim = &self->aim;
    MdGravity gravity = {0};
    double given[4], g[3];
    bool known = true; // to the host
    if (self->disabled)
        return MD_OK;
    MD_TRY(md_force_operands(sim, self->given, 4, MD_SCALAR, aim->given));
    for (int k = 0; k < 4; k++) {
        known &= aim->given[k].kind == MD_OPERAND_CONSTANT;
        given[k] = known ? aim->given[k].constant : 0;
    }
    if (known)
        md_gravity_vector(aim->style, sim->box.dimension, given, g);
    else
        MD_TRY(md_plan_scalar(sim, aim_gravity, aim));
    for (int d = 0; d < 3; d++)
        gravity.g[d] = known ? (MdOperand){.constant = g[d]} : (MdOperand){MD_OPERAND_ADDRESS, .address = aim->g + d};
    return md_plan_atoms(sim, gravity, fix->source.group, &gravity, md_force_report(sim, fix, fix->source.scalar, 1));
}

MD_FIX_STYLE(gravity) = {
    "gravity", sizeof(Gravity), create, .hook = {[MD_SETUP] = apply, [MD_POST_FORCE] = apply}, .has_energy = true,
};

// fix spring/self: ties each atom to where it was when the fix was made, with E = K/2 r^2.
#include "fix/force.h"
#include "kernel/op/external.h"

typedef struct {
    MdFix fix;
    MdValue stiffness;
    MdSelfSpring spring;
} SelfSpring;

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    SelfSpring *self = (SelfSpring *)fix;
    int position = 6;
    MD_TRY(md_value_arg(args, "the stiffness", &self->stiffness));
    self->stiffness.group = fix->source.group;
    if (self->stiffness.kind == MD_VALUE_CONSTANT && self->stiffness.constant <= 0)
        return md_fail("fix spring/self: the stiffness must be positive");
    if (md_args_more(args))
        MD_TRY(md_args_choice(args, "direction", "x y xy z xz yz xyz", &position));
    self->spring.axes = position + 1;
    self->spring.own_weight = self->spring.weight = 1;
    MD_TRY(md_force_outputs(sim, fix, 0, 1));
    MD_TRY(md_source_field(sim, &fix->source, "anchor", 3, MD_FIELD_KEPT | MD_FIELD_RESTART, &self->spring.anchor));
    return md_plan_map(sim, anchor_atoms, MD_OWNED, 0, &self->spring, MD_NO_SUM);
}

static MdStatus apply(MdSim *sim, MdFix *fix) {
    SelfSpring *self = (SelfSpring *)fix;
    MD_TRY(md_value_plan(sim, &self->stiffness, MD_PER_ATOM, &self->spring.stiffness));
    return md_plan_atoms(sim, self_spring, fix->source.group, &self->spring,
                         md_force_report(sim, fix, fix->source.scalar, 1));
}

MD_FIX_STYLE(spring_self) = {"spring/self", sizeof(SelfSpring), create, MD_FORCE_HOOKS(apply), .has_energy = true};

// fix spring: E = K/2 (r - R0)^2, between a group's centre of mass and a point or another group's.
#include "compute/motion.h"
#include "fix/force.h"
#include "kernel/op/external.h"

typedef struct {
    MdFix fix;
    uint32_t partner; // a group, or 0
    MdMotion *own, *other;
    MdSpring spring;
} Spring;

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    Spring *self = (Spring *)fix;
    MdSpring *spring = &self->spring;
    int couples = 0;
    MD_TRY(md_args_choice(args, "style", "tether couple", &couples));
    if (couples) {
        MD_TRY(md_group_arg(&sim->groups, args, &self->partner));
        MD_TRY(md_motion_new(sim, &fix->source, &self->other));
    }
    if (self->partner == fix->source.group)
        return md_fail("fix spring: a group cannot be coupled to itself");
    MD_TRY(md_args_real(args, "the stiffness", &spring->stiffness));
    for (int d = 0; d < 3; d++)
        if (!md_args_take(args, "NULL")) {
            MD_TRY(md_args_real(args, "a coordinate", &spring->point[d]));
            spring->axes |= 1 << d;
        }
    MD_TRY(md_args_nonnegative(args, "the length at rest", &spring->rest));
    MD_TRY(md_motion_new(sim, &fix->source, &self->own));
    MD_TRY(md_force_outputs(sim, fix, 4, 5));
    spring->own = self->own;
    spring->other = self->other;
    spring->outputs = fix->source.scalar;
    return MD_OK;
}

static MdStatus apply(MdSim *sim, MdFix *fix) {
    Spring *self = (Spring *)fix;
    MdShareForce action = {self->own, fix->source.vector, 1}, reaction = {self->other, fix->source.vector, -1};
    MD_TRY(md_motion_measure(sim, fix->source.group, self->own));
    if (self->partner)
        MD_TRY(md_motion_measure(sim, self->partner, self->other));
    MD_TRY(md_plan_scalar(sim, stretch_spring, &self->spring));
    MD_TRY(md_plan_atoms(sim, share_force_by_mass, fix->source.group, &action, MD_NO_SUM));
    return self->partner ? md_plan_atoms(sim, share_force_by_mass, self->partner, &reaction, MD_NO_SUM) : MD_OK;
}

MD_FIX_STYLE(spring) = {"spring", sizeof(Spring), create, MD_FORCE_HOOKS(apply), .has_energy = true};

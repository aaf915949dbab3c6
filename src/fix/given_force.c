// fix setforce, addforce and aveforce.
#include "base/memory.h"
#include "expr/region.h"
#include "fix/force.h"
#include "kernel/op/external.h"
#include "kernel/op/selection.h"

typedef struct {
    MdFix fix;
    MdValue force[3], energy;
    int axes, every;
    char *region;
    int inside; // field
} GivenForce;

static void destroy(MD_UNUSED MdSim *sim, MdSource *source) {
    free(((GivenForce *)source)->region);
}

static MdStatus read_region(MdSim *sim, GivenForce *self, MdArgs *args) {
    if (!self->region)
        MD_TRY(md_source_field(sim, &self->fix.source, "inside", 1, MD_FIELD_SCRATCH, &self->inside));
    return md_region_id_arg(sim, args, &self->region);
}

static MdStatus read_arguments(MdSim *sim, GivenForce *self, MdArgs *args, bool adds) {
    self->fix.source.destroy = destroy;
    self->every = 1;
    for (int d = 0; d < 3; d++)
        if (adds || !md_args_take(args, "NULL")) {
            MD_TRY(md_value_arg(args, "a force", &self->force[d]));
            self->force[d].group = self->fix.source.group;
            self->axes |= 1 << d;
        }
    while (md_args_more(args)) {
        if (md_args_take(args, "region"))
            MD_TRY(read_region(sim, self, args));
        else if (adds && md_args_take(args, "every"))
            MD_TRY(md_args_int(args, "every", 1, INT32_MAX, &self->every));
        else if (adds && md_args_take(args, "energy"))
            MD_TRY(md_value_arg(args, "the energy", &self->energy));
        else
            return md_args_unknown(args);
    }
    self->energy.group = self->fix.source.group;
    return MD_OK;
}

static MdStatus create_setter(MdSim *sim, MdFix *fix, MdArgs *args) {
    MD_TRY(md_force_outputs(sim, fix, 3, 5));
    fix->source.scalar = NULL;
    return read_arguments(sim, (GivenForce *)fix, args, false);
}

static MdStatus create_adder(MdSim *sim, MdFix *fix, MdArgs *args) {
    MD_TRY(md_force_outputs(sim, fix, 3, MD_ADD_FORCE_SUMS));
    fix->virial = fix->source.scalar + MD_ADD_FORCE_VIRIAL;
    return read_arguments(sim, (GivenForce *)fix, args, true);
}

static MdStatus prepare(MdSim *sim, const GivenForce *self, MdGivenForce *job) {
    *job = (MdGivenForce){.inside.constant = 1, .axes = self->axes, .has_energy = self->energy.kind != 0};
    if (self->region) {
        MdMarkRegion mark = {.field = self->inside};
        MD_TRY(md_region_plan(sim, self->region, self->fix.source.style, &mark.region));
        MD_TRY(md_plan_atoms(sim, mark_region, self->fix.source.group, &mark, MD_NO_SUM));
        job->inside = (MdOperand){MD_OPERAND_COLUMN, (int16_t)self->inside};
    }
    MD_TRY(md_force_operands(sim, self->force, 3, MD_PER_ATOM, job->force));
    return md_value_plan(sim, &self->energy, MD_PER_ATOM, &job->energy);
}

static MdStatus set(MdSim *sim, MdFix *fix) {
    MdGivenForce job;
    MD_TRY(prepare(sim, (GivenForce *)fix, &job));
    return md_plan_atoms(sim, set_force, fix->source.group, &job, md_force_report(sim, fix, fix->source.vector, 3));
}

static MdStatus add(MdSim *sim, MdFix *fix) {
    const GivenForce *self = (GivenForce *)fix;
    MdGivenForce job;
    if (sim->step % self->every)
        return MD_OK;
    MD_TRY(prepare(sim, self, &job));
    MD_TRY(md_force_atom_virial(sim, fix, &job.atom_virial));
    MdReduction outputs = md_force_report(sim, fix, fix->source.scalar, MD_ADD_FORCE_SUMS);
    outputs.optional &= self->every == 1; // else they may be read on a later step
    return md_plan_atoms(sim, add_force, fix->source.group, &job, outputs);
}

// The variables are evaluated even if the step is not due, so that fixes whose outputs they read know it in time.
static MdStatus add_at_setup(MdSim *sim, MdFix *fix) {
    const GivenForce *self = (GivenForce *)fix;
    MdGivenForce job;
    return sim->step % self->every ? prepare(sim, self, &job) : add(sim, fix);
}

static MdStatus add_in_minimization(MdSim *sim, MdFix *fix) {
    const GivenForce *self = (GivenForce *)fix;
    for (int d = 0; d < 3; d++)
        if (self->force[d].kind == MD_VALUE_VARIABLE && !self->energy.kind)
            return md_fail("fix addforce: a force from a variable needs the keyword energy in a minimisation");
    return add(sim, fix);
}

static MdStatus average(MdSim *sim, MdFix *fix) {
    MdGivenForce job;
    MD_TRY(prepare(sim, (GivenForce *)fix, &job));
    job.totals = fix->source.vector;
    MD_TRY(md_plan_atoms(sim, total_force, fix->source.group, &job, MD_SUM(fix->source.vector, 4)));
    return md_plan_atoms(sim, average_force, fix->source.group, &job, MD_NO_SUM);
}

MD_FIX_STYLE(setforce) = {"setforce", sizeof(GivenForce), create_setter, MD_FORCE_HOOKS(set)};
MD_FIX_STYLE(aveforce) = {"aveforce", sizeof(GivenForce), create_setter, MD_FORCE_HOOKS(average)};
MD_FIX_STYLE(addforce) = {
    "addforce",
    sizeof(GivenForce),
    create_adder,
    .hook = {[MD_SETUP] = add_at_setup, [MD_POST_FORCE] = add, [MD_MIN_POST_FORCE] = add_in_minimization},
    .has_energy = true,
};

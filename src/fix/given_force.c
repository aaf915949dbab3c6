// fix setforce, addforce, aveforce and efield.
#include "base/memory.h"
#include "expr/region.h"
#include "fix/force.h"
#include "kernel/op/external.h"
#include "kernel/op/selection.h"
#include "system/atom_style.h"

typedef struct {
    MdFix fix;
    MdValue force[3], energy;
    int axes, every;
    char *region;
    int inside;        // field
    bool is_potential; // `energy` is that of a unit charge
} GivenForce;

typedef enum { SETS, ADDS, ELECTRIC } Kind;

static void destroy(MD_UNUSED MdSim *sim, MdSource *source) {
    free(((GivenForce *)source)->region);
}

static MdStatus read_region(MdSim *sim, GivenForce *self, MdArgs *args) {
    if (!self->region)
        MD_TRY(md_source_field(sim, &self->fix.source, "inside", 1, MD_FIELD_SCRATCH, &self->inside));
    return md_region_id_arg(sim, args, &self->region);
}

static bool varies(const GivenForce *self) {
    return (self->force[0].kind | self->force[1].kind | self->force[2].kind) & MD_VALUE_VARIABLE;
}

static MdStatus read_field_energy(GivenForce *self, MdArgs *args, bool is_potential) {
    const char *word = NULL;
    if (!varies(self))
        return md_fail("fix efield: a constant field takes neither energy nor potential, for its energy is known");
    if (self->energy.kind && self->is_potential != is_potential)
        return md_fail("fix efield: give either energy or potential, not both");
    self->is_potential = is_potential;
    MD_TRY(md_args_word(args, "the variable", &word));
    return md_value_parse(word, MD_VALUE_VARIABLE, args->command, &self->energy);
}

static MdStatus read_arguments(MdSim *sim, GivenForce *self, MdArgs *args, Kind kind) {
    self->fix.source.destroy = destroy;
    self->every = 1;
    for (int d = 0; d < 3; d++)
        if (kind != SETS || !md_args_take(args, "NULL")) {
            MD_TRY(md_value_arg(args, kind == ELECTRIC ? "a component of the field" : "a force", &self->force[d]));
            self->force[d].group = self->fix.source.group;
            self->axes |= 1 << d;
        }
    while (md_args_more(args)) {
        if (md_args_take(args, "region"))
            MD_TRY(read_region(sim, self, args));
        else if (kind == ADDS && md_args_take(args, "every"))
            MD_TRY(md_args_int(args, "every", 1, INT32_MAX, &self->every));
        else if (kind == ADDS && md_args_take(args, "energy"))
            MD_TRY(md_value_arg(args, "the energy", &self->energy));
        else if (kind == ELECTRIC && md_args_take(args, "energy"))
            MD_TRY(read_field_energy(self, args, false));
        else if (kind == ELECTRIC && md_args_take(args, "potential"))
            MD_TRY(read_field_energy(self, args, true));
        else
            return md_args_unknown(args);
    }
    self->energy.group = self->fix.source.group;
    return MD_OK;
}

static MdStatus create_setter(MdSim *sim, MdFix *fix, MdArgs *args) {
    MD_TRY(md_force_outputs(sim, fix, 3, 5));
    fix->source.scalar = NULL;
    return read_arguments(sim, (GivenForce *)fix, args, SETS);
}

static MdStatus create_with_energy(MdSim *sim, MdFix *fix, MdArgs *args, Kind kind) {
    MD_TRY(md_force_outputs(sim, fix, 3, MD_ADD_FORCE_SUMS));
    fix->virial = fix->source.scalar + MD_ADD_FORCE_VIRIAL;
    return read_arguments(sim, (GivenForce *)fix, args, kind);
}

static MdStatus create_adder(MdSim *sim, MdFix *fix, MdArgs *args) {
    return create_with_energy(sim, fix, args, ADDS);
}

static MdStatus create_field(MdSim *sim, MdFix *fix, MdArgs *args) {
    int charge = 0;
    MD_TRY(md_atom_style_field(sim, "q", "fix efield", &charge));
    return create_with_energy(sim, fix, args, ELECTRIC);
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
    if (varies(self) && !self->energy.kind)
        return md_fail("fix addforce: a force from a variable needs the keyword energy in a minimisation");
    return add(sim, fix);
}

static MdStatus apply_field(MdSim *sim, MdFix *fix) {
    const GivenForce *self = (GivenForce *)fix;
    MdGivenForce job;
    if (sim->run.minimizes && varies(self) && !self->energy.kind)
        return md_fail("fix efield: a field from a variable needs the keyword energy or potential in a minimisation");
    MD_TRY(prepare(sim, self, &job));
    job.qe2f = sim->units->qe2f;
    job.varies = varies(self);
    job.is_potential = self->is_potential;
    MD_TRY(md_atom_style_field(sim, "q", "fix efield", &job.charge));
    MD_TRY(md_force_atom_virial(sim, fix, &job.atom_virial));
    MdReduction outputs = md_force_report(sim, fix, fix->source.scalar, MD_ADD_FORCE_SUMS);
    return md_plan_atoms(sim, electric_field, fix->source.group, &job, outputs);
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
MD_FIX_STYLE(efield) = {"efield", sizeof(GivenForce), create_field, MD_FORCE_HOOKS(apply_field), .has_energy = true};
MD_FIX_STYLE(addforce) = {
    "addforce",
    sizeof(GivenForce),
    create_adder,
    .hook = {[MD_SETUP] = add_at_setup, [MD_POST_FORCE] = add, [MD_MIN_POST_FORCE] = add_in_minimization},
    .has_energy = true,
};

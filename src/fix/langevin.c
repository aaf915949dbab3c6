// fix langevin: friction and random forces (Schneider and Stoll, Phys. Rev. B 17, 1302).
#include "fix/coupling.h"
#include "kernel/op/values.h"
#include "plan/time.h"

typedef struct {
    MdCoupling coupling;
    double damp;
    MdNoise noise;
    bool zero, tally;
    double *scale;
    MdLangevinForce force;
    double *sums;
    bool has_sums; // of this step already
    bool restored; // from a restart file, with no run since
} Langevin;

// WORK is the sum of POWER * dt over the steps so far.
enum { WORK, POWER, NOISE_ROUNDS, STATE_COUNT };

static MdStatus describe(MdSim *sim, Langevin *self, MdLangevin *langevin) {
    const MdUnits *units = sim->units;
    MdCoupling *coupling = &self->coupling;
    *langevin = (MdLangevin){
        md_noise_key(sim, &self->noise),
        .friction = 1 / (self->damp * units->ftm2v),
        .variance = 24 * units->boltzmann / (sim->dt * units->mvv2e * units->ftm2v),
        .scale = self->scale,
        .sums = self->zero ? self->sums : NULL,
        .dimension = sim->box.dimension,
        .force = self->force.force,
        .negative = "the target temperature of fix langevin is negative or not a number",
    };
    MD_TRY(md_coupling_target(sim, coupling, MD_PER_ATOM, &langevin->target));
    MD_TRY(md_coupling_bias(sim, coupling, &langevin->bias));
    if (langevin->target.kind == MD_OPERAND_CONSTANT && langevin->target.constant > 0 && !self->scale &&
        !sim->atoms.host.mass_field)
        langevin->width = sqrt(langevin->variance * langevin->friction * langevin->target.constant);
    return MD_OK;
}

// If the noise depends on nothing that a step changes, `zero` sums it ahead of the forces, where no atom has to wait.
// Not on a restart file's step, though: a job that continues from it sums the atoms in their order after the rebuild.
static MdStatus pre_neighbor(MdSim *sim, MdFix *fix) {
    Langevin *self = (Langevin *)fix;
    MdLangevin langevin;
    self->has_sums = self->zero && self->coupling.start.kind != MD_VALUE_VARIABLE && !self->coupling.temperature.id &&
                     !(fix->source.group & sim->groups.dynamic) && sim->lost == MD_LOST_ERROR &&
                     !md_plan_rebuilds_afresh(sim);
    if (!self->has_sums)
        return MD_OK;
    MD_TRY(describe(sim, self, &langevin));
    return md_plan_atoms(sim, langevin_noise, fix->source.group, &langevin, MD_SUM(self->sums, 4));
}

// The forces are stored, so that another run or a restart can open with them. Unless `stores`, that happens only if the
// host looks at this step, and they are drawn a second time.
static MdStatus add_new_forces(MdSim *sim, Langevin *self, bool stores) {
    uint32_t group = self->coupling.fix.source.group;
    MdLangevin langevin;
    MD_TRY(describe(sim, self, &langevin));
    if (self->zero && !self->has_sums)
        MD_TRY(md_plan_atoms(sim, langevin_noise, group, &langevin, MD_SUM(self->sums, 4)));
    MD_TRY(md_plan_atoms(sim, langevin, group, &langevin, stores ? MD_NO_SUM : MD_FOR_THE_HOST));
    if (stores)
        return md_plan_atoms(sim, langevin_apply, group, &self->force, MD_NO_SUM);
    langevin.force = 0;
    return md_plan_atoms(sim, langevin, group, &langevin, MD_NO_SUM);
}

static MdStatus post_force(MdSim *sim, MdFix *fix) {
    return add_new_forces(sim, (Langevin *)fix, ((Langevin *)fix)->tally);
}

// A run that follows another opens with the forces that closed it: fresh noise for only half a step would cool the
// system, and no restart could continue bit for bit. A bath at zero temperature has no noise to keep.
static MdStatus setup(MdSim *sim, MdFix *fix) {
    Langevin *self = (Langevin *)fix;
    const MdCoupling *coupling = &self->coupling;
    bool noisy = coupling->start.kind == MD_VALUE_VARIABLE || coupling->start.constant + coupling->stop > 0;
    bool resumed = false;
    MD_TRY(md_value_check(sim, &coupling->start, MD_PER_ATOM, NULL));
    MD_TRY(md_noise_begin(sim, &self->noise, &resumed));
    if (self->restored && sim->step == sim->run.start) // only `run start` carries the tally across a restart
        MD_TRY(md_plan_write(sim, fix->state + WORK, (double[2]){0, 0}, 2 * sizeof(double)));
    self->restored = self->has_sums = false;
    if (!resumed || !noisy)
        return add_new_forces(sim, self, true);
    return md_plan_atoms(sim, langevin_apply, fix->source.group, &self->force, MD_NO_SUM);
}

static MdStatus add_work(MdSim *sim, MdFix *fix, double keep, double time) {
    MdLangevinForce *force = &((Langevin *)fix)->force;
    MD_TRY(md_plan_atoms(sim, langevin_power, fix->source.group, force, MD_SUM(fix->state + POWER, 1)));
    return md_plan_scalar(sim, combine, (&(MdCombine){fix->state + WORK, fix->state + POWER, 1, keep, time}));
}

static MdStatus end_of_step(MdSim *sim, MdFix *fix) {
    return ((Langevin *)fix)->tally ? add_work(sim, fix, 1, sim->dt) : MD_OK;
}

// The energy that the bath has gained, by the trapezoidal rule. As in LAMMPS, reading it on the first step of a run
// starts it from zero.
static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    MdFix *fix = (MdFix *)source;
    if (!((Langevin *)fix)->tally)
        return MD_OK;
    MD_TRY(md_plan_sync_time(sim));
    if (sim->run.active && sim->step == sim->run.start)
        MD_TRY(add_work(sim, fix, 0, 0.5 * sim->dt));
    MD_TRY(md_plan_scalar(sim, combine, (&(MdCombine){source->scalar, fix->state + WORK, 1, 0, -1})));
    return md_plan_scalar(sim, combine, (&(MdCombine){source->scalar, fix->state + POWER, 1, 1, 0.5 * sim->dt}));
}

static MdStatus take_scale(MdSim *sim, MdArgs *args, Langevin *self) {
    int type = 0;
    double ratio = 0;
    MD_TRY(md_type_arg(sim, args, MD_ATOM_TYPES, &type));
    MD_TRY(md_args_positive(args, "the ratio", &ratio));
    if (!self->scale) {
        MD_TRY(md_source_values(sim, &self->coupling.fix.source, (size_t)sim->types + 1, &self->scale));
        MD_TRY(md_plan_scalar(sim, combine, (&(MdCombine){self->scale, NULL, sim->types + 1, .constant = 1})));
    }
    return md_plan_write(sim, self->scale + type, &(double){1 / ratio}, sizeof(double));
}

static MdStatus take_keyword(MdSim *sim, MdArgs *args, Langevin *self) {
    int no = 0;
    if (md_args_take(args, "zero"))
        return md_args_bool(args, "zero", &self->zero);
    if (md_args_take(args, "tally"))
        return md_args_bool(args, "tally", &self->tally);
    if (md_args_take(args, "scale"))
        return take_scale(sim, args, self);
    if (md_args_take(args, "angmom") || md_args_take(args, "omega") || md_args_take(args, "gjf"))
        return md_args_choice(args, args->word[args->next - 1], "no off false", &no);
    return md_args_unknown(args);
}

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    Langevin *self = (Langevin *)fix;
    MdSource *source = &fix->source;
    MD_TRY(md_coupling_target_arg(args, &self->coupling));
    MD_TRY(md_args_positive(args, "damp", &self->damp));
    MD_TRY(md_noise_seed_arg(args, &self->noise));
    while (md_args_more(args))
        MD_TRY(take_keyword(sim, args, self));

    fix->state_count = STATE_COUNT;
    MD_TRY(md_source_values(sim, source, STATE_COUNT, &fix->state));
    MD_TRY(md_source_values(sim, source, 1, &source->scalar));
    MD_TRY(md_source_values(sim, source, 4, &self->sums));
    MD_TRY(md_source_field(sim, source, "force", 3, MD_FIELD_KEPT | MD_FIELD_RESTART, &self->force.force));
    self->noise.rounds = fix->state + NOISE_ROUNDS;
    source->update = update;
    source->adopt = md_source_adopt_zeros;
    source->scalar_extensive = source->is_reservoir = true;
    return md_coupling_create(sim, &self->coupling, NULL, source->group, false);
}

static void restore(MD_UNUSED const MdSim *sim, MdFix *fix, MD_UNUSED double *state) {
    ((Langevin *)fix)->restored = true;
}

MD_FIX_STYLE(langevin) = {
    "langevin",
    sizeof(Langevin),
    create,
    .hook = {[MD_SETUP] = setup,
             [MD_PRE_NEIGHBOR] = pre_neighbor,
             [MD_POST_FORCE] = post_force,
             [MD_END_OF_STEP] = end_of_step},
    .restore = restore,
    MD_COUPLING,
    .needs_timestep = true,
};

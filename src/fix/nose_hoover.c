// fix nvt, npt, nph and nvt/sllod. A step has two halves, which mirror each other around the forces:
//
//     opening: chains, scale v, push the box's rates, strain v, kick, half of the box's move, drift, the other half
//     closing: kick, strain v, measure, push the box's rates, chains, scale v
//
// The opening needs no new measurement, for scaling the velocities only scales the last one. So, unless someone has
// looked in between, the planner moves its scalar work before the closing's `scale v`, and a step has one sum.
#include "fix/nose_hoover.h"

#include "base/log.h"
#include "compute/pressure.h"
#include "fix/coupling.h"
#include "kernel/op/nose_hoover.h"
#include "kernel/op/verlet.h"

#include <string.h>

typedef struct {
    MdCoupling coupling;
    MdNoseHooverSettings settings;
    MdNoseHoover *state; // in device memory
    double atoms;        // at the start of the run, or 0 if a fix changes their number
    struct Found {
        double pressure, tensor[6]; // of the opening, from the remembered reading
        MdFlowGradient gradient[2]; // of the closing and the opening
    } * found;                      // in device memory
    uint64_t velocity_epoch;        // when state->reading was last true
} NoseHoover;

// What one half of a step works with.
typedef struct {
    NoseHoover *self;
    const MdNoseHooverSettings *settings;
    MdThermometer *thermometer;
    MdCompute *pressure; // NULL without a barostat
    uint32_t group;
    bool opening;
} Half;

static MdStatus begin_half(const MdSim *sim, MdFix *fix, bool opening, Half *half) {
    NoseHoover *self = (NoseHoover *)fix;
    *half = (Half){self, &self->settings, .group = fix->source.group, .opening = opening};
    MD_TRY(md_coupling_thermometer(sim, &self->coupling, &half->thermometer));
    return self->settings.barostat ? md_coupling_pressure(sim, &self->coupling, &half->pressure) : MD_OK;
}

static MdChainRule chain_rule(const MdSim *sim, const MdChainSettings *chain, double drag) {
    double dt = sim->dt / chain->loops;
    return (MdChainRule){chain->links, chain->loops, dt, drag > 0 ? 1 - dt * drag / chain->period : 1, chain->period};
}

static MdChains chains_of(const MdSim *sim, const Half *half, const MdReading *from) {
    const MdNoseHooverSettings *settings = half->settings;
    return (MdChains){
        half->self->state,
        chain_rule(sim, &settings->atoms, settings->drag),
        chain_rule(sim, &settings->box, settings->drag),
        from,
        .boltzmann = sim->units->boltzmann,
        .kT = sim->units->boltzmann *
              md_coupling_temperature(sim, &half->self->coupling, settings->start, settings->stop),
        .opening = half->opening,
    };
}

static MdBarostat barostat_of(const MdSim *sim, const Half *half) {
    const MdNoseHooverSettings *settings = half->settings;
    MdNoseHoover *state = half->self->state;
    return (MdBarostat){
        &state->piston,
        md_pressure_goal(sim, &settings->control, half->pressure),
        settings->scaled_tilts,
        settings->mtk,
        settings->control.by_part,
        .resets = settings->reset_every && (sim->step - sim->run.start) % settings->reset_every == 0,
        .opening = half->opening,
        .half_dt = 0.5 * sim->dt,
        .drag = chain_rule(sim, &settings->box, settings->drag).drag,
        .atoms = half->self->atoms > 0 ? half->self->atoms : fmax((double)sim->atom_count, 1),
        .boltzmann = sim->units->boltzmann,
        .nktv2p = sim->units->nktv2p,
        .tracked = half->opening ? &state->reading : half->thermometer->reading,
        .measured = half->thermometer->reading,
        .too_tilted = "the barostat has tilted the box by more than 1.5 lengths: it is too far from equilibrium",
    };
}

static MdStatus push_box(MdSim *sim, const Half *half) {
    MdBarostat barostat = barostat_of(sim, half);
    MD_TRY(md_thermometer_update(sim, half->thermometer));
    MD_TRY(md_source_update(sim, &half->pressure->source, MD_VECTOR));
    return md_plan_scalar(sim, barostat, &barostat);
}

static MdStatus push_box_as_remembered(MdSim *sim, const Half *half) {
    struct Found *found = half->self->found;
    MdBarostat barostat = barostat_of(sim, half);
    barostat.goal.scalar = &found->pressure;
    barostat.goal.tensor = found->tensor;
    barostat.measured = &half->self->state->reading;
    MD_TRY(md_pressure_plan(sim, half->pressure, barostat.measured, &found->pressure, found->tensor));
    return md_plan_scalar(sim, barostat, &barostat);
}

static MdStatus advance_chains(MdSim *sim, const Half *half, const MdReading *from) {
    MdChains chains = chains_of(sim, half, from);
    if (chains.box.links)
        MD_TRY(md_plan_scalar(sim, box_chain, &chains));
    return md_plan_scalar(sim, atom_chain, &chains);
}

static MdStatus scale_velocities(MdSim *sim, const Half *half) {
    const MdNoseHooverSettings *settings = half->settings;
    MdScaleThermal scale = {&half->self->state->factor[half->opening], half->thermometer->bias};
    MdFindGradient find = {&half->self->found->gradient[half->opening], sim->wrap.rate};
    if (!settings->thermostat)
        return MD_OK;
    MD_TRY(md_thermometer_find_bias(sim, half->thermometer));
    if (!settings->sllod)
        return md_plan_atoms(sim, scale_thermal, half->group, &scale, MD_NO_SUM);
    MdSllod sllod = {scale.factor, find.gradient, 0.5 * sim->dt, scale.bias, settings->whole_velocity};
    MD_TRY(md_plan_scalar(sim, find_flow_gradient, &find));
    return md_plan_atoms(sim, sllod, half->group, &sllod, MD_NO_SUM);
}

static MdStatus strain_velocities(MdSim *sim, const Half *half) {
    MdStrainVelocity strain = {&half->self->state->piston.on_velocity, half->thermometer->bias};
    MD_TRY(md_thermometer_find_bias(sim, half->thermometer));
    return md_plan_atoms(sim, strain_velocity, half->group, &strain, MD_NO_SUM);
}

// Whether the remembered reading, rescaled, is all that the pressure needs. It must not depend on who has looked.
static bool knows_pressure(const MdSim *sim, const Half *half) {
    const MdSource *temperature = &half->thermometer->compute.source;
    const char *used = md_pressure_temperature(half->pressure);
    return half->self->velocity_epoch == md_plan_velocity_epoch(sim) && half->thermometer->bias == MD_NO_BIAS &&
           (half->group == MD_GROUP_ALL || half->group == temperature->group) &&
           !(temperature->group & sim->groups.dynamic) && (!used || strcmp(used, temperature->id) == 0);
}

// The opening up to `scale v` and the push of the box, which come in whichever order is possible.
static MdStatus open_baths(MdSim *sim, const Half *half) {
    bool push_early = half->pressure && knows_pressure(sim, half);
    MD_TRY(advance_chains(sim, half, &half->self->state->reading));
    if (push_early)
        MD_TRY(push_box_as_remembered(sim, half));
    MD_TRY(scale_velocities(sim, half));
    return half->pressure && !push_early ? push_box(sim, half) : MD_OK;
}

static MdStatus initial_integrate(MdSim *sim, MdFix *fix) {
    Half half;
    MdVerlet verlet = md_fix_verlet(sim);
    MD_TRY(begin_half(sim, fix, true, &half));
    MD_TRY(open_baths(sim, &half));
    if (!half.pressure)
        return md_plan_atoms(sim, kick_drift, half.group, &verlet, MD_NO_SUM);
    const MdAffine *half_step = half.self->state->piston.half_step;
    MD_TRY(strain_velocities(sim, &half));
    MD_TRY(md_plan_atoms(sim, follow_box, half.settings->dilated, &(MdFollowBox){&half_step[0]}, MD_NO_SUM));
    MD_TRY(md_plan_atoms(sim, kick_drift, half.group, &verlet, MD_NO_SUM));
    return md_plan_atoms(sim, follow_box, half.settings->dilated, &(MdFollowBox){&half_step[1]}, MD_NO_SUM);
}

static MdStatus final_integrate(MdSim *sim, MdFix *fix) {
    Half half;
    MdVerlet verlet = md_fix_verlet(sim);
    MD_TRY(begin_half(sim, fix, false, &half));
    MD_TRY(md_plan_atoms(sim, kick, half.group, &verlet, MD_NO_SUM));
    if (half.pressure) {
        MD_TRY(strain_velocities(sim, &half));
        MD_TRY(push_box(sim, &half));
    }
    MD_TRY(md_thermometer_update(sim, half.thermometer));
    MD_TRY(advance_chains(sim, &half, half.thermometer->reading));
    MD_TRY(scale_velocities(sim, &half));
    half.self->velocity_epoch = md_plan_velocity_epoch(sim);
    return MD_OK;
}

static MdStatus check_sllod(const MdSim *sim, const Half *half) {
    if (!sim->wrap.remap_velocity)
        return md_fail("fix nvt/sllod: it needs a fix deform with 'remap v'");
    if (half->thermometer->bias == MD_NO_BIAS)
        return md_fail("fix nvt/sllod: its temperature must have a bias, as that of compute temp/deform has");
    return MD_OK;
}

static MdStatus setup(MdSim *sim, MdFix *fix) {
    Half half;
    MD_TRY(begin_half(sim, fix, true, &half));
    const MdNoseHooverSettings *settings = half.settings;
    half.self->atoms = md_fixes_change_count(sim) ? 0 : (double)sim->atom_count;
    MdNoseHooverStart start = {
        chains_of(sim, &half, half.thermometer->reading),
        .too_cold = "fix nph: the temperature is too close to zero to give the box a mass; use the keyword ptemp",
    };
    memcpy(start.period, settings->control.period, sizeof start.period);
    memcpy(start.fixed_point, settings->fixed_point, sizeof start.fixed_point);
    if (settings->sllod)
        MD_TRY(check_sllod(sim, &half));
    if (half.pressure) {
        start.barostat = barostat_of(sim, &half);
        MD_TRY(md_source_update(sim, &half.pressure->source, MD_VECTOR));
        if (settings->flips && sim->box.triclinic && sim->flip_beyond == 0)
            sim->flip_beyond = 0.6;
    }
    MD_TRY(md_thermometer_update(sim, half.thermometer));
    half.self->velocity_epoch = md_plan_velocity_epoch(sim);
    return md_plan_scalar(sim, nose_hoover_start, &start);
}

static MdStatus init(MdSim *sim, MdFix *fix) {
    MD_TRY(md_pressure_control_check(sim, &((NoseHoover *)fix)->settings.control, fix->source.style));
    return md_box_claim(sim, fix);
}

static int listed_parts(const MdSim *sim, const MdPressureControl *control) {
    if (!control->parts)
        return 0;
    return control->parts & MD_BOX_TILTS ? MD_BOX_PARTS : md_pressure_control_isotropic(sim, control) ? 1 : 3;
}

static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    const NoseHoover *self = (NoseHoover *)source;
    const MdNoseHooverSettings *settings = &self->settings;
    MdNoseHooverReport report = {
        self->state,
        source->scalar,
        source->vector,
        settings->atoms.links,
        settings->box.links,
        settings->control.parts,
        listed_parts(sim, &settings->control),
        sim->units->nktv2p,
    };
    return md_plan_scalar(sim, nose_hoover_report, &report);
}

// A link that has taken a step is not all zero, so the state shows how long its chain was.
static void fit_chain(const MdSim *sim, const MdFix *fix, const char *keyword, int links, MdChain *chain) {
    int saved = 0;
    for (int j = 0; j < MD_MAX_LINKS; j++)
        if (chain->link[j].position != 0 || chain->link[j].velocity != 0)
            saved = j + 1;
    if (saved && saved != links) {
        md_warn(sim->log, "Fix %s had %s %d in the restart file, so that chain starts at rest", fix->source.id, keyword,
                saved);
        memset(chain->link, 0, sizeof chain->link);
    }
}

static void restore(const MdSim *sim, MdFix *fix, double *values) {
    const MdNoseHooverSettings *settings = &((NoseHoover *)fix)->settings;
    MdNoseHoover *state = (MdNoseHoover *)values;
    fit_chain(sim, fix, "tchain", settings->atoms.links, &state->atoms);
    fit_chain(sim, fix, "pchain", settings->box.links, &state->box);
    if (!settings->control.by_part) // or the strain energy of the old target would stay
        memset(state->piston.sigma, 0, sizeof state->piston.sigma);
}

enum { THERMOSTAT = 1, BAROSTAT = 2, SLLOD = 4 };

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    NoseHoover *self = (NoseHoover *)fix;
    MdNoseHooverSettings *settings = &self->settings;
    MdSource *source = &fix->source;
    settings->sllod = fix->style->variant & SLLOD;
    settings->thermostat = fix->style->variant & THERMOSTAT;
    settings->barostat = fix->style->variant & BAROSTAT;
    MD_TRY(md_nose_hoover_args(sim, args, settings));
    fix->box_parts = settings->control.parts;
    fix->state_count = sizeof(MdNoseHoover) / sizeof(double);
    MD_TRY(md_source_values(sim, source, (size_t)fix->state_count, &fix->state));
    self->state = (MdNoseHoover *)fix->state;
    MD_TRY(md_source_values(sim, source, sizeof *self->found / sizeof(double), (double **)&self->found));

    // The strain energy ends the vector, but is listed only for a target that may need it.
    int entries = 4 * (settings->atoms.links + listed_parts(sim, &settings->control) + settings->box.links);
    source->length = entries + settings->control.by_part;
    if (settings->short_by_default) // LAMMPS's vector has room for three links then
        source->length = entries = 4 * 3;
    source->scalar_extensive = source->is_reservoir = true;
    source->update = update;
    MD_TRY(md_source_values(sim, source, 1, &source->scalar));
    MD_TRY(md_source_values(sim, source, (size_t)entries + 1, &source->vector));
    return md_coupling_create(sim, &self->coupling, settings->sllod ? "temp/deform" : "temp",
                              settings->barostat ? MD_GROUP_ALL : source->group, settings->barostat);
}

#define NOSE_HOOVER_STYLE(name, parts)                                                                                 \
    {                                                                                                                  \
        name, sizeof(NoseHoover), create,                                                                              \
            .hook = {[MD_INIT] = init,                                                                                 \
                     [MD_SETUP] = setup,                                                                               \
                     [MD_INITIAL_INTEGRATE] = initial_integrate,                                                       \
                     [MD_FINAL_INTEGRATE] = final_integrate},                                                          \
            MD_COUPLING, .restore = restore, .integrates = true, .needs_timestep = true, .variant = (parts)            \
    }

MD_FIX_STYLE(nvt) = NOSE_HOOVER_STYLE("nvt", THERMOSTAT);
MD_FIX_STYLE(npt) = NOSE_HOOVER_STYLE("npt", THERMOSTAT | BAROSTAT);
MD_FIX_STYLE(nph) = NOSE_HOOVER_STYLE("nph", BAROSTAT);
MD_FIX_STYLE(nvt_sllod) = NOSE_HOOVER_STYLE("nvt/sllod", THERMOSTAT | SLLOD);

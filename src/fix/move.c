// fix move: prescribes the positions and velocities of a group as functions of time.
#include "kernel/op/move.h"
#include "expr/value.h"
#include "fix/force.h"

#include <string.h>

typedef enum { LINEAR, WIGGLE, ROTATE, TRANSROT, VARIABLE } Law;

enum { ALL_AXES = 7 };

// The motion had lasted for `time` at `step`, and the timestep has been `dt` since. That is 0 before the first step.
typedef struct {
    double step, time, dt;
} Duration;

typedef struct {
    MdFix fix;
    Law law;
    double size[3]; // the velocity, or the amplitude of a wiggle
    double rate;    // in radians
    MdValue displacement[3], velocity[3];
    MdMove job;
    Duration duration; // the fix's state is a copy
} Move;

static double time_at(const Duration *duration, int64_t step, double dt) {
    return duration->time + ((double)step - duration->step) * (duration->dt != 0 ? duration->dt : dt);
}

static MdOperand constant(double value) {
    return (MdOperand){MD_OPERAND_CONSTANT, .constant = value};
}

// For the laws that the host works out.
static void aim(Move *self, double time) {
    MdMove *job = &self->job;
    double sine = sin(self->rate * time), cosine = cos(self->rate * time);
    for (int d = 0; d < 3; d++) {
        job->displacement[d] = constant(self->size[d] * (self->law == WIGGLE ? sine : time));
        job->velocity[d] = constant(self->size[d] * (self->law == WIGGLE ? self->rate * cosine : 1));
    }
    if (job->turn.rate != 0) {
        job->turn.sine = sine;
        job->turn.cosine = cosine;
    }
}

// Gives origins to the atoms that are new in the group.
static MdStatus plan_origins(MdSim *sim, Move *self, const char *refusal) {
    aim(self, time_at(&self->duration, sim->step, sim->dt));
    MdFindOrigins find = {self->job.turn, {0}, self->job.origins, self->fix.source.group, refusal};
    for (int d = 0; d < 3; d++)
        find.displacement[d] = self->job.displacement[d].constant;
    return md_plan_map(sim, find_origins, MD_OWNED, 0, &find, MD_NO_SUM);
}

static MdStatus init(MdSim *sim, MdFix *fix) {
    Move *self = (Move *)fix;
    if (fix->source.group & sim->groups.dynamic)
        return md_fail("fix move: its group must not be dynamic");
    for (int d = 0; d < 3 && self->law == VARIABLE; d++) {
        MD_TRY(md_value_check(sim, &self->displacement[d], MD_PER_ATOM, NULL));
        MD_TRY(md_value_check(sim, &self->velocity[d], MD_PER_ATOM, NULL));
    }
    bool is_invertible = self->law != VARIABLE || !self->job.placed || sim->dry;
    return plan_origins(sim, self,
                        is_invertible ? NULL
                                      : "it has joined the group of a fix move with a variable displacement, and has "
                                        "no starting point. Define the fix anew");
}

static MdStatus adopt(MdSim *sim, MdSource *source) {
    return init(sim, (MdFix *)source);
}

// The step under way is the first with this timestep.
static MdStatus follow_timestep(MdSim *sim, Move *self) {
    Duration *duration = &self->duration;
    if (duration->dt == sim->dt)
        return MD_OK;
    if (duration->dt != 0)
        *duration = (Duration){(double)(sim->step - 1), time_at(duration, sim->step - 1, 0)};
    duration->dt = sim->dt;
    return md_plan_write(sim, self->fix.state, duration, sizeof *duration);
}

static MdStatus initial_integrate(MdSim *sim, MdFix *fix) {
    Move *self = (Move *)fix;
    MdMove *job = &self->job;
    MD_TRY(follow_timestep(sim, self));
    job->verlet = md_fix_verlet(sim);
    if (self->law == VARIABLE) {
        MD_TRY(md_force_operands(sim, self->displacement, 3, MD_PER_ATOM, job->displacement));
        MD_TRY(md_force_operands(sim, self->velocity, 3, MD_PER_ATOM, job->velocity));
    } else {
        aim(self, time_at(&self->duration, sim->step, sim->dt));
    }
    return md_plan_atoms(sim, move, fix->source.group, job, MD_NO_SUM);
}

static MdStatus final_integrate(MdSim *sim, MdFix *fix) {
    const MdMove *job = &((Move *)fix)->job;
    MdKickAlong kick = {md_fix_verlet(sim), ALL_AXES & ~(job->placed | job->driven)};
    return kick.axes ? md_plan_atoms(sim, kick_along, fix->source.group, &kick, MD_NO_SUM) : MD_OK;
}

static MdStatus take_sizes(MdArgs *args, Move *self) {
    for (int d = 0; d < 3; d++) {
        if (self->law != TRANSROT && md_args_take(args, "NULL"))
            continue;
        MD_TRY(md_args_real(args, self->law == WIGGLE ? "an amplitude" : "a velocity", &self->size[d]));
        self->job.placed = self->job.driven |= 1 << d;
    }
    return MD_OK;
}

static MdStatus take_period(MdArgs *args, Move *self) {
    double period = 0;
    MD_TRY(md_args_positive(args, "the period", &period));
    self->rate = 2 * M_PI / period;
    return MD_OK;
}

static MdStatus take_rotation(MdArgs *args, Move *self) {
    MdRotation *turn = &self->job.turn;
    MD_TRY(md_args_reals(args, "a point on the axis", 3, turn->point));
    MD_TRY(md_args_reals(args, "the direction of the axis", 3, turn->axis));
    MD_TRY(take_period(args, self));
    double length = hypot(hypot(turn->axis[0], turn->axis[1]), turn->axis[2]);
    if (length == 0)
        return md_fail("fix move: the direction of the axis must not be zero");
    for (int d = 0; d < 3; d++)
        turn->axis[d] /= length;
    turn->rate = self->rate;
    self->job.placed = self->job.driven = ALL_AXES;
    return MD_OK;
}

static MdStatus take_variables(MdArgs *args, uint32_t group, MdValue values[3], int *axes) {
    for (int d = 0; d < 3; d++) {
        const char *word = NULL;
        if (md_args_take(args, "NULL"))
            continue;
        MD_TRY(md_args_word(args, "NULL or a variable", &word));
        MD_TRY(md_value_parse(word, MD_VALUE_VARIABLE, args->command, &values[d]));
        values[d].group = group;
        *axes |= 1 << d;
    }
    return MD_OK;
}

static MdStatus take_law(MdArgs *args, Move *self) {
    int law = 0;
    MD_TRY(md_args_choice(args, "style", "linear wiggle rotate transrot variable", &law));
    self->law = (Law)law;
    if (law == VARIABLE) {
        MD_TRY(take_variables(args, self->fix.source.group, self->displacement, &self->job.placed));
        return take_variables(args, self->fix.source.group, self->velocity, &self->job.driven);
    }
    if (law != ROTATE)
        MD_TRY(take_sizes(args, self));
    return law == LINEAR ? MD_OK : law == WIGGLE ? take_period(args, self) : take_rotation(args, self);
}

static MdStatus take_arguments(const MdSim *sim, MdArgs *args, Move *self) {
    MdRotation *turn = &self->job.turn;
    double unit[3] = {sim->lattice.spacing[0], sim->lattice.spacing[1], sim->lattice.spacing[2]};
    MD_TRY(take_law(args, self));
    while (md_args_take(args, "units"))
        MD_TRY(md_lattice_units_arg(&sim->lattice, args, unit));
    if (md_args_more(args))
        return md_args_unknown(args);
    for (int d = 0; d < 3; d++) {
        self->size[d] *= unit[d];
        turn->point[d] *= unit[d];
    }
    if (sim->box.dimension == 2 && (self->size[2] != 0 || turn->axis[0] != 0 || turn->axis[1] != 0 ||
                                    self->displacement[2].kind || self->velocity[2].kind))
        return md_fail("fix move: in 2d, atoms cannot move along z, and can rotate only about it");
    return MD_OK;
}

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    Move *self = (Move *)fix;
    MdSource *source = &fix->source;
    MD_TRY(take_arguments(sim, args, self));
    MD_TRY(md_source_field(sim, source, "origin", MD_MOVE_COLUMNS, MD_FIELD_KEPT | MD_FIELD_RESTART, &source->field));
    source->atom_columns = 3;
    source->adopt = adopt;
    self->job.origins = source->field;
    self->duration.step = (double)sim->step;
    fix->state_count = sizeof self->duration / sizeof(double);
    MD_TRY(md_source_values(sim, source, (size_t)fix->state_count, &fix->state));
    MD_TRY(plan_origins(sim, self, NULL));
    return md_plan_write(sim, fix->state, &self->duration, sizeof self->duration);
}

static void restore(MD_UNUSED const MdSim *sim, MdFix *fix, double *state) {
    memcpy(&((Move *)fix)->duration, state, sizeof(Duration));
}

MD_FIX_STYLE(move) = {
    "move",
    sizeof(Move),
    create,
    .hook = {[MD_INIT] = init, [MD_INITIAL_INTEGRATE] = initial_integrate, [MD_FINAL_INTEGRATE] = final_integrate},
    .restore = restore,
    .integrates = true,
    .needs_timestep = true,
};

// fix deform. The shape is a function of time, so the host works it out and the device only takes it over.
#include "expr/value.h"
#include "fix/box_control.h"

#include <limits.h>
#include <string.h>

static const double FLIP_BEYOND = 0.5;

typedef enum { FINAL, DELTA, VEL, ERATE, TRATE, WIGGLE, VARIABLE, SCALE, VOLUME, UNCHANGED } Law;
typedef enum { REMAP_X, REMAP_V, REMAP_NONE } Remap;

// The two faces of an axis. A tilt is held as the faces 0 and tilt, of which only the second moves.
typedef struct {
    double lo, hi;
} Faces;

typedef struct {
    Law law;
    double value[2];
    MdValue variable[2]; // the change and its rate
    Faces start, stop;   // of this run
} Part;

typedef struct {
    MdFix fix;
    int every, remap;
    bool flips;
    Part part[MD_BOX_PARTS];
    MdDeform job;
    MdBox box;     // as it will be when the device has caught up; only true while `foresees`
    bool foresees; // no barostat changes a length along which the box tilts
} Deform;

static Faces faces_of(const MdBox *box, int k) {
    return k < 3 ? (Faces){box->lo[k], box->hi[k]} : (Faces){0, box->tilt[k - 3]};
}

static double size_of(Faces faces) {
    return faces.hi - faces.lo;
}

static Faces grown(Faces faces, int k, double change) {
    return k < 3 ? (Faces){faces.lo - 0.5 * change, faces.hi + 0.5 * change} : (Faces){0, faces.hi + change};
}

static bool is_steady(Law law) {
    return law <= ERATE || law == SCALE;
}

// Where a steady law ends after this time.
static Faces end_of(const Deform *self, int k, double time) {
    const Part *part = &self->part[k];
    const double *value = part->value;
    switch (part->law) {
    case FINAL:
        return (Faces){value[0], value[1]};
    case DELTA:
        return (Faces){part->start.lo + value[0], part->start.hi + value[1]};
    case SCALE:
        return grown(part->start, k, (value[0] - 1) * size_of(part->start));
    case VEL:
        return grown(part->start, k, time * value[0]);
    default:
        return grown(part->start, k, time * value[0] * size_of(self->part[md_part_edge(k)].start));
    }
}

static void set_target(Deform *self, int k, Faces faces) {
    MdShapeTarget *target = &self->job.target;
    if (k < 3) {
        target->lo[k] = faces.lo;
        target->hi[k] = faces.hi;
    } else {
        target->tilt[k - 3] = faces.hi;
    }
}

// For the laws that move both faces alike.
static void set_rate(Deform *self, int k, double rate) {
    self->job.rate[k] = rate;
    if (k < 3)
        self->job.rate[MD_BOX_PARTS + k] = -0.5 * rate;
}

static MdStatus aim_part(MdSim *sim, Deform *self, int k) {
    const Part *part = &self->part[k];
    const double *value = part->value;
    double time = (double)(sim->step - sim->run.start) * sim->dt, progress = md_sim_progress(sim), change[2];
    if (is_steady(part->law)) {
        set_target(self, k,
                   (Faces){part->start.lo + progress * (part->stop.lo - part->start.lo),
                           part->start.hi + progress * (part->stop.hi - part->start.hi)});
        return MD_OK;
    }
    if (part->law == TRATE) {
        change[0] = size_of(part->start) * expm1(value[0] * time);
        change[1] = value[0] * size_of(faces_of(&self->box, k));
    } else if (part->law == WIGGLE) {
        change[0] = value[0] * sin(2 * M_PI * time / value[1]);
        change[1] = 2 * M_PI / value[1] * value[0] * cos(2 * M_PI * time / value[1]);
    } else {
        MD_TRY(md_values_get(sim, part->variable, 2, change));
    }
    set_target(self, k, grown(part->start, k, change[0]));
    set_rate(self, k, change[1]);
    return MD_OK;
}

// The axes with the law `volume` make up, in equal proportion, for the change of the others.
static void aim_volume(const MdSim *sim, Deform *self) {
    const MdShapeTarget *target = &self->job.target;
    double ratio = 1;
    int axes = 0;
    for (int d = 0; d < 3; d++) {
        axes += self->part[d].law == VOLUME;
        if (self->part[d].law < VOLUME)
            ratio *= size_of(self->part[d].start) / (target->hi[d] - target->lo[d]);
    }
    for (int d = 0; d < 3; d++) {
        const Part *part = &self->part[d];
        if (part->law != VOLUME)
            continue;
        Faces faces = grown(part->start, d, ((axes == 2 ? sqrt(ratio) : ratio) - 1) * size_of(part->start));
        set_target(self, d, faces);
        set_rate(self, d, (size_of(faces) / md_box_length(&self->box, d) - 1) / sim->dt);
    }
}

static MdStatus aim(MdSim *sim, Deform *self) {
    const MdShapeTarget *target = &self->job.target;
    for (int k = 0; k < MD_BOX_PARTS; k++)
        if (self->part[k].law < VOLUME)
            MD_TRY(aim_part(sim, self, k));
    aim_volume(sim, self);
    for (int d = 0; d < 3; d++) {
        double length = target->hi[d] - target->lo[d];
        if (target->parts >> d & 1 && !(length > 0 && isfinite(length)))
            return md_fail("fix deform: the box length along %c would become %g", "xyz"[d], length);
        if (!isfinite(target->tilt[d]))
            return md_fail("fix deform: the tilt %s is not finite", md_box_part_names[3 + d]);
    }
    return MD_OK;
}

static MdStatus end_of_step(MdSim *sim, MdFix *fix) {
    Deform *self = (Deform *)fix;
    if (sim->step % self->every != 0)
        return MD_OK;
    MD_TRY(aim(sim, self));
    self->box = md_box_deformed(&self->box, &self->job.target);
    MD_TRY(md_plan_scalar(sim, deform, &self->job));
    if (self->remap != REMAP_X)
        return MD_OK;
    return md_plan_atoms(sim, follow_box, fix->source.group, &(MdFollowBox){self->job.map}, MD_NO_SUM);
}

// Any rebuild flips a box that leans too far. Where the host can foresee that, it calls for one at once.
static MdStatus pre_neighbor(MdSim *sim, MdFix *fix) {
    Deform *self = (Deform *)fix;
    const Part *tilts = self->part + 3;
    bool upsets_others = tilts[MD_XY].law != UNCHANGED || (tilts[MD_XZ].law != UNCHANGED && self->box.tilt[MD_XY] != 0);
    MdFlip flip;
    if (!self->flips || !self->foresees || !md_box_flip(&self->box, FLIP_BEYOND, &flip))
        return MD_OK;
    if (flip.added[MD_YZ] && upsets_others)
        return md_fail("fix deform: yz has grown so far that it must flip, which would disturb the other tilts");
    md_plan_force_rebuild(sim, false);
    return MD_OK;
}

static MdStatus check_part(const MdSim *sim, const Part *part, int k) {
    const char *name = md_box_part_names[k], *boundary = sim->boundary[md_part_edge(k)];
    if (k >= 3 && !sim->box.triclinic)
        return md_fail("fix deform: changing %s needs a triclinic box", name);
    if (md_part_edge(k) >= sim->box.dimension)
        return md_fail("fix deform: a 2d box has no %s to change", name);
    if (!strchr("pf", boundary[0]) || !strchr("pf", boundary[1]))
        return md_fail("fix deform: %s cannot change with a shrink-wrapped boundary", name);
    for (int v = 0; v < 2 && part->law == VARIABLE; v++)
        MD_TRY(md_value_check(sim, &part->variable[v], MD_SCALAR, NULL));
    return MD_OK;
}

// These laws take the time as the steps so far times the timestep.
static MdStatus check_timestep(const MdSim *sim, const Part *part, int k) {
    if (sim->run.minimizes || !md_fixes_change_timestep(sim))
        return MD_OK;
    if (part->law == TRATE || part->law == WIGGLE)
        return md_fail("fix deform: trate and wiggle need a constant timestep. With fix dt/reset, use the style "
                       "variable and the keyword time");
    if (part->law == VEL || part->law == ERATE)
        md_warn(sim->log,
                "fix deform: %s changes by the same amount on every step, so it has the given rate only for the "
                "timestep %g, which fix dt/reset changes",
                md_box_part_names[k], sim->dt);
    return MD_OK;
}

static MdStatus start_part(const MdSim *sim, Deform *self, int k) {
    Part *part = &self->part[k];
    double time = (double)(sim->run.stop - sim->run.start) * sim->dt, *rate = self->job.rate;
    MD_TRY(check_part(sim, part, k));
    if (part->law == TRATE && size_of(part->start) == 0)
        return md_fail("fix deform: trate cannot change a tilt that is zero");
    set_rate(self, k, 0);
    if (!is_steady(part->law))
        return MD_OK;
    part->stop = end_of(self, k, time);
    if (k < 3 && !(size_of(part->stop) > 0))
        return md_fail("fix deform: the box length along %c would end at %g", "xyz"[k], size_of(part->stop));
    if (time > 0)
        rate[k] = (size_of(part->stop) - size_of(part->start)) / time;
    if (time > 0 && k < 3)
        rate[MD_BOX_PARTS + k] = (part->stop.lo - part->start.lo) / time;
    return MD_OK;
}

// A run starts from the present box; one that continues an earlier `run start`, from the box that the fix first saw.
static MdStatus init(MdSim *sim, MdFix *fix) {
    Deform *self = (Deform *)fix;
    Faces first[MD_BOX_PARTS];
    MD_TRY(md_box_claim(sim, fix));
    for (int k = 0; k < MD_BOX_PARTS; k++)
        MD_TRY(check_timestep(sim, &self->part[k], k));
    MD_TRY(md_plan_read(sim, first, fix->state, sizeof first));
    self->box = sim->box;
    self->foresees = !(md_box_parts_of_others(sim, fix) & (self->fix.box_parts >> (3 + MD_YZ) & 1 ? 3 : 1));
    for (int k = 0; k < MD_BOX_PARTS; k++)
        self->part[k].start = sim->run.first == sim->run.start ? faces_of(&sim->box, k) : first[k];
    for (int k = 0; k < MD_BOX_PARTS; k++)
        if (self->part[k].law != UNCHANGED)
            MD_TRY(start_part(sim, self, k));
    sim->wrap.remap_velocity = self->remap == REMAP_V;
    return md_plan_write(sim, self->job.kept_rate, self->job.rate, sizeof self->job.rate);
}

static MdStatus setup(MdSim *sim, MdFix *fix) {
    if (((Deform *)fix)->flips && sim->box.triclinic)
        sim->flip_beyond = FLIP_BEYOND;
    return md_fix_keep_tallies(sim, fix);
}

static MdStatus take_law(MdArgs *args, int k, Part *part) {
    int law = 0;
    const char *word = NULL;
    MD_TRY(md_args_choice(args, "the style",
                          k < 3 ? "final delta vel erate trate wiggle variable scale volume"
                                : "final delta vel erate trate wiggle variable",
                          &law));
    part->law = (Law)law;
    part->value[0] = part->value[1] = 0;
    switch (part->law) {
    case FINAL:
    case DELTA:
        return k < 3 ? md_args_reals(args, "a face", 2, part->value) : md_args_real(args, "the tilt", &part->value[1]);
    case WIGGLE:
        MD_TRY(md_args_real(args, "the amplitude", &part->value[0]));
        return md_args_positive(args, "the period", &part->value[1]);
    case VARIABLE:
        for (int v = 0; v < 2; v++) {
            MD_TRY(md_args_word(args, "a variable", &word));
            MD_TRY(md_value_parse(word, MD_VALUE_VARIABLE, args->command, &part->variable[v]));
        }
        return MD_OK;
    case VOLUME:
        return MD_OK;
    default:
        return md_args_real(args, "the rate or factor", &part->value[0]);
    }
}

static MdStatus take_keyword(const MdSim *sim, MdArgs *args, Deform *self, double unit[3]) {
    int k = md_box_part_arg(args);
    if (k >= 0) {
        self->fix.box_parts |= 1U << k;
        MD_TRY(take_law(args, k, &self->part[k]));
        return check_part(sim, &(Part){UNCHANGED}, k);
    }
    if (md_args_take(args, "remap"))
        return md_args_choice(args, "remap", "x v none", &self->remap);
    if (md_args_take(args, "flip"))
        return md_args_bool(args, "flip", &self->flips);
    if (md_args_take(args, "units"))
        return md_lattice_units_arg(&sim->lattice, args, unit);
    return md_args_unknown(args);
}

static MdStatus take_arguments(const MdSim *sim, MdArgs *args, Deform *self) {
    double unit[3] = {sim->lattice.spacing[0], sim->lattice.spacing[1], sim->lattice.spacing[2]};
    bool keeps_volume = false, drives_length = false;
    self->flips = true;
    for (int k = 0; k < MD_BOX_PARTS; k++)
        self->part[k].law = UNCHANGED;
    MD_TRY(md_args_int(args, "N", 1, INT_MAX, &self->every));
    while (md_args_more(args))
        MD_TRY(take_keyword(sim, args, self, unit));
    for (int k = 0; k < MD_BOX_PARTS; k++) {
        Part *part = &self->part[k];
        part->value[0] *= part->law <= VEL || part->law == WIGGLE ? unit[md_part_axis(k)] : 1;
        part->value[1] *= part->law <= DELTA ? unit[md_part_axis(k)] : 1;
        keeps_volume |= part->law == VOLUME;
        drives_length |= k < 3 && part->law < VOLUME;
    }
    if (keeps_volume && !drives_length)
        return md_fail("fix deform: volume needs another axis whose length changes");
    self->flips &= self->fix.box_parts >> 3 != 0; // a flip would change what a tilt that is not driven holds fixed
    return MD_OK;
}

static void destroy(MdSim *sim, MD_UNUSED MdSource *source) {
    sim->wrap.remap_velocity = false;
    sim->wrap.rate = NULL;
}

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    Deform *self = (Deform *)fix;
    Faces first[MD_BOX_PARTS];
    double *map = NULL;
    if (sim->wrap.rate)
        return md_fail("fix deform: there can be only one");
    MD_TRY(take_arguments(sim, args, self));
    fix->state_count = 2 * MD_BOX_PARTS;
    MD_TRY(md_source_values(sim, &fix->source, (size_t)fix->state_count, &fix->state));
    MD_TRY(md_source_values(sim, &fix->source, MD_BOX_RATES, &self->job.kept_rate));
    MD_TRY(md_source_values(sim, &fix->source, sizeof(MdAffine) / sizeof(double), &map));
    self->job.map = (MdAffine *)map;
    self->job.target.parts = fix->box_parts;
    sim->wrap.rate = self->job.kept_rate;
    sim->wrap.group = fix->source.group;
    fix->source.destroy = destroy;
    for (int k = 0; k < MD_BOX_PARTS; k++)
        first[k] = faces_of(&sim->box, k);
    return md_plan_write(sim, fix->state, first, sizeof first);
}

MD_FIX_STYLE(deform) = {
    "deform",
    sizeof(Deform),
    create,
    .hook = {[MD_INIT] = init, [MD_SETUP] = setup, [MD_PRE_NEIGHBOR] = pre_neighbor, [MD_END_OF_STEP] = end_of_step},
    .needs_timestep = true,
};

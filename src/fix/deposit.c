// fix deposit: adds one atom at a time. The host draws its place as LAMMPS does, and the device says what is near it.
#include "base/memory.h"
#include "base/random.h"
#include "domain/domain.h"
#include "expr/region.h"
#include "expr/value.h"
#include "expr/variable.h"
#include "fix/turnover.h"

#include <inttypes.h>
#include <limits.h>

enum { DEPOSITED, LAST_ID, GENERATOR, HAS_SPARE, SPARE }; // of the state
enum { SKIPPED_DRAWS = 30, MOST_DRAWS = 10000000 };

typedef struct {
    MdTurnover base;
    int64_t wanted;
    int attempts, up;
    bool counts_ids, has_height, has_target, has_warned;
    double height[2], lateral; // above the highest atom within that distance
    double near, rate, v[3][2], target[3];
    double centre[3], sigma; // 0 for a uniform choice
    MdValue test;
    char *coordinate[3]; // the variables that it reads
    double *surveyed;
} Deposit;

static double between(const double range[2], MdPark *park) {
    return range[0] + md_park_uniform(park) * (range[1] - range[0]);
}

static MdStatus find_region(MdSim *sim, const Deposit *self, MdRegionTest *test, double lo[3], double hi[3]) {
    MdRegion *region = NULL;
    MD_TRY(md_region_need(sim, self->base.region, self->base.name, &region));
    MD_TRY(md_region_on_host(sim, region, test));
    md_region_bounds(sim, region, lo, hi);
    return MD_OK;
}

static MdStatus draw_point(MdSim *sim, const Deposit *self, MdPark *park, double x[3]) {
    MdRegionTest test;
    MdBox open = sim->box; // so that no periodic image counts
    double lo[3], hi[3];
    MD_TRY(find_region(sim, self, &test, lo, hi));
    open.periodic[0] = open.periodic[1] = open.periodic[2] = false;
    test.box = &open;
    for (int draw = 0; draw < MOST_DRAWS; draw++) {
        for (int d = 0; d < 3; d++)
            x[d] = self->sigma > 0 ? self->centre[d] + md_park_gaussian(park) * self->sigma
                                   : between((double[]){lo[d], hi[d]}, park);
        if (md_in_region(&test, x))
            return MD_OK;
    }
    return md_fail("fix deposit: none of %d random points was in the region %s", MOST_DRAWS, self->base.region);
}

static MdStatus survey(MdSim *sim, const Deposit *self, const double x[3], double found[MD_SURVEY_VALUES]) {
    MdSurvey job = {{x[0], x[1], x[2]}, self->up, self->lateral * self->lateral};
    MD_TRY(md_plan_map(sim, survey, MD_OWNED, 0, &job, MD_MAXIMUM(self->surveyed, MD_SURVEY_VALUES)));
    return md_plan_read(sim, found, self->surveyed, MD_SURVEY_VALUES * sizeof *found);
}

// Gives the site an ID only if it is free.
static MdStatus attempt(MdSim *sim, const Deposit *self, MdPark *park, MdSite *site) {
    const MdTurnover *base = &self->base;
    double *x = site->x, allowed = 1, found[MD_SURVEY_VALUES];
    MD_TRY(draw_point(sim, self, park, x));
    for (int d = 0; d < 3; d++)
        if (self->coordinate[d])
            MD_TRY(md_variable_set(sim, self->coordinate[d], x[d]));
    if (self->test.kind)
        MD_TRY(md_value_get(sim, &self->test, &allowed));
    if (allowed == 0)
        return MD_OK;
    x[2] *= self->up == 2;
    x[self->up] += ((double)(sim->step + base->every) - base->state.first_step) * sim->dt * self->rate;
    if (self->has_height) {
        MD_TRY(survey(sim, self, x, found));
        x[self->up] = fmax(found[MD_SURVEY_HEIGHT], sim->box.lo[self->up]) + between(self->height, park);
    }
    MD_TRY(survey(sim, self, x, found));
    if (-found[MD_SURVEY_MINUS_R2] >= self->near * self->near)
        site->id = fmax(found[MD_SURVEY_ID], self->counts_ids ? base->state.value[LAST_ID] : 0) + 1;
    return MD_OK;
}

static void draw_velocity(const Deposit *self, MdPark *park, const double x[3], double v[3]) {
    double way[3];
    for (int d = 0; d < 3; d++) {
        v[d] = between(self->v[d], park) * (d <= self->up);
        way[d] = (self->target[d] - x[d]) * (d <= self->up);
    }
    double speed = sqrt(md_dot(v, v)), distance = sqrt(md_dot(way, way));
    for (int d = 0; d < 3 && self->has_target && distance > 0; d++)
        v[d] = way[d] / distance * speed;
}

static MdStatus keep_generator(MdSim *sim, Deposit *self, const MdPark *park) {
    double *value = self->base.state.value;
    value[GENERATOR] = (double)park->state;
    value[HAS_SPARE] = park->has_spare;
    value[SPARE] = park->spare;
    return md_turnover_publish(sim, &self->base);
}

static MdStatus deposit(MdSim *sim, MdFix *fix) {
    Deposit *self = (Deposit *)fix;
    double *value = self->base.state.value;
    MdPark park = {(int64_t)value[GENERATOR], value[HAS_SPARE] != 0, value[SPARE]};
    MdAddAtom add = {self->base.new_atom, md_turnover_charges(sim)};
    MdCompleteAtoms how = {0};
    if (!md_turnover_is_due(sim, &self->base) || value[DEPOSITED] >= (double)self->wanted)
        return MD_OK;
    MD_TRY(md_turnover_make_room(sim, 1));
    for (int k = 0; k < self->attempts && add.site.id == 0; k++)
        MD_TRY(attempt(sim, self, &park, &add.site));
    if (add.site.id == 0) {
        if (!self->has_warned)
            md_warn(sim->log,
                    "fix %s: on step %" PRId64 " all %d attempts to deposit an atom have failed. This is said once",
                    fix->source.id, sim->step, self->attempts);
        self->has_warned = true;
        md_plan_force_rebuild(sim, false);
        return keep_generator(sim, self, &park);
    }
    draw_velocity(self, &park, add.site.x, how.v);
    value[DEPOSITED]++;
    value[LAST_ID] = add.site.id;
    MD_TRY(keep_generator(sim, self, &park));
    int added = md_domain_owner(sim, add.site.x) == md_comm_rank(sim->comm);
    MD_TRY(md_plan_map(sim, add_atom, added, MD_WRITE_X | MD_STORE_MASK, &add, MD_NO_SUM));
    MD_TRY(md_turnover_settle(sim, how, added, 0));
    return md_turnover_introduce(sim);
}

static MdStatus init(MdSim *sim, MdFix *fix) {
    MD_TRY(md_value_check(sim, &((Deposit *)fix)->test, MD_SCALAR, NULL));
    return md_turnover_init(sim, fix);
}

// ---- The command

static MdStatus take_place(Deposit *self, MdArgs *args) {
    bool local = md_args_take(args, "local");
    const char *name = NULL;
    int axis = 0;
    if (local || md_args_take(args, "global")) {
        self->has_height = true;
        self->lateral = INFINITY;
        MD_TRY(md_args_reals(args, "the distance above the highest atom", 2, self->height));
        return local ? md_args_nonnegative(args, "the lateral distance", &self->lateral) : MD_OK;
    }
    if (md_args_take(args, "gaussian")) {
        MD_TRY(md_args_reals(args, "the centre", 3, self->centre));
        return md_args_positive(args, "sigma", &self->sigma);
    }
    if (md_args_take(args, "set")) {
        MD_TRY(md_args_choice(args, "the axis", "x y z", &axis));
        MD_TRY(md_args_id(args, "the variable", &name));
        return md_text_set(&self->coordinate[axis], "%s", name);
    }
    if (md_args_take(args, "var"))
        return md_variable_name_arg(args, &self->test);
    if (md_args_take(args, "near"))
        return md_args_nonnegative(args, "near", &self->near);
    if (md_args_take(args, "rate"))
        return md_args_real(args, "the rate", &self->rate);
    return md_args_take(args, "attempt") ? md_args_int(args, "attempt", 1, INT_MAX, &self->attempts)
                                         : md_args_unknown(args);
}

static MdStatus take_keyword(MdSim *sim, Deposit *self, MdArgs *args, double unit[3]) {
    static const char *const components[] = {"vx", "vy", "vz"};
    for (int d = 0; d < 3; d++)
        if (md_args_take(args, components[d]))
            return md_args_reals(args, components[d], 2, self->v[d]);
    if (md_args_take(args, "target")) {
        self->has_target = true;
        return md_args_reals(args, "the target", 3, self->target);
    }
    if (md_args_take(args, "id")) {
        int rule = 0;
        MD_TRY(md_args_choice(args, "id", "max next", &rule));
        self->counts_ids = rule;
        return MD_OK;
    }
    if (md_args_take(args, "region"))
        return md_region_id_arg(sim, args, &self->base.region);
    return md_args_take(args, "units") ? md_lattice_units_arg(&sim->lattice, args, unit) : take_place(self, args);
}

static void scale(Deposit *self, const double unit[3]) {
    for (int d = 0; d < 3; d++) {
        self->v[d][0] *= unit[d];
        self->v[d][1] *= unit[d];
        self->centre[d] *= unit[d];
        self->target[d] *= unit[d];
    }
    self->height[0] *= unit[self->up];
    self->height[1] *= unit[self->up];
    self->rate *= unit[self->up];
    self->lateral *= unit[0];
    self->near *= unit[0];
    self->sigma *= unit[0];
}

static MdStatus check_region(MdSim *sim, const Deposit *self) {
    MdRegionTest test;
    double lo[3], hi[3], box_lo[3], box_hi[3];
    if (!self->base.region)
        return md_fail("fix deposit: it needs the keyword region");
    MD_TRY(find_region(sim, self, &test, lo, hi));
    md_box_bounds(&sim->box, box_lo, box_hi);
    for (int d = 0; d <= self->up; d++) {
        double rounding = 1e-10 * (box_hi[d] - box_lo[d]);
        if (lo[d] < box_lo[d] - rounding || hi[d] > box_hi[d] + rounding)
            return md_fail("fix deposit: the region %s must lie within the box and stay in place", self->base.region);
    }
    return MD_OK;
}

static void destroy(MdSim *sim, MdSource *source) {
    for (int d = 0; d < 3; d++)
        free(((Deposit *)source)->coordinate[d]);
    md_turnover_destroy(sim, source);
}

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    Deposit *self = (Deposit *)fix;
    MdTurnover *base = &self->base;
    const double *spacing = sim->lattice.spacing;
    double unit[3] = {spacing[0], spacing[1], spacing[2]}, found[MD_SURVEY_VALUES];
    MD_TRY(md_turnover_create(sim, base, 0));
    fix->source.destroy = destroy;
    fix->changes_count = true;
    self->attempts = 10;
    self->up = sim->box.dimension - 1;
    MD_TRY(md_args_long(args, "N", 0, MD_LARGEST_ID, &self->wanted));
    MD_TRY(md_turnover_type_arg(sim, base, args));
    MD_TRY(md_args_int(args, "M", 1, INT_MAX, &base->every));
    MD_TRY(md_args_int(args, "the seed", 1, MD_PARK_LARGEST_SEED, &base->seed));
    while (md_args_more(args))
        MD_TRY(take_keyword(sim, self, args, unit));
    scale(self, unit);
    MD_TRY(check_region(sim, self));
    MD_TRY(md_source_values(sim, &fix->source, MD_SURVEY_VALUES, &self->surveyed));
    MD_TRY(survey(sim, self, self->centre, found));
    base->state.value[LAST_ID] = fmax(found[MD_SURVEY_ID], 0);
    MdPark park = md_park_seed(base->seed);
    for (int k = 0; k < SKIPPED_DRAWS; k++)
        md_park_uniform(&park);
    return keep_generator(sim, self, &park);
}

MD_FIX_STYLE(deposit) = {"deposit", sizeof(Deposit), create, MD_TURNOVER_STYLE(init, deposit)};

// fix ave/dynamics: the mean square displacement, the non-Gaussian parameter and F_s(k, t), at lags that are evenly
// spaced in log t.
//
// Each *level* keeps one time origin for every atom. Level 0 takes a new one every Nevery steps, and each higher level
// `ncount` times less often. A lag belongs to the lowest level whose origins last that long. So only a few steps after
// each origin are touched, and a run needs one more level whenever it has grown `ncount` times longer.
#include "base/memory.h"
#include "compute/com.h"
#include "fix/cumulative.h"
#include "kernel/op/dynamics.h"
#include "kernel/op/fields.h"
#include "state/restart.h"

#include <string.h>

enum { DECADES = 15, MOST_PER_DECADE = 20, COPIES = 32 };

typedef struct {
    MdCumulative cumulative; // every step counts as a sample
    MdLagSample job;
    int per_decade, factor;
    int rows;
    int64_t lag[DECADES * MOST_PER_DECADE + 1];
    double *device_lags, *centre;
    int64_t due;   // no level has anything to do before so many steps have elapsed
    int64_t first; // the step at which this run was set up, until another has passed
} AveDynamics;

// There is one field for each level, and no other.
static const MdOwnedFields *origins_of(const AveDynamics *ave) {
    return &ave->cumulative.averaging.fix.source.owned_fields;
}

static MdStatus add_level(MdSim *sim, AveDynamics *ave) {
    MD_SCOPED char *name = NULL;
    MD_TRY(md_text_set(&name, "origin%d", origins_of(ave)->count));
    return md_source_field(sim, &ave->cumulative.averaging.fix.source, name, 3, MD_FIELD_KEPT | MD_FIELD_RESTART,
                           &(int){0});
}

// The highest level is about to give up the first origin of all, so a new one takes that over.
static MdStatus grow(MdSim *sim, AveDynamics *ave) {
    const MdOwnedFields *origins = origins_of(ave);
    MD_TRY(md_plan_sync(sim));
    MD_TRY(add_level(sim, ave));
    MdFieldPair copy = {origins->field[origins->count - 1], origins->field[origins->count - 2]};
    return md_plan_map(sim, copy_field, MD_OWNED, 0, &copy, MD_NO_SUM);
}

static int rows_up_to(const AveDynamics *ave, int64_t lag) {
    int rows = 0;
    while (rows < ave->rows && ave->lag[rows] <= lag)
        rows++;
    return rows;
}

// Plans the work of the levels that have any now, and finds when that is next so.
static MdStatus plan_levels(MdSim *sim, AveDynamics *ave, int64_t elapsed) {
    const MdOwnedFields *origins = origins_of(ave);
    MdLagSample *job = &ave->job;
    uint32_t group = ave->cumulative.averaging.fix.source.group;
    int64_t below = 0, spacing = ave->cumulative.averaging.every; // of the origins of the level below, and of this one
    ave->due = INT64_MAX;
    if (ave->centre)
        MD_TRY(md_com_plan(sim, group, ave->centre));
    for (int k = 0; k < origins->count && (double)below <= MD_MOST_SAMPLES; k++) {
        int64_t age = elapsed % spacing, lag = age || !elapsed ? age : spacing;
        int row = rows_up_to(ave, lag) - 1, next = rows_up_to(ave, age > below ? age : below);
        bool samples = lag > below && ave->lag[row] == lag;
        if (elapsed == spacing && k == origins->count - 1)
            MD_TRY(grow(sim, ave));
        job->origin = origins->field[k];
        job->row = samples ? row : -1;
        job->renews = !age;
        if (samples || !age)
            MD_TRY(md_plan_atoms(sim, sample_lag, group, job, MD_NO_SUM));
        int64_t wait = (next < ave->rows && ave->lag[next] < spacing ? ave->lag[next] : spacing) - age;
        ave->due = elapsed + wait < ave->due ? elapsed + wait : ave->due;
        below = spacing;
        spacing *= ave->factor;
    }
    return MD_OK;
}

static MdStatus sample(MdSim *sim, AveDynamics *ave) {
    int64_t elapsed = ave->cumulative.samples;
    MD_TRY(md_cumulative_count(sim, &ave->cumulative));
    return elapsed && elapsed < ave->due ? MD_OK : plan_levels(sim, ave, elapsed);
}

static MdStatus init(MdSim *sim, MdFix *fix) {
    const MdCumulative *cumulative = (MdCumulative *)fix;
    if (fix->source.group & sim->groups.dynamic)
        return md_fail("fix ave/dynamics: the group must not be dynamic");
    if (sim->run.minimizes)
        return MD_OK;
    if (md_fixes_change_timestep(sim))
        return md_fail("fix ave/dynamics needs a constant timestep, so it does not work with fix dt/reset");
    if (cumulative->samples > 1 && sim->dt != cumulative->timestep)
        return md_fail("fix ave/dynamics: the timestep has changed from %g to %g. Define the fix again to start anew",
                       cumulative->timestep, sim->dt);
    return MD_OK;
}

// Until a step has passed, each run takes the first origin anew.
static MdStatus setup(MdSim *sim, MdFix *fix) {
    AveDynamics *ave = (AveDynamics *)fix;
    ave->first = sim->step;
    if (ave->cumulative.samples > 1)
        return MD_OK;
    ave->cumulative.samples = 0;
    return sim->step >= ave->cumulative.averaging.start ? sample(sim, ave) : MD_OK;
}

static MdStatus end_of_step(MdSim *sim, MdFix *fix) {
    AveDynamics *ave = (AveDynamics *)fix;
    if (sim->step == ave->first)
        return md_fail("fix ave/dynamics needs every step, so it does not work in a rerun");
    ave->first = -1;
    if (!ave->cumulative.samples && sim->step < ave->cumulative.averaging.start)
        return MD_OK;
    MD_TRY(sample(sim, ave));
    return md_cumulative_output(sim, &ave->cumulative);
}

static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    AveDynamics *ave = (AveDynamics *)source;
    MdCumulative *cumulative = &ave->cumulative;
    int64_t elapsed = cumulative->samples - 1;
    MdLagTable table = {cumulative->sums, ave->device_lags,     ave->job.sets.count, ave->job.wavenumbers,
                        (double)elapsed,  cumulative->timestep, source->array};
    source->rows = rows_up_to(ave, elapsed);
    MD_TRY(md_cumulative_gather(sim, cumulative));
    return md_plan_map(sim, lag_table, source->rows * table.sets, 0, &table, MD_NO_SUM);
}

// Powers of ten to the 1 / per_decade, as whole numbers with two significant digits.
static MdStatus list_lags(MdSim *sim, AveDynamics *ave) {
    double lags[MD_COUNT(ave->lag)][2], spacing = ave->cumulative.averaging.every;
    for (int n = 0; n <= DECADES * ave->per_decade; n++) {
        int zeros = md_max(n / ave->per_decade - 1, 0);
        double lag = round(round(pow(10, (double)n / ave->per_decade - zeros)) * pow(10, zeros));
        if (ave->rows && lag == lags[ave->rows - 1][0])
            continue;
        while (spacing < lag)
            spacing *= ave->factor;
        lags[ave->rows][0] = lag;
        lags[ave->rows][1] = spacing;
        ave->lag[ave->rows++] = (int64_t)lag;
    }
    MD_TRY(md_averaging_table(sim, &ave->cumulative.averaging, 2.0 * ave->rows, &ave->device_lags));
    return md_plan_write(sim, ave->device_lags, lags, (size_t)ave->rows * sizeof *lags);
}

// The first level, and as many more as a restart file has.
static MdStatus add_first_levels(MdSim *sim, AveDynamics *ave) {
    MD_SCOPED char *saved = NULL;
    do {
        MD_TRY(add_level(sim, ave));
        MD_TRY(md_text_set(&saved, MD_SAVED_FIELD "f_%s.origin%d", ave->cumulative.averaging.fix.source.id,
                           origins_of(ave)->count));
    } while (md_field_find(sim, saved) >= 0);
    return MD_OK;
}

static MdStatus allocate(MdSim *sim, AveDynamics *ave) {
    MdCumulative *cumulative = &ave->cumulative;
    MdSource *source = &cumulative->averaging.fix.source;
    MdLagSample *job = &ave->job;
    MD_TRY(list_lags(sim, ave));
    job->size = ave->rows * job->sets.count * (MD_LAG_SCATTERING + job->wavenumbers);
    job->copies = COPIES;
    MD_TRY(md_cumulative_allocate(sim, cumulative, job->size, COPIES));
    job->sums = cumulative->pending;
    source->update = update;
    source->adopt = md_source_adopt_zeros; // which mark new atoms as having no origin yet
    source->varies_in_size = true;
    source->columns = 2 + job->sets.count * (2 + job->wavenumbers);
    MD_TRY(md_averaging_table(sim, &cumulative->averaging, (double)ave->rows * source->columns, &source->array));
    return add_first_levels(sim, ave);
}

static MdStatus write_titles(AveDynamics *ave, char **types) {
    MdAveraging *averaging = &ave->cumulative.averaging;
    MD_SCOPED char *first = NULL, *names = NULL, *suffix = NULL;
    MD_TRY(md_text_set(&first, "# Single-particle dynamics for fix %s", averaging->fix.source.id));
    MD_TRY(md_text_set(&names, "# Time Origins"));
    for (int set = 0; set < ave->job.sets.count; set++) {
        MD_TRY(md_text_set(&suffix, "%s%s", types ? "_" : "", types ? types[set] : ""));
        MD_TRY(md_text_set(&names, "%s MSD%s Alpha2%s", names, suffix, suffix));
        for (int k = 0; k < ave->job.wavenumbers; k++)
            MD_TRY(md_text_set(&names, "%s Fs%s_k%g", names, suffix, ave->job.wavenumber[k]));
    }
    return md_averaging_titles(averaging, first, "# TimeStep Number-of-rows", names);
}

static MdStatus take_wavenumbers(AveDynamics *ave, MdArgs *args) {
    MdLagSample *job = &ave->job;
    do {
        if (job->wavenumbers == MD_MOST_WAVENUMBERS)
            return md_fail("fix ave/dynamics: the limit is %d values of k", MD_MOST_WAVENUMBERS);
        MD_TRY(md_args_positive(args, "k", &job->wavenumber[job->wavenumbers]));
        md_cumulative_note(&ave->cumulative, job->wavenumber[job->wavenumbers++]);
    } while (md_parse_real(md_args_peek(args), &(double){0}));
    return MD_OK;
}

static MdStatus take_keyword(MdSim *sim, AveDynamics *ave, MdArgs *args, char ***types, bool *com) {
    if (md_args_take(args, "k"))
        return take_wavenumbers(ave, args);
    if (md_args_take(args, "types"))
        return md_cumulative_types_arg(sim, &ave->cumulative, args, &ave->job.sets, types);
    if (md_args_take(args, "com"))
        return md_args_bool(args, "com", com);
    if (md_args_take(args, "nlag"))
        return md_args_int(args, "nlag", 1, MOST_PER_DECADE, &ave->per_decade);
    if (md_args_take(args, "ncount"))
        return md_args_int(args, "ncount", 2, 10, &ave->factor);
    if (strcmp(md_args_peek(args), "ave") == 0)
        return md_args_unknown(args);
    return md_averaging_keyword(sim, &ave->cumulative.averaging, args);
}

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    AveDynamics *ave = (AveDynamics *)fix;
    MdCumulative *cumulative = &ave->cumulative;
    char **types = NULL;
    bool com = false;
    ave->job = (MdLagSample){.sets = {1, {1}, {MD_MAX_TYPES}}};
    ave->per_decade = 6;
    ave->factor = 4;
    MD_TRY(md_cumulative_create(cumulative, args));
    while (md_args_more(args))
        MD_TRY(take_keyword(sim, ave, args, &types, &com));
    md_cumulative_note(cumulative, ave->per_decade);
    md_cumulative_note(cumulative, ave->factor);
    md_cumulative_note(cumulative, com);
    if (com)
        MD_TRY(md_source_values(sim, &fix->source, MD_COM_VALUES, &ave->centre));
    ave->job.about.centre = ave->centre;
    MD_TRY(allocate(sim, ave));
    return write_titles(ave, types);
}

MD_FIX_STYLE(ave_dynamics) = {"ave/dynamics",
                              sizeof(AveDynamics),
                              create,
                              {[MD_INIT] = init, [MD_SETUP] = setup, [MD_END_OF_STEP] = end_of_step},
                              .save = md_cumulative_save,
                              .restore = md_cumulative_restore};

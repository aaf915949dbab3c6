// fix ave/correlate/long: multiple-tau correlations. Level 0 has the samples, and each further level the means of
// blocks of `ncount` values of the level below. Every level is correlated as in fix ave/correlate, for `nlen` lags.
#include "base/memory.h"
#include "fix/ave_correlate.h"
#include "fix/cumulative.h"
#include "plan/time.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_LEVELS = 64, MOST_LAGS = 1 << 20 };

typedef struct {
    MdCumulative cumulative; // its sums hold, for each level, the history and the sums of an MdCorrelate
    int type, levels, lags, block;
    int pending; // samples
    MdCorrelate job;
    double *table; // of all levels
} AveCorrelateLong;

static double *history_of(const AveCorrelateLong *ave, int level) {
    return ave->cumulative.sums + (int64_t)level * (ave->cumulative.size / ave->levels);
}

// With `tabulates` it also fills the table of each level that has had a value.
static MdStatus add_products(MdSim *sim, AveCorrelateLong *ave, bool tabulates) {
    MdCorrelate job = ave->job;
    job.to = ave->cumulative.samples;
    job.from = job.to - ave->pending;
    job.every = ave->cumulative.averaging.every;
    ave->pending = 0;
    for (int level = 0; level < ave->levels && job.to > (tabulates ? 0 : job.from); level++) {
        double *history = history_of(ave, level);
        MdCoarsen means = {job.history, history, job.capacity, job.values, ave->block, job.from};
        if (level)
            MD_TRY(md_plan_map(sim, coarsen, (int)(job.to - job.from) * job.values, 0, &means, MD_NO_SUM));
        job.history = history;
        job.sums = history + (int64_t)job.capacity * job.values;
        job.table = tabulates ? ave->table + (int64_t)level * ave->lags * (job.pair_count + 2) : NULL;
        MD_TRY(md_plan_map(sim, correlate, ave->lags * job.pair_count, 0, &job, MD_NO_SUM));
        job.from /= ave->block;
        job.to /= ave->block;
        job.every *= ave->block;
    }
    return MD_OK;
}

// A row has a time, a count that is not printed, and the means.
static void print_lag(MdAveraging *averaging, MD_UNUSED int lag, const double *row) {
    md_text_file_print(&averaging->file, "%g", row[0]);
    md_averaging_print_row(averaging, row + 2, ((AveCorrelateLong *)averaging)->job.pair_count);
}

// As in LAMMPS, the highest level that has had a value is left out, unless it is the only one.
static MdStatus write_table(MdSim *sim, AveCorrelateLong *ave) {
    MD_SCOPED double *table = NULL;
    MD_SCOPED char *heading = NULL;
    size_t columns = (size_t)ave->job.pair_count + 2;
    int highest = 0, rows = 0;
    for (int64_t n = ave->cumulative.samples / ave->block; n && highest < ave->levels - 1; n /= ave->block)
        highest++;
    int all = md_max(highest, 1) * ave->lags;
    MD_TRY(add_products(sim, ave, true));
    MD_TRY(md_averaging_fetch(sim, ave->table, all * columns, &table));
    MD_TRY(md_plan_sync_time(sim));
    for (int k = 0; k < all; k++) {
        double *row = table + k * columns;
        row[0] *= sim->dt;
        if (row[1] > 0 && (k < ave->lags || k % ave->lags >= ave->lags / ave->block))
            memmove(table + rows++ * columns, row, columns * sizeof *row);
    }
    MD_TRY(md_text_set(&heading, "# Timestep: %" PRId64 "\n", sim->step));
    return md_averaging_write(sim, &ave->cumulative.averaging, heading, table, rows, (int)columns, print_lag);
}

static MdStatus end_of_step(MdSim *sim, MdFix *fix) {
    AveCorrelateLong *ave = (AveCorrelateLong *)fix;
    MdCumulative *cumulative = &ave->cumulative;
    int64_t sample = cumulative->samples;
    if (!md_averaging_due(sim, &cumulative->averaging))
        return MD_OK;
    MD_TRY(md_cumulative_count(sim, cumulative));
    MD_TRY(md_averaging_store(sim, &cumulative->averaging,
                              history_of(ave, 0) + sample % ave->job.capacity * ave->job.values));
    ave->pending = sample ? ave->pending + 1 : 1;
    if (cumulative->averaging.path && sim->step % cumulative->frequency == 0)
        return write_table(sim, ave);
    return ave->pending == MD_MOST_PENDING ? add_products(sim, ave, false) : MD_OK;
}

static MdStatus save(MdSim *sim, MdFix *fix) {
    AveCorrelateLong *ave = (AveCorrelateLong *)fix;
    if (ave->cumulative.samples)
        MD_TRY(add_products(sim, ave, false));
    return md_cumulative_save(sim, fix);
}

static MdStatus take_keyword(MdSim *sim, AveCorrelateLong *ave, MdArgs *args) {
    if (md_args_take(args, "type"))
        return md_args_choice(args, "type", MD_CORRELATE_TYPES, &ave->type);
    if (md_args_take(args, "ncorr"))
        return md_args_int(args, "ncorr", 1, MOST_LEVELS, &ave->levels);
    if (md_args_take(args, "nlen"))
        return md_args_int(args, "nlen", 1, MOST_LAGS, &ave->lags);
    if (md_args_take(args, "ncount"))
        return md_args_int(args, "ncount", 1, MOST_LAGS, &ave->block);
    if (strcmp(md_args_peek(args), "ave") == 0 || strcmp(md_args_peek(args), "title3") == 0)
        return md_args_unknown(args);
    return md_averaging_keyword(sim, &ave->cumulative.averaging, args);
}

static MdStatus allocate(MdSim *sim, AveCorrelateLong *ave) {
    MdCorrelate *job = &ave->job;
    double lags = (double)ave->levels * ave->lags;
    job->prefactor = 1;
    job->capacity = ave->lags + MD_MOST_PENDING;
    MD_TRY(md_averaging_table(sim, &ave->cumulative.averaging, lags * (job->pair_count + 2), &ave->table));
    return md_cumulative_allocate(sim, &ave->cumulative,
                                  (double)ave->levels * job->capacity * job->values + lags * job->pair_count, 0);
}

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    AveCorrelateLong *ave = (AveCorrelateLong *)fix;
    MdCumulative *cumulative = &ave->cumulative;
    MdAveraging *averaging = &cumulative->averaging;
    MD_SCOPED char *first = NULL, *names = NULL;
    ave->levels = 20;
    ave->lags = 16;
    ave->block = 2;
    MD_TRY(md_cumulative_create(cumulative, args));
    MD_TRY(md_averaging_values(sim, averaging, args, MD_SCALAR));
    while (md_args_more(args))
        MD_TRY(take_keyword(sim, ave, args));
    if (ave->lags % ave->block)
        return md_fail("fix ave/correlate/long: nlen must be a multiple of ncount");
    const int settings[] = {ave->type, ave->levels, ave->lags, ave->block, averaging->count};
    for (int k = 0; k < MD_COUNT(settings); k++)
        md_cumulative_note(cumulative, settings[k]);
    MD_TRY(md_text_set(&first, "# Time-correlated data for fix %s", fix->source.id));
    MD_TRY(md_text_set(&names, "# Time"));
    MD_TRY(md_correlate_list_pairs(sim, averaging, ave->type, &ave->job, &names));
    MD_TRY(allocate(sim, ave));
    return md_averaging_titles(averaging, first, names, NULL);
}

MD_FIX_STYLE(ave_correlate_long) = {
    "ave/correlate/long", sizeof(AveCorrelateLong),        create, MD_AVERAGING_HOOKS(end_of_step),
    .save = save,         .restore = md_cumulative_restore};

// fix ave/correlate: C_ij(lag) = prefactor <V_i(t) V_j(t + lag)>, for Nrepeat lags that are Nevery steps apart.
#include "fix/ave_correlate.h"

#include "base/memory.h"

#include <inttypes.h>

enum { AUTO, UPPER, LOWER, AUTO_UPPER, AUTO_LOWER, FULL, FIRST };

typedef struct {
    MdAveraging averaging;
    int type, lags;
    int frequency; // of output; the samples follow the schedule of `averaging`
    double *history;
    MdCorrelate job; // its samples from `from` to `to` are pending
} AveCorrelate;

static bool is_pair(int type, int i, int j) {
    bool wanted[] = {i == j, i<j, i> j, i <= j, i >= j, true, i == 0};
    return wanted[type];
}

static void print_lag(MdAveraging *averaging, int lag, const double *row) {
    int pairs = ((AveCorrelate *)averaging)->job.pair_count;
    md_text_file_print(&averaging->file, "%d %.0f %.0f", lag + 1, row[0], row[1]);
    for (int pair = 0; pair < pairs && row[1] == 0; pair++)
        md_text_file_print(&averaging->file, " 0.0");
    md_averaging_print_row(averaging, row + 2, row[1] == 0 ? 0 : pairs);
}

static MdStatus write_table(MdSim *sim, AveCorrelate *ave) {
    const MdSource *source = &ave->averaging.fix.source;
    MD_SCOPED double *table = NULL;
    MD_SCOPED char *heading = NULL;
    MD_TRY(md_averaging_fetch(sim, source->array, (size_t)ave->lags * source->columns, &table));
    MD_TRY(md_text_set(&heading, "%" PRId64 " %d\n", sim->step, ave->lags));
    return md_averaging_write(sim, &ave->averaging, heading, table, ave->lags, source->columns, print_lag);
}

static MdStatus add_products(MdSim *sim, AveCorrelate *ave, double *table) {
    ave->job.table = table;
    MD_TRY(md_plan_map(sim, correlate, ave->lags * ave->job.pair_count, 0, &ave->job, MD_NO_SUM));
    ave->job.from = ave->job.to;
    return MD_OK;
}

static MdStatus end_of_step(MdSim *sim, MdFix *fix) {
    AveCorrelate *ave = (AveCorrelate *)fix;
    MdAveraging *averaging = &ave->averaging;
    MdCorrelate *job = &ave->job;
    if (!md_averaging_due(sim, averaging))
        return MD_OK;
    MD_TRY(md_averaging_store(sim, averaging, ave->history + job->to++ % job->capacity * job->values));
    if (sim->step % ave->frequency)
        return job->to - job->from == MD_MOST_PENDING ? add_products(sim, ave, NULL) : MD_OK;
    MD_TRY(add_products(sim, ave, fix->source.array));
    if (averaging->mode == MD_AVE_ONE) // the last sample of a period is also the first of the next
        job->origin = job->from = job->to - 1;
    return averaging->path ? write_table(sim, ave) : MD_OK;
}

MdStatus md_correlate_list_pairs(MdSim *sim, MdAveraging *averaging, int type, MdCorrelate *job, char **names) {
    MD_SCOPED double *pairs = NULL;
    double *on_device = NULL;
    int count = 0;
    for (int i = 0; i < averaging->count; i++)
        for (int j = 0; j < averaging->count; j++)
            if (is_pair(type, i, j)) {
                MD_TRY(MD_RESIZE(pairs, 2 * count + 2));
                pairs[2 * count] = i;
                pairs[2 * count++ + 1] = j;
                MD_TRY(md_text_set(names, "%s %s*%s", *names, averaging->values[i].text, averaging->values[j].text));
            }
    if (!count)
        return md_fail("fix %s: the types upper and lower need at least two values", averaging->fix.source.style);
    MD_TRY(md_averaging_table(sim, averaging, 2 * count, &on_device));
    job->pairs = on_device;
    job->pair_count = count;
    job->values = averaging->count;
    return md_plan_write(sim, on_device, pairs, 2 * (size_t)count * sizeof(double));
}

// And writes the titles that name them.
static MdStatus list_pairs(MdSim *sim, AveCorrelate *ave) {
    MdAveraging *averaging = &ave->averaging;
    MD_SCOPED char *first = NULL, *names = NULL;
    MD_TRY(md_text_set(&first, "# Time-correlated data for fix %s", averaging->fix.source.id));
    MD_TRY(md_text_set(&names, "# Index TimeDelta Ncount"));
    MD_TRY(md_correlate_list_pairs(sim, averaging, ave->type, &ave->job, &names));
    return md_averaging_titles(averaging, first, "# Timestep Number-of-time-windows", names);
}

static MdStatus allocate(MdSim *sim, AveCorrelate *ave) {
    MdAveraging *averaging = &ave->averaging;
    MdSource *source = &averaging->fix.source;
    MdCorrelate *job = &ave->job;
    source->rows = ave->lags;
    source->columns = job->pair_count + 2;
    MD_TRY(md_averaging_table(sim, averaging, (double)source->rows * source->columns, &source->array));
    MD_TRY(md_averaging_table(sim, averaging, (double)ave->lags * job->pair_count, &job->sums));
    job->capacity = ave->lags + MD_MOST_PENDING;
    job->every = averaging->every;
    MD_TRY(md_averaging_table(sim, averaging, (double)job->capacity * job->values, &ave->history));
    job->history = ave->history;
    return add_products(sim, ave, source->array); // of no samples, which gives the column of times
}

static MdStatus take_keyword(MdSim *sim, AveCorrelate *ave, MdArgs *args) {
    if (md_args_take(args, "type"))
        return md_args_choice(args, "type", MD_CORRELATE_TYPES, &ave->type);
    if (md_args_take(args, "prefactor"))
        return md_args_real(args, "the prefactor", &ave->job.prefactor);
    return md_averaging_keyword(sim, &ave->averaging, args);
}

static void start_over(MdSource *source) {
    MdCorrelate *job = &((AveCorrelate *)source)->job;
    md_averaging_start_over(source);
    job->origin = job->from = job->to = 0;
}

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    AveCorrelate *ave = (AveCorrelate *)fix;
    MdAveraging *averaging = &ave->averaging;
    ave->job.prefactor = 1;
    MD_TRY(md_averaging_intervals(averaging, args));
    MD_TRY(md_averaging_values(sim, averaging, args, MD_SCALAR));
    while (md_args_more(args))
        MD_TRY(take_keyword(sim, ave, args));
    fix->source.start_over = start_over;
    ave->lags = averaging->repeats;
    ave->frequency = averaging->frequency;
    averaging->repeats = 1;
    averaging->frequency = averaging->every;
    if (averaging->mode == MD_AVE_WINDOW)
        return md_fail("fix ave/correlate: ave must be one or running");
    if (averaging->mode == MD_AVE_ONE && ave->lags - 1 > ave->frequency / averaging->every)
        return md_fail("fix ave/correlate: with 'ave one', Nfreq must be at least (Nrepeat - 1) times Nevery");
    MD_TRY(list_pairs(sim, ave));
    return allocate(sim, ave);
}

MD_FIX_STYLE(ave_correlate) = {"ave/correlate", sizeof(AveCorrelate), create, MD_AVERAGING_HOOKS(end_of_step)};

// fix ave/sk: the static structure factor and its partials, in bins of |k|, from a sample of the box's wave vectors.
#include "base/memory.h"
#include "fix/cumulative.h"
#include "kernel/op/average.h"
#include "kernel/op/scattering.h"

#include <string.h>

enum { MOST_BINS = 1000, MOST_WAVES = 1 << 20, HIGHEST_MULTIPLE = 100000, MOST_SHARES = 256 };

typedef struct {
    MdCumulative cumulative;
    MdScattering job;
    int per_bin;
    double *waves; // the job's
    MdBox box;     // for which they were chosen
} AveSk;

// The highest multiple of reciprocal edge d among the waves that are no longer than k.
static double highest_multiple(const MdBox *box, int d, double k) {
    double edge[3];
    md_box_vector(box, d == 0, d == 1, d == 2, edge);
    return d < box->dimension && box->periodic[d] ? floor(k * sqrt(md_dot(edge, edge)) / (2 * M_PI)) : 0;
}

static int64_t common_divisor(int64_t a, int64_t b) {
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

// Appends waves of one bin, and never both k and -k. It numbers the multiples in half of a block around the bin's
// sphere, and strides through them by the golden ratio, which spreads them evenly and in the end visits each once.
static void choose_in_bin(const AveSk *ave, int bin, MdWave *waves, int *count) {
    const MdBox *box = &ave->box;
    int64_t side[3];
    for (int d = 0; d < 3; d++)
        side[d] = 2 * (int64_t)highest_multiple(box, d, (bin + 1) * ave->job.width) + 1;
    int64_t half = side[0] * side[1] * side[2] / 2, stride = (int64_t)(0.6180339887498949 * (double)half);
    while (half && common_divisor(half, stride) != 1)
        stride++;
    for (int64_t visits = 0, place = 0, end = *count + ave->per_bin; visits < half && *count < end; visits++) {
        MdWave wave;
        int64_t number = place = (place + stride) % half;
        for (int d = 0; d < 3; number /= side[d++])
            wave.multiple[d] = (int)(number % side[d] - side[d] / 2);
        if (floor(md_wavenumber(box, wave) / ave->job.width) == bin)
            waves[(*count)++] = wave;
    }
}

static MdStatus choose_waves(MdSim *sim, AveSk *ave) {
    MdScattering *job = &ave->job;
    MD_SCOPED MdWave *waves = NULL;
    int count = 1;
    ave->box = sim->box;
    job->count = 0;
    for (int d = 0; d < 3; d++)
        if (highest_multiple(&sim->box, d, job->bins * job->width) > HIGHEST_MULTIPLE)
            return md_fail("fix ave/sk: kmax is beyond the limit of %d wavelengths in the box", HIGHEST_MULTIPLE);
    MD_TRY(MD_NEW(waves, job->bins * ave->per_bin + MD_WAVE_BATCH));
    for (int bin = 0; bin < job->bins; bin++)
        choose_in_bin(ave, bin, waves, &count);
    if (count == 1 && !sim->dry)
        return md_fail("fix ave/sk: the box has no wave vector below kmax. It needs a periodic edge over 2 pi / kmax");
    count = (count + MD_WAVE_BATCH - 1) / MD_WAVE_BATCH * MD_WAVE_BATCH;
    size_t bytes = (size_t)count * sizeof *waves;
    MdSource *source = &ave->cumulative.averaging.fix.source;
    MD_TRY(md_source_renew_values(sim, source, 2 * (size_t)count * (size_t)(job->sets.count + 1), &job->density));
    MD_TRY(md_source_renew_values(sim, source, bytes / sizeof(double), &ave->waves));
    job->waves = (const MdWave *)ave->waves;
    job->count = count;
    return md_plan_write(sim, ave->waves, waves, bytes);
}

static MdStatus init(MdSim *sim, MdFix *fix) {
    AveSk *ave = (AveSk *)fix;
    bool same = ave->job.count > 0;
    for (int d = 0; d < 3; d++)
        same &= sim->box.periodic[d] == ave->box.periodic[d] && sim->box.tilt[d] == ave->box.tilt[d] &&
                (!sim->box.periodic[d] || md_box_length(&sim->box, d) == md_box_length(&ave->box, d));
    return same ? MD_OK : choose_waves(sim, ave);
}

static MdStatus sample(MdSim *sim, AveSk *ave) {
    MdScattering *job = &ave->job;
    int sets = job->sets.count + 1, size = 2 * sets * job->count;
    job->shares = (int)fmin(1 + (double)sim->atom_count / job->ranks / MD_SCATTERER_BATCH, MOST_SHARES);
    MD_TRY(md_cumulative_count(sim, &ave->cumulative));
    MD_TRY(md_plan_map(sim, copy_values, size, 0, &(MdCopyValues){job->density}, MD_NO_SUM));
    MD_TRY(md_plan_map(sim, place_scatterers, MD_OWNED, 0, job, MD_NO_SUM));
    MD_TRY(md_plan_map(sim, density_waves, job->count / MD_WAVE_BATCH * sets * job->shares, 0, job, MD_NO_SUM));
    MD_TRY(md_plan_combine_ranks(sim, MD_SUM(job->density, size)));
    return md_plan_map(sim, bin_waves, job->count, 0, job, MD_NO_SUM);
}

static MdStatus end_of_step(MdSim *sim, MdFix *fix) {
    AveSk *ave = (AveSk *)fix;
    MdCumulative *cumulative = &ave->cumulative;
    MdAveraging *averaging = &cumulative->averaging;
    if (!md_averaging_due(sim, averaging))
        return MD_OK;
    if (averaging->mode == MD_AVE_ONE && (sim->step - averaging->every) % cumulative->frequency == 0)
        cumulative->samples = 0;
    MD_TRY(sample(sim, ave));
    return md_cumulative_output(sim, cumulative);
}

static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    AveSk *ave = (AveSk *)source;
    MD_TRY(md_cumulative_gather(sim, &ave->cumulative));
    return md_plan_map(sim, scattering_table, ave->cumulative.size, 0, &ave->job, MD_NO_SUM);
}

static MdStatus allocate(MdSim *sim, AveSk *ave) {
    MdCumulative *cumulative = &ave->cumulative;
    MdSource *source = &cumulative->averaging.fix.source;
    MdScattering *job = &ave->job;
    source->update = update;
    source->rows = job->bins;
    source->columns = job->columns = MD_BIN_PARTIALS + job->sets.count * (job->sets.count + 1) / 2;
    MD_TRY(md_cumulative_allocate(sim, cumulative, job->bins * job->columns, 1));
    MD_TRY(md_averaging_table(sim, &cumulative->averaging, cumulative->size, &source->array));
    job->pending = cumulative->pending;
    job->sums = cumulative->sums;
    job->table = source->array;
    return md_source_field(sim, source, "scatterers", sizeof(MdScatterer) / sizeof(double), MD_FIELD_SCRATCH,
                           &job->scatterers);
}

static MdStatus write_titles(AveSk *ave, char **types) {
    MdAveraging *averaging = &ave->cumulative.averaging;
    MD_SCOPED char *first = NULL, *names = NULL;
    MD_TRY(md_text_set(&first, "# Static structure factor for fix %s", averaging->fix.source.id));
    MD_TRY(md_text_set(&names, "# k Count S"));
    for (int a = 0; types && a < ave->job.sets.count; a++)
        for (int b = a; b < ave->job.sets.count; b++)
            MD_TRY(md_text_set(&names, "%s S_%s_%s", names, types[a], types[b]));
    return md_averaging_titles(averaging, first, "# TimeStep Number-of-rows", names);
}

static MdStatus take_keyword(MdSim *sim, AveSk *ave, MdArgs *args, char ***types) {
    if (md_args_take(args, "types"))
        return md_cumulative_types_arg(sim, &ave->cumulative, args, &ave->job.sets, types);
    if (md_args_take(args, "nvec"))
        return md_args_int(args, "nvec", 1, MOST_WAVES, &ave->per_bin);
    return md_averaging_keyword(sim, &ave->cumulative.averaging, args);
}

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    AveSk *ave = (AveSk *)fix;
    MdCumulative *cumulative = &ave->cumulative;
    MdScattering *job = &ave->job;
    char **types = NULL;
    double longest = 0;
    *job = (MdScattering){fix->source.group, .rank = md_comm_rank(sim->comm), .ranks = md_comm_size(sim->comm)};
    ave->per_bin = 32;
    MD_TRY(md_cumulative_create(cumulative, args));
    MD_TRY(md_args_int(args, "the number of bins", 1, MOST_BINS, &job->bins));
    MD_TRY(md_args_positive(args, "kmax", &longest));
    while (md_args_more(args))
        MD_TRY(take_keyword(sim, ave, args, &types));
    if (cumulative->averaging.mode == MD_AVE_WINDOW)
        return md_fail("fix ave/sk: ave must be one or running");
    if ((int64_t)job->bins * ave->per_bin > MOST_WAVES)
        return md_fail("fix ave/sk: the limit is %d wave vectors for all bins together", MOST_WAVES);
    job->width = longest / job->bins;
    md_cumulative_note(cumulative, job->width);
    md_cumulative_note(cumulative, cumulative->averaging.mode);
    MD_TRY(allocate(sim, ave));
    return write_titles(ave, types);
}

MD_FIX_STYLE(ave_sk) = {"ave/sk",
                        sizeof(AveSk),
                        create,
                        {[MD_INIT] = init, [MD_SETUP] = end_of_step, [MD_END_OF_STEP] = end_of_step},
                        .save = md_cumulative_save,
                        .restore = md_cumulative_restore};

// fix ave/time: means over time of global scalars, or of global vectors row by row.
#include "base/memory.h"
#include "fix/averaging.h"
#include "io/writer.h"
#include "kernel/op/average.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

typedef struct {
    MdAveraging averaging;
    bool *latest; // for each value: `off`
    int rows;
    double *sums, *means;
    bool yaml, has_keywords; // the latter once they have been written
} AveTime;

static MdStatus set_rows(MdSim *sim, AveTime *ave, int rows) {
    MdAveraging *averaging = &ave->averaging;
    MdSource *source = &averaging->fix.source;
    if (ave->sums && rows == ave->rows)
        return MD_OK;
    ave->rows = rows;
    MD_TRY(md_averaging_table(sim, averaging, (double)rows * averaging->count, &ave->sums));
    MD_TRY(md_averaging_table(sim, averaging, (double)rows * averaging->count, &ave->means));
    int rank = (averaging->shape == MD_VECTOR) + (averaging->count > 1);
    *(rank == 0 ? &source->scalar : rank == 1 ? &source->vector : &source->array) = ave->means;
    source->length = rank == 1 ? rows * averaging->count : 0;
    source->rows = rank == 2 ? rows : 0;
    source->columns = rank == 2 ? averaging->count : 0;
    return MD_OK;
}

static void print_yaml_row(MdAveraging *averaging, MD_UNUSED int row, const double *means) {
    md_text_file_print(&averaging->file, "%s", averaging->shape == MD_SCALAR ? "" : "  - [");
    for (int k = 0; k < averaging->count; k++)
        md_text_file_print(&averaging->file, "%s, ", md_format_exact((char[MD_EXACT_TEXT]){0}, means[k]));
    md_text_file_print(&averaging->file, "]\n");
}

static void print_text_row(MdAveraging *averaging, int row, const double *means) {
    if (averaging->shape == MD_VECTOR)
        md_text_file_print(&averaging->file, "%d", row + 1);
    md_averaging_print_row(averaging, means, averaging->count);
}

static MdStatus yaml_heading(const MdSim *sim, AveTime *ave, char **heading) {
    const MdAveraging *averaging = &ave->averaging;
    bool scalars = averaging->shape == MD_SCALAR;
    MD_TRY(md_text_set(heading, "%s", ""));
    if (!ave->has_keywords || averaging->overwrites) {
        MD_TRY(md_text_set(heading, "keywords: [%s", scalars ? "'Step', " : ""));
        for (int k = 0; k < averaging->count; k++)
            MD_TRY(md_text_set(heading, "%s'%s', ", *heading, averaging->values[k].text));
        MD_TRY(md_text_set(heading, "%s]\ndata:\n", *heading));
    }
    ave->has_keywords = true;
    return md_text_set(heading, scalars ? "%s  - [%" PRId64 ", " : "%s  %" PRId64 ":\n", *heading, sim->step);
}

static MdStatus write_means(MdSim *sim, AveTime *ave) {
    MdAveraging *averaging = &ave->averaging;
    MD_SCOPED double *means = NULL;
    MD_SCOPED char *heading = NULL;
    MD_TRY(md_averaging_fetch(sim, ave->means, (size_t)ave->rows * averaging->count, &means));
    if (ave->yaml)
        MD_TRY(yaml_heading(sim, ave, &heading));
    else if (averaging->shape == MD_VECTOR)
        MD_TRY(md_text_set(&heading, "%" PRId64 " %d\n", sim->step, ave->rows));
    else
        MD_TRY(md_text_set(&heading, "%" PRId64, sim->step));
    return md_averaging_write(sim, averaging, heading, means, ave->rows, averaging->count,
                              ave->yaml ? print_yaml_row : print_text_row);
}

// The first batch of a period sets the number of rows.
static MdStatus sample_batch(MdSim *sim, AveTime *ave, int first, MdSample *sample) {
    MdAveraging *averaging = &ave->averaging;
    int rows = averaging->shape == MD_VECTOR && averaging->taken == 1 && !first ? -1 : ave->rows;
    MD_TRY(md_values_plan(sim, averaging->values, averaging->count, first, averaging->shape, &sample->batch, &rows));
    MD_TRY(set_rows(sim, ave, rows));
    if (md_averaging_ends(averaging) && !first) {
        MD_TRY(md_averaging_window(sim, averaging, (size_t)rows * averaging->count, &sample->window));
        sample->means = ave->means;
    }
    sample->sums = ave->sums;
    sample->latest = 0;
    for (int k = 0; k < sample->batch.count; k++)
        sample->latest |= (unsigned)ave->latest[first + k] << k;
    if (averaging->shape == MD_SCALAR)
        return md_plan_scalar(sim, sample_scalars, sample);
    return md_plan_map(sim, sample_vectors, rows, 0, sample, MD_NO_SUM);
}

static MdStatus end_of_step(MdSim *sim, MdFix *fix) {
    AveTime *ave = (AveTime *)fix;
    MdAveraging *averaging = &ave->averaging;
    if (!md_averaging_due(sim, averaging))
        return MD_OK;
    MdSample sample = {.columns = averaging->count, .adds = averaging->taken > 1, .samples = averaging->repeats};
    for (int first = 0; first < averaging->count; first += MD_BATCH)
        MD_TRY(sample_batch(sim, ave, first, &sample));
    md_averaging_hold(sim, averaging);
    return md_averaging_ends(averaging) && averaging->path ? write_means(sim, ave) : MD_OK;
}

// A mean is extensive if its input is.
static MdStatus set_outputs(MdSim *sim, AveTime *ave) {
    MdAveraging *averaging = &ave->averaging;
    MdSource *source = &averaging->fix.source;
    MdValueInfo info = {0};
    for (int k = averaging->count - 1; k >= 0; k--) {
        MD_TRY(md_value_check(sim, &averaging->values[k], averaging->shape, &info));
        source->vector_extensive = source->vector_extensive << 1 | info.extensive;
    }
    source->scalar_extensive = source->array_extensive = info.extensive;
    source->varies_in_size = averaging->shape == MD_VECTOR && !info.length;
    if (averaging->shape == MD_VECTOR)
        source->vector_extensive = info.extensive ? ~0ULL : 0;
    return set_rows(sim, ave, averaging->shape == MD_VECTOR ? info.length : 1);
}

static MdStatus write_titles(AveTime *ave) {
    MdAveraging *averaging = &ave->averaging;
    MD_SCOPED char *first = NULL, *names = NULL;
    bool scalars = averaging->shape == MD_SCALAR;
    MD_TRY(md_text_set(&first, "# Time-averaged data for fix %s", averaging->fix.source.id));
    MD_TRY(md_text_set(&names, "# %s", scalars ? "TimeStep" : "Row"));
    MD_TRY(md_title_append_values(&names, averaging));
    MD_TRY(
        md_averaging_titles(averaging, first, scalars ? names : "# TimeStep Number-of-rows", scalars ? NULL : names));
    ave->yaml = averaging->path && fnmatch("*.y?(a)ml", averaging->path, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
    averaging->file.ending = ave->yaml ? "...\n" : NULL;
    if (ave->yaml)
        md_text_file_print(&averaging->file, "---\n");
    return MD_OK;
}

static MdStatus take_keyword(MdSim *sim, AveTime *ave, MdArgs *args) {
    int number = 0;
    if (md_args_take(args, "mode"))
        return md_args_choice(args, "mode", "scalar vector", &number);
    if (!md_args_take(args, "off"))
        return md_averaging_keyword(sim, &ave->averaging, args);
    MD_TRY(md_args_int(args, "off", 1, ave->averaging.count, &number));
    ave->latest[number - 1] = true;
    return MD_OK;
}

static void destroy(MdSim *sim, MdSource *source) {
    AveTime *ave = (AveTime *)source;
    free(ave->latest);
    md_averaging_destroy(sim, source);
}

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    AveTime *ave = (AveTime *)fix;
    MdAveraging *averaging = &ave->averaging;
    MD_TRY(md_averaging_create(averaging, args));
    fix->source.destroy = destroy;
    bool vectors = strcmp(md_averaging_look_ahead(args, "mode"), "vector") == 0;
    MD_TRY(md_averaging_values(sim, averaging, args, vectors ? MD_VECTOR : MD_SCALAR));
    MD_TRY(MD_NEW(ave->latest, averaging->count));
    while (md_args_more(args))
        MD_TRY(take_keyword(sim, ave, args));
    MD_TRY(set_outputs(sim, ave));
    return write_titles(ave);
}

MD_FIX_STYLE(ave_time) = {"ave/time", sizeof(AveTime), create, MD_AVERAGING_HOOKS(end_of_step)};

#include "fix/averaging.h"

#include "base/memory.h"
#include "io/writer.h"
#include "kernel/op/average.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

void md_averaging_destroy(MdSim *sim, MdSource *source) {
    MdAveraging *averaging = (MdAveraging *)source;
    (void)md_writer_finish(sim->writer); // jobs remain only if a run has failed
    md_text_file_release(&averaging->file);
    for (int k = 0; k < MD_TITLES; k++)
        free(averaging->title[k]);
    free(averaging->format);
    free(averaging->path);
    free(averaging->values);
}

void md_averaging_start_over(MdSource *source) {
    MdAveraging *averaging = (MdAveraging *)source;
    averaging->seen = averaging->next = -1;
    averaging->periods = averaging->taken = 0;
}

void md_averaging_start(MdAveraging *averaging) {
    averaging->fix.source.start_over = md_averaging_start_over;
    averaging->fix.source.destroy = md_averaging_destroy;
    averaging->fix.file = &averaging->file;
    averaging->seen = averaging->next = -1;
    averaging->repeats = 1;
}

MdStatus md_averaging_intervals(MdAveraging *averaging, MdArgs *args) {
    md_averaging_start(averaging);
    MD_TRY(md_args_int(args, "Nevery", 1, INT32_MAX, &averaging->every));
    MD_TRY(md_args_int(args, "Nrepeat", 1, INT32_MAX, &averaging->repeats));
    MD_TRY(md_args_int(args, "Nfreq", 1, INT32_MAX, &averaging->frequency));
    if (averaging->frequency % averaging->every)
        return md_fail("%s: Nfreq must be a multiple of Nevery", args->command);
    return MD_OK;
}

MdStatus md_averaging_create(MdAveraging *averaging, MdArgs *args) {
    MD_TRY(md_averaging_intervals(averaging, args));
    if (averaging->repeats > averaging->frequency / averaging->every)
        return md_fail("%s: Nrepeat times Nevery must not exceed Nfreq", args->command);
    return MD_OK;
}

MdStatus md_averaging_values(MdSim *sim, MdAveraging *averaging, MdArgs *args, MdShape shape) {
    averaging->shape = shape;
    if (shape == MD_PER_ATOM)
        return md_atom_values_arg(sim, args, averaging->fix.source.group, &averaging->values, &averaging->count);
    MD_TRY(md_values_arg(sim, args, MD_VALUE_REFERENCE, shape, &averaging->values, &averaging->count));
    return averaging->count ? MD_OK : md_values_missing(args);
}

static MdStatus take_text(MdArgs *args, const char *what, char **text) {
    const char *word = NULL;
    MD_TRY(md_args_word(args, what, &word));
    return md_text_set(text, "%s", word);
}

MdStatus md_averaging_keyword(MdSim *sim, MdAveraging *averaging, MdArgs *args) {
    static const char *const titles[MD_TITLES] = {"title1", "title2", "title3"};
    for (int k = 0; k < MD_TITLES; k++)
        if (md_args_take(args, titles[k]))
            return take_text(args, "the title", &averaging->title[k]);
    bool append = false;
    if (md_text_file_take(args, &append)) {
        MD_TRY(take_text(args, "the file", &averaging->path));
        return md_text_file_open(sim, &averaging->file, averaging->path, append);
    }
    if (md_args_take(args, "overwrite")) {
        averaging->overwrites = true;
        return MD_OK;
    }
    if (md_args_take(args, "format")) {
        const char *format = NULL;
        MD_TRY(md_args_word(args, "the format", &format));
        return md_format_set(&averaging->format, format, false, args->command);
    }
    if (md_args_take(args, "start"))
        return md_args_long(args, "start", 0, INT64_MAX / 2, &averaging->start);
    if (!md_args_take(args, "ave"))
        return md_args_unknown(args);
    int mode = 0;
    MD_TRY(md_args_choice(args, "ave", "one running window", &mode));
    averaging->mode = (MdAveMode)mode;
    return mode == MD_AVE_WINDOW ? md_args_int(args, "the window", 1, INT32_MAX, &averaging->window) : MD_OK;
}

const char *md_averaging_look_ahead(const MdArgs *args, const char *keyword) {
    for (int k = args->count - 2; k >= args->next; k--)
        if (strcmp(args->word[k], keyword) == 0)
            return args->word[k + 1];
    return "";
}

MdStatus md_averaging_init(MdSim *sim, MdFix *fix) {
    const MdAveraging *averaging = (MdAveraging *)fix;
    for (int k = 0; k < averaging->count; k++)
        MD_TRY(md_value_check(sim, &averaging->values[k], averaging->shape, NULL));
    if (averaging->mode != MD_AVE_ONE && (averaging->taken || averaging->periods))
        md_averaging_hold(sim, averaging);
    return MD_OK;
}

// The first sample of the first period that has all its samples from `step` on.
static int64_t first_sample(const MdAveraging *averaging, int64_t step) {
    int64_t span = (int64_t)(averaging->repeats - 1) * averaging->every, frequency = averaging->frequency;
    int64_t earliest_end = step + span > averaging->start ? step + span : averaging->start;
    return (earliest_end + frequency - 1) / frequency * frequency - span;
}

bool md_averaging_due(const MdSim *sim, MdAveraging *averaging) {
    if (sim->step < averaging->seen || sim->step > averaging->next) { // at first, or after the step was reset
        averaging->next = first_sample(averaging, sim->step);
        averaging->taken = 0;
    }
    averaging->seen = sim->step;
    if (sim->step != averaging->next)
        return false;
    averaging->taken = averaging->taken % averaging->repeats + 1;
    averaging->next =
        md_averaging_ends(averaging) ? first_sample(averaging, sim->step + 1) : sim->step + averaging->every;
    return true;
}

void md_averaging_hold(MdSim *sim, const MdAveraging *averaging) {
    int64_t end = sim->step + (int64_t)(averaging->repeats - averaging->taken) * averaging->every;
    int64_t until = averaging->mode == MD_AVE_ONE ? end : INT64_MAX;
    md_value_hold(sim, &averaging->chunks, until);
    for (int k = 0; k < averaging->count && averaging->shape == MD_VECTOR; k++)
        md_value_hold(sim, &averaging->values[k], until);
}

MdStatus md_averaging_table(MdSim *sim, MdAveraging *averaging, double count, double **values) {
    MdSource *source = &averaging->fix.source;
    if (count > MD_LARGEST_AVERAGE)
        return md_fail("fix %s: a table of %.0f numbers is beyond the limit of %d", source->style, count,
                       MD_LARGEST_AVERAGE);
    return md_source_renew_values(sim, source, (size_t)count, values);
}

double md_averaging_periods(const MdAveraging *averaging) {
    double periods = averaging->mode == MD_AVE_ONE ? 1 : (double)averaging->periods;
    return averaging->mode == MD_AVE_WINDOW ? fmin(periods, averaging->window) : periods;
}

MdStatus md_averaging_window(MdSim *sim, MdAveraging *averaging, size_t size, MdWindow *window) {
    *window = (MdWindow){.periods = 1};
    if (averaging->mode == MD_AVE_ONE)
        return MD_OK;
    if (!averaging->periods) {
        averaging->size = size;
        MD_TRY(md_averaging_table(sim, averaging, (double)size, &averaging->totals));
        MD_TRY(md_averaging_table(sim, averaging, (double)size * averaging->window, &averaging->recent));
    }
    if (size != averaging->size)
        return md_fail("fix %s: the number of values has changed, which only 'ave one' allows",
                       averaging->fix.source.style);
    if (averaging->mode == MD_AVE_WINDOW)
        window->oldest = averaging->recent + (size_t)(averaging->periods % averaging->window) * size;
    averaging->periods++;
    window->total = averaging->totals;
    window->periods = md_averaging_periods(averaging);
    return MD_OK;
}

MdStatus md_averaging_store(MdSim *sim, const MdAveraging *averaging, double *row) {
    MdSample sample = {.sums = row};
    for (int first = 0; first < averaging->count; first += MD_BATCH) {
        MD_TRY(md_values_plan(sim, averaging->values, averaging->count, first, MD_SCALAR, &sample.batch, NULL));
        MD_TRY(md_plan_scalar(sim, sample_scalars, &sample));
    }
    return MD_OK;
}

MdStatus md_title_append_values(char **text, const MdAveraging *averaging) {
    for (int k = 0; k < averaging->count; k++)
        MD_TRY(md_text_set(text, "%s %s", *text, averaging->values[k].text));
    return MD_OK;
}

MdStatus md_averaging_titles(MdAveraging *averaging, const char *first, const char *second, const char *third) {
    const char *defaults[MD_TITLES] = {first, second, third};
    if (averaging->overwrites && averaging->file.inherited)
        return md_fail("fix %s: overwrite needs a file of its own, not %s", averaging->fix.source.style,
                       averaging->path);
    for (int k = 0; k < MD_TITLES && defaults[k]; k++)
        md_text_file_print(&averaging->file, "%s\n", averaging->title[k] ? averaging->title[k] : defaults[k]);
    MD_TRY(md_text_file_flush(&averaging->file));
    averaging->body = averaging->file.stream ? ftell(averaging->file.stream) : 0;
    return MD_OK;
}

MdStatus md_averaging_fetch(MdSim *sim, const double *device, size_t count, double **numbers) {
    MD_TRY(MD_NEW(*numbers, count));
    return md_plan_read(sim, *numbers, device, count * sizeof(double));
}

typedef struct {
    MdWriterJob job;
    MdAveraging *averaging;
    MdPrintRow *print_row;
    int rows, columns;
    double table[]; // then the heading
} Output;

static MdStatus write_output(MdWriterJob *job) {
    const Output *output = (Output *)job;
    MdAveraging *averaging = output->averaging;
    FILE *stream = averaging->file.stream;
    if (averaging->overwrites &&
        (fseek(stream, averaging->body, SEEK_SET) != 0 || ftruncate(fileno(stream), averaging->body) != 0))
        return md_fail("Cannot overwrite %s: %s", averaging->path, strerror(errno));
    md_text_file_print(&averaging->file, "%s", (const char *)(output->table + (size_t)output->rows * output->columns));
    for (int row = 0; row < output->rows; row++)
        output->print_row(averaging, row, output->table + (size_t)row * output->columns);
    return md_text_file_flush(&averaging->file);
}

static void release_output(MdWriterJob *job) {
    free(job);
}

MdStatus md_averaging_write(const MdSim *sim, MdAveraging *averaging, const char *heading, const double *table,
                            int rows, int columns, MdPrintRow *print_row) {
    if (!averaging->file.stream)
        return MD_OK;
    size_t table_bytes = (size_t)rows * columns * sizeof(double), heading_bytes = strlen(heading) + 1;
    size_t bytes = sizeof(Output) + table_bytes + heading_bytes;
    char *block = NULL;
    uint64_t ticket = 0;
    MD_TRY(MD_NEW(block, bytes));
    Output *output = (Output *)block;
    *output = (Output){{NULL, bytes, write_output, release_output}, averaging, print_row, rows, columns};
    memcpy(mempcpy(output->table, table, table_bytes), heading, heading_bytes);
    return md_writer_submit(sim->writer, &output->job, &ticket);
}

void md_averaging_print_row(MdAveraging *averaging, const double *numbers, int count) {
    for (int k = 0; k < count; k++)
        md_text_file_print(&averaging->file, averaging->format ? averaging->format : " %g", numbers[k]);
    md_text_file_print(&averaging->file, "\n");
}

// fix ave/chunk: per-atom values averaged over the atoms of each chunk and over time.
#include "base/memory.h"
#include "compute/chunk.h"
#include "compute/thermometer.h"
#include "fix/averaging.h"
#include "kernel/op/average.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

// A column is a sum over the atoms of a chunk, and a divisor. Its operand is 1 unless it is a per-atom value.
typedef struct {
    const char *name;
    MdChunkTerm term;
    MdChunkDivisor divisor;
} Column;

static const Column COUNT = {"Ncount", MD_CHUNK_PLAIN, MD_PER_SAMPLE},
                    PER_ATOM = {"", MD_CHUNK_PLAIN, MD_PER_CHUNK_ATOM};
static const Column NAMED[] = {{"density/number", MD_CHUNK_PLAIN, MD_PER_BIN_VOLUME},
                               {"density/mass", MD_CHUNK_TIMES_MASS, MD_PER_BIN_VOLUME},
                               {"temp", MD_CHUNK_KINETIC, MD_PER_FREEDOM}};

enum { NORM_ALL, NORM_SAMPLE, NORM_NONE };

typedef struct {
    MdAveraging averaging; // its first value is the count
    char *bias;            // its ID, or NULL
    int norm;
    double atom_dof, chunk_dof;
    MdChunkProperties labels; // the columns before the count
    double *sums, *means;
} AveChunk;

static const Column *find_named(const char *name) {
    for (int k = 0; k < MD_COUNT(NAMED); k++)
        if (strcmp(NAMED[k].name, name) == 0)
            return &NAMED[k];
    return NULL;
}

static const Column *column_of(const AveChunk *ave, int k) {
    const Column *named = find_named(ave->averaging.values[k].text);
    return k == 0 ? &COUNT : named ? named : &PER_ATOM;
}

static MdStatus set_rows(MdSim *sim, AveChunk *ave, int rows) {
    MdAveraging *averaging = &ave->averaging;
    MdSource *source = &averaging->fix.source;
    if (source->array && rows == source->rows)
        return MD_OK;
    source->rows = rows;
    MD_TRY(md_averaging_table(sim, averaging, (double)rows * source->columns, &source->array));
    MD_TRY(md_averaging_table(sim, averaging, (double)rows * averaging->count, &ave->sums));
    return md_averaging_table(sim, averaging, (double)rows * averaging->count, &ave->means);
}

static MdStatus add_sample(MdSim *sim, AveChunk *ave, const MdChunks *chunks) {
    MdAveraging *averaging = &ave->averaging;
    MdChunkSums job = {
        .bias = MD_NO_BIAS, .group = averaging->fix.source.group, .sums = ave->sums, .columns = averaging->count};
    if (ave->bias) {
        MdThermometer *thermometer = NULL;
        MD_TRY(md_thermometer_need(sim, ave->bias, "fix ave/chunk", &thermometer));
        MD_TRY(md_thermometer_find_bias(sim, thermometer));
        job.bias = thermometer->bias;
    }
    for (int first = 0; first < averaging->count; first += MD_BATCH) {
        MD_TRY(md_values_plan(sim, averaging->values, averaging->count, first, MD_PER_ATOM, &job.batch, NULL));
        for (int k = 0; k < job.batch.count; k++)
            job.term[k] = (uint8_t)column_of(ave, first + k)->term;
        MD_TRY(md_chunks_add(sim, chunks, &job));
    }
    return MD_OK;
}

static void set_divisors(const MdUnits *units, const AveChunk *ave, MdChunkAverage *job) {
    for (int k = 0; k < job->count; k++) {
        const Column *column = column_of(ave, job->first + k);
        job->divisor[k] = (uint8_t)(column == &PER_ATOM && ave->norm == NORM_NONE ? MD_PER_SAMPLE : column->divisor);
        job->factor[k] = column->term == MD_CHUNK_KINETIC      ? units->mvv2e / units->boltzmann
                         : column->term == MD_CHUNK_TIMES_MASS ? units->mv2d
                                                               : 1;
    }
}

// Whether the samples of a period can be added up first and divided once.
static bool divides_once(const AveChunk *ave, const MdChunks *chunks) {
    bool constant = ave->norm == NORM_NONE;
    for (int k = 0; k < ave->averaging.count && constant; k++) {
        MdChunkDivisor divisor = column_of(ave, k)->divisor;
        constant = divisor != MD_PER_FREEDOM &&
                   (divisor != MD_PER_BIN_VOLUME || (chunks->job.bins.axes && !chunks->job.bins.reduced));
    }
    return constant || ave->norm == NORM_ALL;
}

static MdStatus divide_sums(MdSim *sim, AveChunk *ave, bool once) {
    MdAveraging *averaging = &ave->averaging;
    const MdSource *source = &averaging->fix.source;
    int size = source->rows * averaging->count;
    MdChunkAverage job = {.labels = ave->labels.labels,
                          .atom_dof = ave->atom_dof,
                          .chunk_dof = ave->chunk_dof,
                          .sums = ave->sums,
                          .samples = once ? averaging->repeats : 1,
                          .means = ave->means,
                          .quotients = once ? 1 : averaging->repeats,
                          .adds = !once && averaging->taken > 1,
                          .columns = averaging->count,
                          .table = md_averaging_ends(averaging) ? source->array : NULL,
                          .label_columns = ave->labels.count};
    if (job.table)
        MD_TRY(md_averaging_window(sim, averaging, (size_t)size, &job.window));
    MD_TRY(md_plan_combine_ranks(sim, MD_SUM(ave->sums, size)));
    for (; job.first < averaging->count; job.first += MD_BATCH) {
        job.count = md_min(averaging->count - job.first, MD_BATCH);
        set_divisors(sim->units, ave, &job);
        MD_TRY(md_plan_map(sim, chunk_average, source->rows, 0, &job, MD_NO_SUM));
    }
    return MD_OK;
}

static void print_chunk(MdAveraging *averaging, int row, const double *numbers) {
    const MdChunkProperties *labels = &((AveChunk *)averaging)->labels;
    md_text_file_print(&averaging->file, "  %d", row + 1);
    for (int k = 0; k <= labels->count; k++)
        md_text_file_print(&averaging->file, labels->property[k] == MD_CHUNK_ID ? " %.0f" : " %g", *numbers++);
    md_averaging_print_row(averaging, numbers, averaging->count - 1);
}

static MdStatus write_table(MdSim *sim, AveChunk *ave, MdChunks *chunks) {
    MdAveraging *averaging = &ave->averaging;
    const MdSource *source = &averaging->fix.source;
    MD_SCOPED double *table = NULL;
    MD_SCOPED char *heading = NULL;
    MD_TRY(md_averaging_fetch(sim, source->array, (size_t)source->rows * source->columns, &table));
    for (int k = 0; k < averaging->count; k++)
        if (column_of(ave, k)->divisor == MD_PER_BIN_VOLUME)
            md_chunks_check_volume(sim, chunks);
    double atoms = 0; // LAMMPS gives their sum over the periods of the window
    for (int row = 0; row < source->rows; row++)
        atoms += table[(size_t)row * source->columns + ave->labels.count] * md_averaging_periods(averaging);
    MD_TRY(md_text_set(&heading, "%" PRId64 " %d %s\n", sim->step, source->rows,
                       md_format_exact((char[MD_EXACT_TEXT]){0}, atoms)));
    return md_averaging_write(sim, averaging, heading, table, source->rows, source->columns, print_chunk);
}

static MdStatus end_of_step(MdSim *sim, MdFix *fix) {
    AveChunk *ave = (AveChunk *)fix;
    MdAveraging *averaging = &ave->averaging;
    MdChunks *chunks = NULL;
    if (!md_averaging_due(sim, averaging))
        return MD_OK;
    MD_TRY(md_chunks_need(sim, averaging->chunks.id, "fix ave/chunk", &chunks));
    MD_TRY(md_chunks_update(sim, chunks));
    bool same_labels = chunks->compresses + chunks->job.bins.axes == ave->labels.count;
    if (!same_labels || (averaging->taken > 1 && chunks->job.count != fix->source.rows))
        return md_fail("fix ave/chunk: compute '%s' has been replaced by one with other chunks", averaging->chunks.id);
    md_averaging_hold(sim, averaging);
    MD_TRY(set_rows(sim, ave, chunks->job.count));
    ave->labels.labels = md_chunks_labels(chunks);
    ave->labels.table = fix->source.array;

    int rows = fix->source.rows;
    bool once = divides_once(ave, chunks);
    if (averaging->taken == 1 || !once)
        MD_TRY(md_plan_map(sim, copy_values, rows * averaging->count, 0, &(MdCopyValues){ave->sums}, MD_NO_SUM));
    MD_TRY(add_sample(sim, ave, chunks));
    if (md_averaging_ends(averaging) || !once)
        MD_TRY(divide_sums(sim, ave, once));
    if (!md_averaging_ends(averaging))
        return MD_OK;
    MD_TRY(md_plan_map(sim, chunk_properties, rows, 0, &ave->labels, MD_NO_SUM));
    return averaging->path ? write_table(sim, ave, chunks) : MD_OK;
}

static MdStatus append_named(MdAveraging *averaging, const char *name) {
    MD_TRY(MD_RESIZE(averaging->values, averaging->count + 1));
    MdValue *value = &averaging->values[averaging->count++];
    *value = (MdValue){MD_VALUE_CONSTANT, .constant = 1};
    snprintf(value->text, sizeof value->text, "%s", name);
    return MD_OK;
}

static MdStatus take_values(MdSim *sim, MdAveraging *averaging, MdArgs *args) {
    averaging->shape = MD_PER_ATOM;
    MD_TRY(append_named(averaging, COUNT.name));
    for (;;)
        if (find_named(md_args_peek(args)))
            MD_TRY(append_named(averaging, args->word[args->next++]));
        else if (md_value_matches(md_args_peek(args), MD_VALUE_REFERENCE | MD_VALUE_ATTRIBUTE))
            MD_TRY(md_averaging_values(sim, averaging, args, MD_PER_ATOM));
        else
            return averaging->count > 1 ? MD_OK : md_values_missing(args);
}

static MdStatus take_keyword(MdSim *sim, AveChunk *ave, MdArgs *args) {
    if (md_args_take(args, "norm"))
        return md_args_choice(args, "norm", "all sample none", &ave->norm);
    if (md_args_take(args, "adof"))
        return md_args_real(args, "adof", &ave->atom_dof);
    if (md_args_take(args, "cdof"))
        return md_args_real(args, "cdof", &ave->chunk_dof);
    if (!md_args_take(args, "bias"))
        return md_averaging_keyword(sim, &ave->averaging, args);
    const char *id = NULL;
    MdThermometer *thermometer = NULL;
    MD_TRY(md_args_word(args, "the bias", &id));
    MD_TRY(md_thermometer_need(sim, id, args->command, &thermometer));
    if (thermometer->bias == MD_NO_BIAS)
        return md_fail("fix ave/chunk: compute '%s' has no bias", id);
    return md_text_set(&ave->bias, "%s", id);
}

// Sets the columns that tell the chunks apart, and writes the titles.
static MdStatus name_columns(MdSim *sim, AveChunk *ave) {
    MdAveraging *averaging = &ave->averaging;
    MdSource *source = &averaging->fix.source;
    MdChunkProperties *labels = &ave->labels;
    MD_SCOPED char *first = NULL, *names = NULL;
    MdChunks *chunks = NULL;
    MD_TRY(md_chunks_need(sim, averaging->chunks.id, "fix ave/chunk", &chunks));
    MD_TRY(md_text_set(&first, "# Chunk-averaged data for fix %s and group %s", source->id,
                       md_group_name(&sim->groups, source->group)));
    MD_TRY(md_text_set(&names, "# Chunk%s", chunks->compresses ? " OrigID" : ""));
    if (chunks->compresses)
        labels->property[labels->count++] = MD_CHUNK_ID;
    for (int k = 0; k < chunks->job.bins.axes; k++) {
        labels->property[labels->count++] = MD_CHUNK_COORDINATE + k;
        MD_TRY(md_text_set(&names, "%s Coord%d", names, k + 1));
    }
    source->columns = labels->columns = labels->count + averaging->count;
    MD_TRY(md_title_append_values(&names, averaging));
    return md_averaging_titles(averaging, first, "# Timestep Number-of-chunks Total-count", names);
}

static void destroy(MdSim *sim, MdSource *source) {
    free(((AveChunk *)source)->bias);
    md_averaging_destroy(sim, source);
}

static MdStatus create(MdSim *sim, MdFix *fix, MdArgs *args) {
    AveChunk *ave = (AveChunk *)fix;
    MD_TRY(md_averaging_create(&ave->averaging, args));
    fix->source.destroy = destroy;
    fix->source.varies_in_size = true;
    ave->atom_dof = sim->box.dimension;
    MD_TRY(md_chunks_arg(sim, args, &ave->averaging.chunks));
    MD_TRY(take_values(sim, &ave->averaging, args));
    while (md_args_more(args))
        MD_TRY(take_keyword(sim, ave, args));
    MD_TRY(name_columns(sim, ave));
    return set_rows(sim, ave, 0);
}

MD_FIX_STYLE(ave_chunk) = {"ave/chunk", sizeof(AveChunk), create, MD_AVERAGING_HOOKS(end_of_step),
                           .samples_profile = true};

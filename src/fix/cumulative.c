#include "fix/cumulative.h"

#include "base/memory.h"
#include "kernel/op/average.h"

#include <inttypes.h>
#include <string.h>

// The state starts with what the host keeps. The sums follow.
enum { SETTINGS, SAMPLES, TIMESTEP, SEEN, NEXT, HEAD };

static void start_over(MdSource *source) {
    md_averaging_start_over(source);
    ((MdCumulative *)source)->samples = 0;
}

MdStatus md_cumulative_create(MdCumulative *cumulative, MdArgs *args) {
    MdAveraging *averaging = &cumulative->averaging;
    md_averaging_start(averaging);
    averaging->fix.source.start_over = start_over;
    averaging->mode = MD_AVE_RUNNING;
    MD_TRY(md_args_int(args, "Nevery", 1, INT32_MAX, &averaging->every));
    MD_TRY(md_args_int(args, "Nfreq", 1, INT32_MAX, &cumulative->frequency));
    if (cumulative->frequency % averaging->every)
        return md_fail("%s: Nfreq must be a multiple of Nevery", args->command);
    averaging->frequency = averaging->every;
    md_cumulative_note(cumulative, averaging->every);
    md_cumulative_note(cumulative, averaging->fix.source.group);
    return MD_OK;
}

MdStatus md_cumulative_types_arg(const MdSim *sim, MdCumulative *cumulative, MdArgs *args, MdTypeSets *sets,
                                 char ***words) {
    *words = args->word + args->next;
    sets->count = 0;
    do {
        int k = sets->count++;
        if (k == MD_MOST_TYPE_SETS)
            return md_fail("%s: the limit is %d types or ranges of types", args->command, MD_MOST_TYPE_SETS);
        MD_TRY(md_types_arg(sim, args, MD_ATOM_TYPES, &sets->first[k], &sets->last[k]));
        for (int type = sets->first[k]; type <= sets->last[k]; type++)
            if (md_type_set(sets, type) != k)
                return md_fail("%s: type %d is named twice", args->command, type);
        md_cumulative_note(cumulative, sets->first[k]);
        md_cumulative_note(cumulative, sets->last[k]);
    } while (md_types_follow(sim, args, MD_ATOM_TYPES));
    return MD_OK;
}

// By the FNV-1a hash.
void md_cumulative_note(MdCumulative *cumulative, double setting) {
    uint64_t bits;
    memcpy(&bits, &setting, sizeof bits);
    for (int shift = 0; shift < 64; shift += 8)
        cumulative->settings = (cumulative->settings ^ (uint8_t)(bits >> shift)) * 16777619U;
}

MdStatus md_cumulative_allocate(MdSim *sim, MdCumulative *cumulative, double size, int copies) {
    MdAveraging *averaging = &cumulative->averaging;
    MdFix *fix = &averaging->fix;
    MD_TRY(md_averaging_table(sim, averaging, HEAD + size, &fix->state));
    cumulative->sums = fix->state + HEAD;
    cumulative->size = (int)size;
    cumulative->copies = copies;
    fix->state_count = HEAD + cumulative->size;
    if (!copies)
        return MD_OK;
    MD_TRY(md_averaging_table(sim, averaging, size, &cumulative->gathered));
    return md_averaging_table(sim, averaging, size * copies, &cumulative->pending);
}

MdStatus md_cumulative_count(MdSim *sim, MdCumulative *cumulative) {
    cumulative->averaging.fix.source.fresh[MD_ARRAY] = 0;
    if (cumulative->samples++)
        return MD_OK;
    cumulative->timestep = sim->dt;
    int pending = cumulative->size * cumulative->copies;
    MD_TRY(md_plan_map(sim, copy_values, pending, 0, &(MdCopyValues){cumulative->pending}, MD_NO_SUM));
    return md_plan_map(sim, copy_values, cumulative->size, 0, &(MdCopyValues){cumulative->sums}, MD_NO_SUM);
}

MdStatus md_cumulative_gather(MdSim *sim, MdCumulative *cumulative) {
    int size = cumulative->size;
    MdDrainCopies own = {cumulative->pending, cumulative->copies, size, cumulative->gathered};
    MdDrainCopies all = {cumulative->gathered, 1, size, cumulative->sums, .adds = true};
    if (!cumulative->copies)
        return MD_OK;
    MD_TRY(md_plan_map(sim, drain_copies, size, 0, &own, MD_NO_SUM));
    MD_TRY(md_plan_combine_ranks(sim, MD_SUM(cumulative->gathered, size)));
    return md_plan_map(sim, drain_copies, size, 0, &all, MD_NO_SUM);
}

static void print_row(MdAveraging *averaging, MD_UNUSED int row, const double *numbers) {
    md_averaging_print_row(averaging, numbers, averaging->fix.source.columns);
}

MdStatus md_cumulative_output(MdSim *sim, MdCumulative *cumulative) {
    MdAveraging *averaging = &cumulative->averaging;
    MdSource *source = &averaging->fix.source;
    if (!averaging->path || sim->step % cumulative->frequency)
        return MD_OK;
    MD_SCOPED double *table = NULL;
    MD_SCOPED char *heading = NULL;
    size_t columns = (size_t)source->columns;
    int rows = 0;
    MD_TRY(md_source_update(sim, source, MD_ARRAY));
    MD_TRY(md_averaging_fetch(sim, source->array, source->rows * columns, &table));
    for (const double *row = table; row < table + source->rows * columns; row += columns)
        if (row[1] != 0)
            memmove(table + rows++ * columns, row, columns * sizeof *row);
    MD_TRY(md_text_set(&heading, "%" PRId64 " %d\n", sim->step, rows));
    return md_averaging_write(sim, averaging, heading, table, rows, source->columns, print_row);
}

MdStatus md_cumulative_save(MdSim *sim, MdFix *fix) {
    MdCumulative *cumulative = (MdCumulative *)fix;
    double head[HEAD] = {cumulative->settings, (double)cumulative->samples, cumulative->timestep,
                         (double)cumulative->averaging.seen, (double)cumulative->averaging.next};
    MD_TRY(md_cumulative_gather(sim, cumulative));
    return md_plan_write(sim, fix->state, head, sizeof head);
}

static bool is_within(double value, double least, double most) {
    return value >= least && value <= most;
}

void md_cumulative_restore(const MdSim *sim, MdFix *fix, double *state) {
    MdCumulative *cumulative = (MdCumulative *)fix;
    if (state[SETTINGS] != cumulative->settings || !is_within(state[SAMPLES], 0, MD_MOST_SAMPLES) ||
        !is_within(state[SEEN], -1, (double)MD_LAST_STEP) || !is_within(state[NEXT], -1, 1.5 * (double)MD_LAST_STEP)) {
        md_warn(sim->log, "Fix %s has other settings than in the restart file, so it starts afresh", fix->source.id);
        memset(state, 0, (size_t)fix->state_count * sizeof *state);
        return;
    }
    cumulative->samples = (int64_t)state[SAMPLES];
    cumulative->timestep = state[TIMESTEP];
    cumulative->averaging.seen = (int64_t)state[SEEN];
    cumulative->averaging.next = (int64_t)state[NEXT];
}

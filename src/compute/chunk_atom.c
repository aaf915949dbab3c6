// compute chunk/atom: gives each atom the number of its chunk, by position, by type or by a per-atom value.
#include "base/log.h"
#include "base/memory.h"
#include "compute/chunk.h"
#include "expr/region.h"
#include "kernel/op/values.h"

#include <string.h>

static const char NAME[] = "compute chunk/atom";

MdStatus md_chunks_need(const MdSim *sim, const char *id, const char *user, MdChunks **chunks) {
    MdCompute *compute = NULL;
    MD_TRY(md_compute_need(sim, id, user, &compute));
    *chunks = (MdChunks *)compute;
    return compute->style->gives == MD_GIVES_CHUNKS ? MD_OK : md_fail("%s: '%s' is not a %s", user, id, NAME);
}

MdStatus md_chunks_arg(const MdSim *sim, MdArgs *args, MdValue *reference) {
    MD_SCOPED char *text = NULL;
    const char *word = NULL;
    MdChunks *chunks = NULL;
    MD_TRY(md_args_word(args, "the ID of the chunks", &word));
    MD_TRY(md_chunks_need(sim, word, args->command, &chunks));
    MD_TRY(md_text_set(&text, "c_%s", word));
    return md_value_parse(text, MD_VALUE_COMPUTE, args->command, reference);
}

MdStatus md_chunks_update(MdSim *sim, MdChunks *chunks) {
    return md_source_update(sim, &chunks->compute.source, MD_PER_ATOM);
}

static bool is_held(const MdSim *sim, const MdChunks *chunks) {
    return sim->step >= chunks->held_from && sim->step <= chunks->held_until;
}

static void hold(MdSim *sim, MdSource *source, int64_t until) {
    MdChunks *chunks = (MdChunks *)source;
    if (!is_held(sim, chunks))
        chunks->held_from = chunks->held_until = sim->step;
    chunks->held_until = until > chunks->held_until ? until : chunks->held_until;
}

static void start_over(MdSource *source) {
    ((MdChunks *)source)->held_until = -1;
}

MdStatus md_chunks_add(MdSim *sim, const MdChunks *chunks, MdChunkSums *job) {
    job->field = chunks->job.field;
    job->count = chunks->job.count;
    return md_plan_atoms(sim, chunk_sums, job->group, job, MD_NO_SUM);
}

void md_chunks_check_volume(const MdSim *sim, MdChunks *chunks) {
    const MdBins *bins = &chunks->job.bins;
    double ratio = md_box_volume(&sim->box) / md_box_volume(&bins->box);
    if (chunks->warned || !chunks->counts_once || bins->follows_box || fabs(ratio - 1) < 0.01)
        return;
    chunks->warned = true;
    md_warn(
        sim->log,
        "As in LAMMPS, the densities of the chunks '%s' are those of an earlier box. Add 'nchunk every' to follow it",
        chunks->compute.source.id);
}

static bool is_by_type(const MdChunks *chunks) {
    return strcmp(chunks->number.text, "type") == 0;
}

static MdStatus find_largest_number(MdSim *sim, MdChunks *chunks) {
    MdAssignChunks *job = &chunks->job;
    double largest = 0, *scratch = chunks->compute.source.scalar;
    if (md_sim_box_moves(sim))
        MD_TRY(md_plan_sync(sim));
    MD_TRY(md_bins_lay_out(&chunks->settings, &sim->box, &job->bins, &job->numbers));
    if (is_by_type(chunks))
        job->numbers = sim->types;
    if (job->bins.axes || is_by_type(chunks))
        return MD_OK;
    MD_TRY(md_plan_map(sim, largest_chunk_number, MD_OWNED, 0, job, MD_MAXIMUM(scratch, 1)));
    MD_TRY(md_plan_read(sim, &largest, scratch, sizeof largest));
    if (chunks->limit && (!chunks->compresses || chunks->limit_comes_first))
        largest = fmin(largest, chunks->limit);
    if (largest > MD_MAX_CHUNKS)
        return md_fail("%s: the number %.0f is beyond the limit of %d", NAME, largest, MD_MAX_CHUNKS);
    job->numbers = (int)fmax(largest, 1);
    return MD_OK;
}

// Gives chunks only to the numbers that some atom has.
static MdStatus compress(MdSim *sim, MdChunks *chunks) {
    MdSource *source = &chunks->compute.source;
    MdAssignChunks *job = &chunks->job;
    MD_SCOPED double *ranks = NULL, *numbers = NULL;
    int size = md_max(job->numbers, chunks->limit_is_exact ? chunks->limit : 0);
    MD_TRY(MD_NEW(ranks, size));
    MD_TRY(MD_NEW(numbers, size));
    MD_TRY(md_source_renew_values(sim, source, (size_t)size, &job->ranks));
    MD_TRY(md_source_renew_values(sim, source, (size_t)size, &chunks->numbers));
    MD_TRY(md_plan_map(sim, mark_chunk_numbers, MD_OWNED, 0, job, MD_NO_SUM));
    MD_TRY(md_plan_combine_ranks(sim, MD_SUM(job->ranks, job->numbers)));
    MD_TRY(md_plan_read(sim, ranks, job->ranks, (size_t)size * sizeof(double)));
    job->count = 0;
    for (int k = 0; k < job->numbers; k++)
        if (ranks[k] > 0) {
            numbers[job->count] = k + 1;
            ranks[k] = ++job->count;
        }
    MD_TRY(md_plan_write(sim, job->ranks, ranks, (size_t)size * sizeof(double)));
    return md_plan_write(sim, chunks->numbers, numbers, (size_t)size * sizeof(double));
}

static MdStatus count_chunks(MdSim *sim, MdChunks *chunks) {
    MdAssignChunks *job = &chunks->job;
    int limit = job->bins.axes ? 0 : chunks->limit;
    MD_TRY(find_largest_number(sim, chunks));
    if (limit && chunks->limit_comes_first)
        job->numbers = md_min(job->numbers, limit);
    job->count = job->numbers;
    if (chunks->compresses)
        MD_TRY(compress(sim, chunks));
    if (limit)
        job->count = chunks->limit_is_exact ? limit : md_min(job->count, limit);
    if (!chunks->compresses)
        job->numbers = job->count;
    chunks->counted = true;
    return md_plan_scalar(sim, combine,
                          (&(MdCombine){chunks->compute.source.scalar, .count = 1, .constant = job->count}));
}

static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    MdChunks *chunks = (MdChunks *)source;
    MdAssignChunks *job = &chunks->job;
    bool held = is_held(sim, chunks);
    MD_TRY(md_region_plan(sim, chunks->region, NAME, &job->region));
    MD_TRY(md_value_plan(sim, &chunks->number, MD_PER_ATOM, &job->number));
    if (!chunks->counted || !(held || chunks->counts_once))
        MD_TRY(count_chunks(sim, chunks));
    job->bins.follows_box = job->bins.reduced && md_sim_box_moves(sim); // as in LAMMPS
    if (chunks->assigned && (chunks->ids == MD_IDS_ONCE || (chunks->ids == MD_IDS_NFREQ && held)))
        return MD_OK;
    MD_TRY(md_plan_atoms(sim, assign_chunks, MD_GROUP_ALL, job, MD_NO_SUM));
    if (chunks->ids == MD_IDS_ONCE) // a later error must not drop it from the queue
        MD_TRY(md_plan_sync(sim));
    chunks->assigned = true;
    return MD_OK;
}

static MdStatus take_limit(MdChunks *chunks, MdArgs *args) {
    int exact = 0;
    MD_TRY(md_args_int(args, "the limit", 0, MD_MAX_CHUNKS, &chunks->limit));
    if (chunks->limit)
        MD_TRY(md_args_choice(args, "the kind of limit", "max exact", &exact));
    chunks->limit_is_exact = exact;
    chunks->limit_comes_first = !chunks->compresses;
    return MD_OK;
}

// *every is what `nchunk` says, if anything.
static MdStatus take_keyword(MdSim *sim, MdChunks *chunks, MdArgs *args, int *every) {
    if (md_args_take(args, "region"))
        return md_region_id_arg(sim, args, &chunks->region);
    if (md_args_take(args, "ids")) {
        int ids = 0;
        MD_TRY(md_args_choice(args, "ids", "once nfreq every", &ids));
        chunks->ids = ids;
        return MD_OK;
    }
    if (md_args_take(args, "nchunk"))
        return md_args_choice(args, "nchunk", "once every", every);
    if (md_args_take(args, "compress"))
        return md_args_bool(args, "compress", &chunks->compresses);
    return md_args_take(args, "limit") ? take_limit(chunks, args) : md_bins_keyword_arg(args, &chunks->settings);
}

static MdStatus take_style(MdSim *sim, MdChunks *chunks, MdArgs *args) {
    const char *word = NULL;
    MD_TRY(md_bins_style_arg(sim, args, &chunks->settings));
    if (chunks->settings.bins.axes)
        return MD_OK;
    MD_TRY(md_args_word(args, "the style", &word));
    if (strcmp(word, "molecule") == 0)
        return md_value_parse("mol", MD_VALUE_ATTRIBUTE, NAME, &chunks->number);
    return md_value_parse(word, strcmp(word, "type") == 0 ? MD_VALUE_ATTRIBUTE : MD_VALUE_REFERENCE, NAME,
                          &chunks->number);
}

// A hold without end lapses, for its fix may be gone. One that is still there renews it.
static MdStatus init(MdSim *sim, MdCompute *compute) {
    MdChunks *chunks = (MdChunks *)compute;
    chunks->held_until = chunks->held_until == INT64_MAX ? -1 : chunks->held_until;
    if (chunks->job.bins.follows_box) // in the last run; this one starts from where that ended
        chunks->job.bins.box = sim->box;
    return MD_OK;
}

// "Once" means at the start of the first run, not at the first use.
static MdStatus setup(MdSim *sim, MdCompute *compute) {
    MdChunks *chunks = (MdChunks *)compute;
    if (chunks->asks_box) {
        bool still = !md_sim_box_moves(sim);
        if (still && !chunks->counts_once && chunks->held_until <= sim->step)
            chunks->counted = false;
        chunks->counts_once = still;
    }
    if (!chunks->counts_once || chunks->counted)
        return MD_OK;
    MD_TRY(md_chunks_update(sim, chunks));
    chunks->job.bins.follows_box = false; // only a use makes them
    return MD_OK;
}

static void destroy(MD_UNUSED MdSim *sim, MdSource *source) {
    free(((MdChunks *)source)->region);
}

// Without the keyword nchunk.
static void choose_when_to_count(MdChunks *chunks) {
    const MdBins *bins = &chunks->settings.bins;
    if (bins->axes)
        chunks->counts_once = bins->reduced || (chunks->ids == MD_IDS_ONCE && !chunks->compresses);
    else
        chunks->counts_once = is_by_type(chunks) || (chunks->number.kind == MD_VALUE_ATTRIBUTE && !chunks->region);
    chunks->counts_once &= !chunks->compresses || chunks->ids == MD_IDS_ONCE;
    chunks->asks_box = bins->axes && !chunks->counts_once && !chunks->compresses;
}

static MdStatus create(MdSim *sim, MdCompute *compute, MdArgs *args) {
    MdChunks *chunks = (MdChunks *)compute;
    MdSource *source = &compute->source;
    MdBinSettings *settings = &chunks->settings;
    int every = -1;
    source->destroy = destroy;
    source->update = update;
    source->with_scalar = MD_PER_ATOM;
    source->hold = hold;
    source->start_over = start_over;
    chunks->ids = MD_IDS_EVERY;
    chunks->held_until = -1;
    MD_TRY(take_style(sim, chunks, args));
    while (md_args_more(args))
        MD_TRY(take_keyword(sim, chunks, args, &every));
    MD_TRY(md_bins_finish(sim, settings));
    chunks->counts_once = every == 0;
    if (every < 0)
        choose_when_to_count(chunks);
    if (chunks->ids == MD_IDS_ONCE && !chunks->counts_once)
        return md_fail("%s: 'ids once' needs 'nchunk once'", NAME);

    unsigned flags = chunks->ids == MD_IDS_EVERY ? MD_FIELD_SCRATCH : MD_FIELD_KEPT;
    MD_TRY(md_source_field(sim, source, "chunk", 1, flags, &source->field));
    chunks->number.group = source->group;
    chunks->job = (MdAssignChunks){.bins = settings->bins,
                                   .group = source->group,
                                   .collects = !settings->bins.axes && settings->discard == MD_DISCARD_NO,
                                   .field = source->field};
    return md_source_values(sim, source, 1, &source->scalar);
}

MD_COMPUTE_STYLE(chunk_atom) = {"chunk/atom", sizeof(MdChunks), create, init, setup, .gives = MD_GIVES_CHUNKS};

// compute com/chunk, vcm/chunk and property/chunk: a row for each chunk of a compute chunk/atom.
#include "compute/chunk.h"
#include "kernel/op/average.h"

typedef struct {
    MdCompute compute;
    MdValue chunks;
    MdChunkSums sums;      // over the atoms of each chunk
    MdChunkProperties job; // of property/chunk; the others use its table and columns
    int capacity;          // in rows
} PerChunk;

static MdStatus set_rows(MdSim *sim, PerChunk *per, int rows) {
    MdSource *source = &per->compute.source;
    int columns = per->job.columns;
    if (rows > per->capacity || !per->job.table) {
        per->capacity = rows;
        MD_TRY(md_source_renew_values(sim, source, (size_t)rows * per->sums.columns, &per->sums.sums));
        MD_TRY(md_source_renew_values(sim, source, (size_t)rows * columns, &per->job.table));
    }
    *(columns == 1 ? &source->vector : &source->array) = per->job.table;
    *(columns == 1 ? &source->length : &source->rows) = rows;
    source->columns = columns == 1 ? 0 : columns;
    return MD_OK;
}

static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    PerChunk *per = (PerChunk *)source;
    MdChunks *chunks = NULL;
    MD_TRY(md_chunks_need(sim, per->chunks.id, source->style, &chunks));
    MD_TRY(md_chunks_update(sim, chunks));
    int rows = chunks->job.count, size = rows * per->sums.columns;
    MD_TRY(set_rows(sim, per, rows));
    MD_TRY(md_plan_map(sim, copy_values, size, 0, &(MdCopyValues){per->sums.sums}, MD_NO_SUM));
    MD_TRY(md_chunks_add(sim, chunks, &per->sums));
    MD_TRY(md_plan_combine_ranks(sim, MD_SUM(per->sums.sums, size)));
    if (!per->job.count)
        return md_plan_map(sim, chunk_mass_means, rows, 0, (&(MdChunkMeans){per->sums.sums, per->job.table}),
                           MD_NO_SUM);
    per->job.labels = md_chunks_labels(chunks);
    per->job.counts = per->sums.sums;
    return md_plan_map(sim, chunk_properties, rows, 0, &per->job, MD_NO_SUM);
}

static void hold(MdSim *sim, MdSource *source, int64_t until) {
    md_value_hold(sim, &((PerChunk *)source)->chunks, until);
}

// The first sum is that of the constant 1.
static MdStatus start(MdSim *sim, PerChunk *per, MdArgs *args, int sums) {
    MdSource *source = &per->compute.source;
    source->update = update;
    source->hold = hold;
    source->varies_in_size = true;
    per->sums = (MdChunkSums){{0, sums, {{.constant = 1}}}, .group = source->group, .columns = sums};
    return md_chunks_arg(sim, args, &per->chunks);
}

static MdStatus create_mass_mean(MdSim *sim, PerChunk *per, MdArgs *args, MdAttribute attribute) {
    MD_TRY(start(sim, per, args, 4));
    for (int k = 0; k < 4; k++)
        per->sums.term[k] = MD_CHUNK_TIMES_MASS;
    for (int d = 0; d < 3; d++)
        per->sums.batch.value[1 + d] = (MdOperand){MD_OPERAND_ATTRIBUTE, (int16_t)attribute, d};
    per->job.columns = 3;
    return set_rows(sim, per, 0);
}

static MdStatus create_com(MdSim *sim, MdCompute *compute, MdArgs *args) {
    return create_mass_mean(sim, (PerChunk *)compute, args, MD_ATTRIBUTE_UNWRAPPED);
}

static MdStatus create_vcm(MdSim *sim, MdCompute *compute, MdArgs *args) {
    return create_mass_mean(sim, (PerChunk *)compute, args, MD_ATTRIBUTE_VELOCITY);
}

static MdStatus check_properties(MdSim *sim, MdCompute *compute) {
    const PerChunk *per = (PerChunk *)compute;
    MdChunks *chunks = NULL;
    MD_TRY(md_chunks_need(sim, per->chunks.id, "compute property/chunk", &chunks));
    for (int k = 0; k < per->job.count; k++)
        if (per->job.property[k] - MD_CHUNK_COORDINATE >= chunks->job.bins.axes)
            return md_fail("compute property/chunk: the chunks have only %d coordinates", chunks->job.bins.axes);
    return MD_OK;
}

static MdStatus create_properties(MdSim *sim, MdCompute *compute, MdArgs *args) {
    PerChunk *per = (PerChunk *)compute;
    MdChunkProperties *job = &per->job;
    MD_TRY(start(sim, per, args, 1));
    do
        MD_TRY(md_args_choice(args, "a property", "count id coord1 coord2 coord3", &job->property[job->count++]));
    while (md_args_more(args) && job->count < MD_CHUNK_PROPERTIES);
    job->columns = job->count;
    MD_TRY(check_properties(sim, compute));
    return set_rows(sim, per, 0);
}

MD_COMPUTE_STYLE(com_chunk) = {"com/chunk", sizeof(PerChunk), create_com};
MD_COMPUTE_STYLE(vcm_chunk) = {"vcm/chunk", sizeof(PerChunk), create_vcm};
MD_COMPUTE_STYLE(property_chunk) = {"property/chunk", sizeof(PerChunk), create_properties, check_properties};

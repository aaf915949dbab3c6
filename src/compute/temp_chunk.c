// compute temp/chunk: the temperature of the atoms that are in a chunk, and a row for each chunk.
#include "base/memory.h"
#include "compute/chunk.h"
#include "compute/temp_profile.h"
#include "kernel/op/average.h"
#include "kernel/op/chunk_heat.h"

typedef struct {
    MdThermometer thermometer; // it has a bias only with `com yes`
    MdValue chunks, biased;    // the second is the compute of the keyword `bias`, if its kind is not 0
    MdProfile profile;
    MdChunkHeat job;
    int capacity; // in chunks
} TempChunk;

static MdStatus assign_chunks(MdSim *sim, TempChunk *self) {
    MdSource *source = &self->thermometer.compute.source;
    MdChunkHeat *job = &self->job;
    MdChunks *chunks = NULL;
    MD_TRY(md_chunks_need(sim, self->chunks.id, source->style, &chunks));
    MD_TRY(md_chunks_update(sim, chunks));
    job->field = self->profile.chunks = chunks->job.field;
    job->count = self->profile.bins[0] = chunks->job.count;
    if (job->count > self->capacity) {
        if (job->drifts)
            MD_TRY(md_profile_allocate(sim, &self->thermometer, &self->profile));
        if (job->columns) {
            MD_TRY(md_source_renew_values(sim, source, (size_t)job->count * MD_CHUNK_HEAT_SUMS, &job->sums));
            MD_TRY(md_source_renew_values(sim, source, (size_t)job->count * job->columns, &source->array));
        }
        self->capacity = job->count;
    }
    source->rows = job->columns ? job->count : 0;
    job->table = source->array;
    return MD_OK;
}

static MdStatus find_bias(MdSim *sim, MdThermometer *thermometer) {
    MD_TRY(assign_chunks(sim, (TempChunk *)thermometer));
    return md_profile_plan_bias(sim, thermometer->compute.source.group, &((TempChunk *)thermometer)->profile);
}

static MdStatus need_biased(const MdSim *sim, const TempChunk *self, MdThermometer **biased) {
    MD_TRY(md_thermometer_need(sim, self->biased.id, "compute temp/chunk", biased));
    if ((*biased)->bias == MD_NO_BIAS)
        return md_fail("compute temp/chunk: compute '%s' has no bias", self->biased.id);
    return MD_OK;
}

static MdStatus plan_table(MdSim *sim, MdChunkHeat *job) {
    int size = job->count * MD_CHUNK_HEAT_SUMS;
    MD_TRY(md_plan_map(sim, copy_values, size, 0, &(MdCopyValues){job->sums}, MD_NO_SUM));
    MD_TRY(md_plan_map(sim, chunk_heat, MD_OWNED, 0, job, MD_NO_SUM));
    MD_TRY(md_plan_combine_ranks(sim, MD_SUM(job->sums, size)));
    return md_plan_map(sim, chunk_heat_table, job->count, 0, job, MD_NO_SUM);
}

static MdStatus update(MdSim *sim, MdSource *source, MdShape shape) {
    TempChunk *self = (TempChunk *)source;
    MdChunkHeat *job = &self->job;
    MdReading *reading = self->thermometer.reading;
    MdThermometer *biased = &self->thermometer;
    MD_TRY(assign_chunks(sim, self));
    if (self->biased.kind)
        MD_TRY(need_biased(sim, self, &biased));
    job->bias = shape == MD_ARRAY && job->drifts ? MD_NO_BIAS : biased->bias; // the table finds the drift itself
    if (job->bias != MD_NO_BIAS)
        MD_TRY(md_thermometer_find_bias(sim, biased));
    if (shape == MD_ARRAY)
        return plan_table(sim, job);
    MdTemperature temperature = {
        reading,        &reading->atoms,
        job->atom_dof,  -job->count * job->chunk_dof,
        job->boltzmann, "compute temp/chunk has fewer than zero degrees of freedom: too few atoms for its cdof"};
    MD_TRY(md_plan_atoms(sim, chunk_kinetic, source->group, job, MD_SUM(reading->tensor, MD_KINETIC_SUMS)));
    return md_plan_scalar(sim, temperature, &temperature);
}

static void hold(MdSim *sim, MdSource *source, int64_t until) {
    md_value_hold(sim, &((TempChunk *)source)->chunks, until);
}

static MdStatus take_bias(const MdSim *sim, TempChunk *self, MdArgs *args) {
    MD_SCOPED char *reference = NULL;
    const char *id = NULL;
    MD_TRY(md_args_id(args, "the compute", &id));
    MD_TRY(md_text_set(&reference, "c_%s", id));
    MD_TRY(md_value_parse(reference, MD_VALUE_REFERENCE, args->command, &self->biased));
    return need_biased(sim, self, &(MdThermometer *){NULL});
}

static MdStatus take_word(const MdSim *sim, TempChunk *self, MdArgs *args) {
    MdChunkHeat *job = &self->job;
    if (md_args_take(args, "com"))
        return md_args_bool(args, "com", &job->drifts);
    if (md_args_take(args, "bias"))
        return take_bias(sim, self, args);
    if (md_args_take(args, "adof"))
        return md_args_real(args, "adof", &job->atom_dof);
    if (md_args_take(args, "cdof"))
        return md_args_real(args, "cdof", &job->chunk_dof);
    if (job->columns == MD_CHUNK_HEAT_COLUMNS)
        return md_fail("compute temp/chunk: the limit is %d values", MD_CHUNK_HEAT_COLUMNS);
    return md_args_choice(args, "a value", "temp kecom internal", &job->value[job->columns++]);
}

static MdStatus create(MdSim *sim, MdCompute *compute, MdArgs *args) {
    TempChunk *self = (TempChunk *)compute;
    MdSource *source = &compute->source;
    MdChunkHeat *job = &self->job;
    *job = (MdChunkHeat){source->group, .atom_dof = sim->box.dimension, .mvv2e = sim->units->mvv2e,
                         .boltzmann = sim->units->boltzmann};
    self->profile = (MdProfile){.bins = {0, 1, 1}, .streams = {true, true, true}};
    self->capacity = -1;
    MD_TRY(md_chunks_arg(sim, args, &self->chunks));
    while (md_args_more(args))
        MD_TRY(take_word(sim, self, args));
    if (job->drifts && self->biased.kind)
        return md_fail("compute temp/chunk: 'com yes' and bias exclude each other");
    MD_TRY(md_thermometer_create(sim, &self->thermometer, job->drifts ? find_bias : NULL));
    source->update = update;
    source->hold = hold;
    source->columns = job->columns;
    source->varies_in_size = job->columns > 0;
    return job->columns ? md_source_values(sim, source, 1, &source->array) : MD_OK;
}

MD_COMPUTE_STYLE(temp_chunk) = {"temp/chunk", sizeof(TempChunk), create};

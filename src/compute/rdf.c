// compute rdf: g(r) and the running coordination number, for pairs of type ranges.
#include "kernel/op/rdf.h"
#include "base/memory.h"
#include "compute/nearby.h"

enum { MOST_SLOTS = 1 << 22, MOST_COPIES = 128, MOST_SHARES = 9 };

typedef struct {
    MdCompute compute;
    MdRdf histogram;
    double cutoff;
} Rdf;

static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    Rdf *rdf = (Rdf *)source;
    MdRdf *histogram = &rdf->histogram;
    MD_TRY(md_nearby_plan(sim, source, rdf->cutoff, &histogram->nearby));
    double busy = 1024.0 * sim->backend->info.multiprocessors * md_comm_size(sim->comm); // atoms; 0 on the CPU
    histogram->shares = (int)fmin(1 + busy / fmax((double)sim->atom_count, 1), MOST_SHARES);
    MD_TRY(md_plan_map(sim, rdf_count, histogram->shares * MD_OWNED, 0, histogram, MD_NO_SUM));
    MD_TRY(md_plan_map(sim, rdf_gather, histogram->slots, 0, histogram, MD_NO_SUM));
    MD_TRY(md_plan_combine_ranks(sim, MD_SUM(histogram->totals, histogram->slots)));
    return md_plan_map(sim, rdf_normalise, histogram->pairs * MD_RDF_PARTS, 0, histogram, MD_NO_SUM);
}

static MdStatus take_pairs(MdSim *sim, Rdf *rdf, MdArgs *args) {
    MD_SCOPED MdRdfPair *pairs = NULL;
    MD_TRY(MD_NEW(pairs, args->count));
    pairs[0] = (MdRdfPair){{1, 1}, {md_sim_most_types(sim), md_sim_most_types(sim)}};
    int count = 0;
    for (; md_types_follow(sim, args, MD_ATOM_TYPES); count++)
        for (int k = 0; k < 2; k++)
            MD_TRY(md_types_arg(sim, args, MD_ATOM_TYPES, &pairs[count].first[k], &pairs[count].last[k]));
    rdf->histogram.pairs = md_max(count, 1);

    size_t bytes = (size_t)rdf->histogram.pairs * sizeof *pairs;
    double *block = NULL;
    MD_TRY(md_source_values(sim, &rdf->compute.source, bytes / sizeof *block, &block));
    rdf->histogram.pair = (const MdRdfPair *)block;
    return md_plan_write(sim, block, pairs, bytes);
}

static MdStatus create(MdSim *sim, MdCompute *compute, MdArgs *args) {
    Rdf *rdf = (Rdf *)compute;
    MdRdf *histogram = &rdf->histogram;
    MdSource *source = &compute->source;
    MD_TRY(md_args_int(args, "the number of bins", 1, MOST_SLOTS, &histogram->bins));
    MD_TRY(take_pairs(sim, rdf, args));
    if (md_args_take(args, "cutoff"))
        MD_TRY(md_args_nonnegative(args, "the cutoff", &rdf->cutoff));
    if ((int64_t)histogram->pairs * histogram->bins > MOST_SLOTS)
        return md_fail("compute rdf: the limit is %d bins for all pairs together", MOST_SLOTS);
    histogram->slots = histogram->pairs * histogram->bins + md_sim_most_types(sim);
    histogram->copies = md_max(1, md_min(MOST_COPIES, MOST_SLOTS / histogram->slots));
    source->update = update;
    source->rows = histogram->bins;
    source->columns = 1 + 2 * histogram->pairs;
    MD_TRY(md_source_values(sim, source, (size_t)histogram->slots * (size_t)histogram->copies, &histogram->counts));
    MD_TRY(md_source_values(sim, source, (size_t)histogram->slots, &histogram->totals));
    MD_TRY(md_source_values(sim, source, (size_t)source->rows * (size_t)source->columns, &source->array));
    histogram->array = source->array;
    return MD_OK;
}

MD_COMPUTE_STYLE(rdf) = {"rdf", sizeof(Rdf), create};

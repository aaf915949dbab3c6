// compute cluster/atom: the lowest ID among the atoms that a chain of short distances links to each atom.
#include "comm/comm.h"
#include "compute/nearby.h"
#include "kernel/op/cluster.h"

typedef struct {
    MdCompute compute;
    MdClusters clusters;
    double cutoff;
    double *renamed;
} Cluster;

// Names cross one border between ranks in each round, and the host must see when they have settled.
static MdStatus join_ranks(MdSim *sim, const Cluster *own) {
    for (double renamed = 1; renamed > 0;) {
        MD_TRY(md_plan_share(sim, MD_FIELD_LIST(own->compute.source.field)));
        MD_TRY(md_plan_map(sim, cluster_offer_ghosts, MD_OWNED, 0, &own->clusters, MD_NO_SUM));
        MD_TRY(md_plan_map(sim, cluster_store, MD_OWNED, 0, &own->clusters, MD_SUM(own->renamed, 1)));
        MD_TRY(md_plan_read(sim, &renamed, own->renamed, sizeof renamed));
    }
    return MD_OK;
}

static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    Cluster *own = (Cluster *)source;
    MD_TRY(md_nearby_plan(sim, source, own->cutoff, &own->clusters.nearby));
    MD_TRY(md_plan_map(sim, cluster_plant, MD_OWNED, 0, &own->clusters, MD_NO_SUM));
    MD_TRY(md_plan_map(sim, cluster_join, MD_OWNED, 0, &own->clusters, MD_NO_SUM));
    MD_TRY(md_plan_map(sim, cluster_offer_ids, MD_OWNED, 0, &own->clusters, MD_NO_SUM));
    MD_TRY(md_plan_map(sim, cluster_store, MD_OWNED, 0, &own->clusters, MD_NO_SUM));
    return md_comm_size(sim->comm) > 1 ? join_ranks(sim, own) : MD_OK;
}

static MdStatus create(MdSim *sim, MdCompute *compute, MdArgs *args) {
    Cluster *own = (Cluster *)compute;
    MdSource *source = &compute->source;
    MD_TRY(md_args_positive(args, "the cutoff", &own->cutoff));
    source->update = update;
    MD_TRY(md_source_values(sim, source, 1, &own->renamed));
    MD_TRY(md_source_field(sim, source, "forest", 2, MD_FIELD_SCRATCH, &own->clusters.forest));
    return md_source_per_atom(sim, source, 1);
}

MD_COMPUTE_STYLE(cluster_atom) = {"cluster/atom", sizeof(Cluster), create};

// compute count/type: how many atoms, bonds or angles of each type the group has.
#include "compute/local.h"
#include "kernel/op/average.h"
#include "kernel/op/count.h"

typedef struct {
    MdCompute compute;
    MdCountByType job;
} CountType;

static MdStatus update(MdSim *sim, MdSource *source, MdShape shape) {
    MdCountByType *job = &((CountType *)source)->job;
    if (shape == MD_SCALAR) // the broken bonds: no style breaks any
        return MD_OK;
    if (!job->of_atoms)
        MD_TRY(md_local_plan(sim, source, &job->local));
    MD_TRY(md_plan_map(sim, copy_values, source->length, 0, &(MdCopyValues){job->counts}, MD_NO_SUM));
    MD_TRY(md_plan_map(sim, count_by_type, MD_OWNED, 0, job, MD_NO_SUM));
    return md_plan_combine_ranks(sim, MD_SUM(job->counts, source->length));
}

static MdStatus create(MdSim *sim, MdCompute *compute, MdArgs *args) {
    MdSource *source = &compute->source;
    MdCountByType *job = &((CountType *)compute)->job;
    int mode = 0;
    MD_TRY(md_sim_needs_box(sim, args->command));
    MD_TRY(md_args_choice(args, "the mode", "atom bond angle", &mode));
    *job = (MdCountByType){{mode == 1 ? MD_BONDS : MD_ANGLES, .group = source->group}, .of_atoms = mode == 0};
    if (mode)
        MD_TRY(md_topology_needs(sim, job->local.kind, args->command));
    source->update = update;
    source->length = md_type_count(sim, (MdTypeKind[]){MD_ATOM_TYPES, MD_BOND_TYPES, MD_ANGLE_TYPES}[mode]);
    MD_TRY(md_source_values(sim, source, (size_t)source->length + 1, &source->vector));
    source->scalar = mode == 1 ? source->vector + source->length : NULL;
    job->counts = source->vector;
    job->types = source->length;
    return MD_OK;
}

MD_COMPUTE_STYLE(count_type) = {"count/type", sizeof(CountType), create};

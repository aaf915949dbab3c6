// compute gyration: the tensor sum(m r r) / M about the centre of mass, and the root of its trace.
#include "compute/com.h"
#include "kernel/op/diffusion.h"

typedef struct {
    MdCompute compute;
    double *centre;
} Gyration;

static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    double *centre = ((Gyration *)source)->centre;
    MdWeightedSums sums = {source->vector, 6};
    MdGyration gyration = {source->scalar, source->vector};
    MD_TRY(md_com_plan(sim, source->group, centre));
    MD_TRY(md_plan_atoms(sim, second_moment, source->group, &(MdCentre){centre}, MD_SUM(source->vector, 7)));
    MD_TRY(md_plan_scalar(sim, divide_by_weight, &sums));
    return md_plan_scalar(sim, gyration_radius, &gyration);
}

static MdStatus create(MdSim *sim, MdCompute *compute, MD_UNUSED MdArgs *args) {
    MdSource *source = &compute->source;
    source->update = update;
    source->with_scalar = MD_VECTOR;
    source->length = 6;
    MD_TRY(md_source_values(sim, source, MD_COM_VALUES, &((Gyration *)compute)->centre));
    MD_TRY(md_source_values(sim, source, 1, &source->scalar));
    return md_source_values(sim, source, 7, &source->vector);
}

MD_COMPUTE_STYLE(gyration) = {"gyration", sizeof(Gyration), create};

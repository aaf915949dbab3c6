// compute centro/atom: how far an atom's nearest neighbours are from standing in opposite pairs.
#include "compute/nearby.h"
#include "kernel/op/structure.h"

typedef struct {
    MdCompute compute;
    MdCentrosymmetry symmetry;
} Centro;

static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    MdCentrosymmetry *symmetry = &((Centro *)source)->symmetry;
    MD_TRY(md_nearby_plan(sim, source, 0, &symmetry->nearby));
    return md_plan_map(sim, centrosymmetry, MD_OWNED, 0, symmetry, MD_NO_SUM);
}

static MdStatus create(MdSim *sim, MdCompute *compute, MdArgs *args) {
    MdCentrosymmetry *symmetry = &((Centro *)compute)->symmetry;
    symmetry->neighbours = md_args_take(args, "fcc") ? 12 : md_args_take(args, "bcc") ? 8 : 0;
    if (!symmetry->neighbours)
        MD_TRY(md_args_int(args, "the number of neighbours", 2, MD_MOST_NEAREST, &symmetry->neighbours));
    if (symmetry->neighbours % 2)
        return md_fail("compute centro/atom: the number of neighbours must be even");
    if (md_args_take(args, "axes"))
        MD_TRY(md_args_bool(args, "axes", &symmetry->axes));
    compute->source.update = update;
    return md_source_per_atom(sim, &compute->source, symmetry->axes ? 10 : 1);
}

MD_COMPUTE_STYLE(centro_atom) = {"centro/atom", sizeof(Centro), create};

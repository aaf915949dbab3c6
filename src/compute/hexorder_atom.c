// compute hexorder/atom: the n-fold order of an atom's bonds in the xy plane, as a complex number.
#include "compute/nearby.h"
#include "compute/orientorder_atom.h"

typedef struct {
    MdCompute compute;
    MdPlanarOrder job;
    double cutoff;
} HexOrder;

static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    HexOrder *order = (HexOrder *)source;
    MD_TRY(md_nearby_plan(sim, source, order->cutoff, &order->job.nearby));
    return md_plan_map(sim, planar_order, MD_OWNED, 0, &order->job, MD_NO_SUM);
}

static MdStatus create(MdSim *sim, MdCompute *compute, MdArgs *args) {
    HexOrder *order = (HexOrder *)compute;
    order->job = (MdPlanarOrder){.neighbours = 6, .degree = 6};
    while (md_args_more(args))
        MD_TRY(md_args_take(args, "degree") ? md_args_int(args, "the degree", 0, INT32_MAX, &order->job.degree)
                                            : md_order_keyword(args, &order->cutoff, &order->job.neighbours));
    compute->source.update = update;
    return md_source_per_atom(sim, &compute->source, 2);
}

MD_COMPUTE_STYLE(hexorder_atom) = {"hexorder/atom", sizeof(HexOrder), create};

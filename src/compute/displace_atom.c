// compute displace/atom: each atom's displacement, and its length.
#include "compute/origin.h"
#include "kernel/op/diffusion.h"

static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    MdFromOrigin from = {((MdOriginCompute *)source)->origin, source->field, source->group};
    return md_plan_map(sim, displacement, MD_OWNED, 0, &from, MD_NO_SUM);
}

static MdStatus create(MdSim *sim, MdCompute *compute, MD_UNUSED MdArgs *args) {
    compute->source.update = update;
    MD_TRY(md_source_per_atom(sim, &compute->source, 4));
    return md_origin_create(sim, (MdOriginCompute *)compute);
}

MD_COMPUTE_STYLE(displace_atom) = {"displace/atom", sizeof(MdOriginCompute), create, md_origin_init};

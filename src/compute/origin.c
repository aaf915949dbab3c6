#include "compute/origin.h"

#include "compute/com.h"
#include "kernel/op/diffusion.h"

static MdStatus adopt(MdSim *sim, MdSource *source) {
    return md_origin_init(sim, (MdCompute *)source);
}

MdStatus md_origin_create(MdSim *sim, MdOriginCompute *compute) {
    compute->compute.source.adopt = adopt;
    MD_TRY(md_sim_needs_box(sim, compute->compute.source.style));
    MD_TRY(md_source_field(sim, &compute->compute.source, "origin", MD_ORIGIN_COLUMNS, MD_FIELD_KEPT | MD_FIELD_RESTART,
                           &compute->origin));
    return md_origin_init(sim, &compute->compute);
}

MdStatus md_origin_init(MdSim *sim, MdCompute *compute) {
    const MdOriginCompute *own = (MdOriginCompute *)compute;
    MdKeepOrigin keep = {{own->centre}, own->origin, compute->source.group, own->velocity};
    if (own->centre)
        MD_TRY(md_com_plan(sim, keep.group, own->centre));
    return md_plan_map(sim, keep_origin, MD_OWNED, 0, &keep, MD_NO_SUM);
}

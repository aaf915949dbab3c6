#include "expr/region.h"

#include "base/memory.h"
#include "expr/value.h"
#include "kernel/op/selection.h"

static MdStatus follow(MdSim *sim, MdRegion *region, int node, int k, bool on_device) {
    const MdRegionLink *link = &region->parts[node]->link[k];
    MdValue value;
    MD_TRY(md_value_parse(link->variable, MD_VALUE_VARIABLE, "region", &value));
    if (on_device) {
        size_t offset = (size_t)((char *)&region->nodes[node].p[k] - (char *)region->nodes);
        MdRegionValue update = {(double *)((char *)region->device.data + offset), .scale = link->scale};
        MD_TRY(md_value_plan(sim, &value, MD_SCALAR, &update.value));
        return md_plan_scalar(sim, set_region_value, &update);
    }
    MD_TRY(md_value_get(sim, &value, &region->nodes[node].p[k]));
    region->nodes[node].p[k] *= link->scale;
    return MD_OK;
}

static MdStatus prepare(MdSim *sim, MdRegion *region, bool on_device, MdRegionTest *test) {
    *test = (MdRegionTest){NULL};
    if (!region)
        return MD_OK;
    MD_TRY(md_region_compile(sim, region));
    for (int node = 0; node < region->count && region->varies; node++)
        for (int k = 0; k < MD_REGION_VALUES; k++)
            if (region->parts[node]->link[k].variable)
                MD_TRY(follow(sim, region, node, k, on_device));
    test->nodes = on_device ? region->device.data : region->nodes;
    test->count = region->count;
    test->box = on_device ? sim->backend->view.box : &sim->box;
    return MD_OK;
}

MdStatus md_region_id_arg(const MdSim *sim, MdArgs *args, char **id) {
    MdRegion *region = NULL;
    MD_TRY(md_region_arg(sim, args, &region));
    return md_text_set(id, "%s", region->id);
}

MdStatus md_region_plan(MdSim *sim, const char *id, const char *user, MdRegionTest *test) {
    MdRegion *region = NULL;
    if (id)
        MD_TRY(md_region_need(sim, id, user, &region));
    return prepare(sim, region, true, test);
}

MdStatus md_region_on_host(MdSim *sim, MdRegion *region, MdRegionTest *test) {
    return prepare(sim, region, false, test);
}

#include "input/select.h"

#include "base/memory.h"
#include "expr/region.h"

MdStatus md_select_atoms(MdSim *sim, uint32_t group, MdRegion *region, bool **chosen) {
    const MdView *host = &sim->atoms.host;
    MdRegionTest test;
    MD_TRY(md_region_on_host(sim, region, &test));
    MD_TRY(md_host_atoms(sim));
    MD_TRY(MD_NEW(*chosen, host->count));
    for (int i = 0; i < host->count; i++) {
        double x[3];
        md_get3(host, MD_X, i, x);
        (*chosen)[i] = md_masks(host)[i] & group && md_region_holds(&test, &sim->box, x);
    }
    return MD_OK;
}

MdStatus md_select_by_variable(MdSim *sim, MdArgs *args, bool **chosen) {
    MD_SCOPED double *numbers = NULL;
    MdValue value;
    MD_TRY(md_variable_name_arg(args, &value));
    MD_TRY(md_value_get_atoms(sim, &value, &numbers));
    MD_TRY(md_select_atoms(sim, MD_GROUP_ALL, NULL, chosen));
    for (int i = 0; i < sim->atoms.host.count; i++)
        (*chosen)[i] = numbers[i] != 0;
    return MD_OK;
}

MdStatus md_select_values(MdSim *sim, const MdValue *value, double **numbers) {
    return value->kind == MD_VALUE_VARIABLE ? md_value_get_atoms(sim, value, numbers) : MD_OK;
}

MdStatus md_select_cells(MdSim *sim, double cutoff) {
    MdNeighborSettings settings = sim->neighbor;
    int sweeps = sim->forces.sweeps;
    sim->forces.sweeps = 0;
    sim->neighbor.ghost_cutoff = cutoff;
    MdStatus status = md_plan_setup(sim);
    sim->forces.sweeps = sweeps;
    sim->neighbor = settings;
    return status;
}

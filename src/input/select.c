#include "input/select.h"

#include "base/memory.h"
#include "domain/domain.h"
#include "expr/region.h"
#include "system/boundary.h"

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

MdStatus md_variable_name_arg(MdArgs *args, MdValue *value) {
    MD_SCOPED char *reference = NULL;
    const char *name = NULL;
    MD_TRY(md_args_id(args, "the variable", &name));
    MD_TRY(md_text_set(&reference, "v_%s", name));
    return md_value_parse(reference, MD_VALUE_VARIABLE, args->command, value);
}

MdStatus md_select_values(MdSim *sim, const MdValue *value, double **numbers) {
    return value->kind == MD_VALUE_VARIABLE ? md_value_get_atoms(sim, value, numbers) : MD_OK;
}

// LAMMPS wraps in a tilted box by way of fractional coordinates, and converts once more to find the owner. Both
// roundings are kept, for `loop geom` and `type/fraction` hash the bits.
static void wrap_tilted(const MdView *host, int i) {
    const MdBox *box = host->box;
    double x[3], s[3];
    md_get3(host, MD_X, i, x);
    for (int pass = 0; pass < 2; pass++) {
        md_box_rounded_fraction(box, x, s);
        for (int d = 0; d < 3 && !pass; d++)
            if (box->periodic[d] && fabs(s[d]) < 1e9) {
                int periods = (int)floor(s[d]) + (s[d] - floor(s[d]) >= 1);
                s[d] = fmax(s[d] - periods, 0);
                md_ints(host, MD_IMAGE, d)[i] += periods;
            }
        md_box_point(box, s, x);
    }
    md_set3(host, MD_X, i, x);
}

MdStatus md_settle_atoms(MdSim *sim) {
    if (!sim->box.triclinic || md_sim_shrinks(sim))
        return md_domain_settle(sim);
    for (int i = 0; i < sim->atoms.host.count; i++)
        wrap_tilted(&sim->atoms.host, i);
    return md_domain_send_to_owners(sim);
}

// create_bonds
#include "base/log.h"
#include "base/memory.h"
#include "input/command.h"
#include "input/select.h"
#include "kernel/op/new_bonds.h"
#include "system/lookup.h"

#include <inttypes.h>

enum { MOST_PARTNERS = 4096 };

// Leaves the partners in a field of the host copy.
static MdStatus search(MdSim *sim, MdNewBonds *job, double *needed) {
    double columns = 0;
    MD_TRY(md_select_cells(sim, job->most));
    MD_TRY(md_plan_share(sim, MD_FIELD_LIST(md_field_find(sim, "molecule")))); // for the exclusions
    MD_TRY(md_plan_map(sim, find_new_bonds, MD_OWNED, 0, job, MD_MAXIMUM(needed, 1)));
    MD_TRY(md_plan_read(sim, &columns, needed, sizeof columns));
    if (columns > MOST_PARTNERS)
        return md_fail("create_bonds: an atom would get more than the limit of %d bonds", MOST_PARTNERS);
    job->columns = (int)fmax(columns, 1);
    MD_TRY(md_field_add(sim, "new bonds", sizeof(double), job->columns, MD_FIELD_KEPT, &job->field));
    MD_TRY(md_plan_map(sim, find_new_bonds, MD_OWNED, 0, job, MD_NO_SUM));
    return md_edit_atoms(sim);
}

// LAMMPS takes the pairs from a neighbour list, which lacks those whose weights are both 0.
static bool is_hidden(const MdSim *sim, int i, int64_t id) {
    int distance = md_topology_distance(sim, i, id);
    return distance && sim->topology.weight[0][distance - 1] == 0 && sim->topology.weight[1][distance - 1] == 0;
}

static MdStatus list_partners(const MdSim *sim, const MdNewBonds *job, int type, MdBonded **list, int64_t *count) {
    const MdView *host = &sim->atoms.host;
    for (int i = 0; i < host->count; i++)
        for (int c = 0; c < job->columns && md_reals(host, job->field, c)[i] > 0; c++) {
            int64_t id = (int64_t)md_reals(host, job->field, c)[i];
            bool skips = is_hidden(sim, i, id);
            for (int before = 0; before < c; before++) // two images may be equally near
                skips |= (int64_t)md_reals(host, job->field, before)[i] == id;
            if (skips)
                continue;
            MD_TRY(MD_GROW(*list, *count));
            (*list)[(*count)++] = (MdBonded){{md_ids(host)[i], id}, type};
        }
    return MD_OK;
}

static MdStatus drop_excluded_types(MdSim *sim, MdBonded *list, int64_t *count) {
    const MdNeighborSettings *settings = &sim->neighbor;
    MD_SCOPED int64_t *types = NULL;
    MD_SCOPED MdBonded *found = NULL;
    int64_t kept = 0;
    MD_TRY(MD_NEW(types, sim->atoms.host.count));
    for (int i = 0; i < sim->atoms.host.count; i++)
        types[i] = md_types(&sim->atoms.host)[i];
    MD_TRY(md_lookup_bonded(sim, types, MD_BONDS, list, *count, &found));
    for (int64_t k = 0; k < *count; k++) {
        bool excluded = false;
        for (int e = 0; e < settings->type_exclusions; e++)
            for (int way = 0; way < 2; way++)
                excluded |= found[k].atom[way] == settings->excluded_types[e][0] &&
                            found[k].atom[!way] == settings->excluded_types[e][1];
        if (!excluded)
            list[kept++] = list[k];
    }
    *count = kept;
    return MD_OK;
}

static MdStatus create_many(MdSim *sim, MdArgs *args) {
    MdNewBonds job = {.rule = sim->forces.rule, .field = -1};
    MD_SCOPED MdBonded *list = NULL;
    int64_t count = 0, before = sim->topology.count[MD_BONDS];
    double *needed = NULL;
    int type = 0;
    MD_TRY(md_group_arg(&sim->groups, args, &job.first));
    MD_TRY(md_group_arg(&sim->groups, args, &job.second));
    MD_TRY(md_type_arg(sim, args, MD_BOND_TYPES, &type));
    MD_TRY(md_args_nonnegative(args, "rmin", &job.least));
    MD_TRY(md_args_positive(args, "rmax", &job.most));
    MD_TRY(md_args_end(args));
    if (job.least > job.most)
        return md_fail("create_bonds: rmin must not exceed rmax");
    if (sim->topology.weight[0][0] != 0 || sim->topology.weight[1][0] != 0)
        return md_fail("create_bonds: the style many needs special_bonds with 1-2 weights of 0");
    MD_TRY(md_globals_new(sim, 1, &needed));
    MdStatus status = search(sim, &job, needed);
    if (status == MD_OK)
        status = list_partners(sim, &job, type, &list, &count);
    md_globals_free(sim, needed, 1);
    if (job.field >= 0)
        md_field_remove(sim, job.field);
    MD_TRY(status);
    if (sim->neighbor.type_exclusions)
        MD_TRY(drop_excluded_types(sim, list, &count));
    MD_TRY(md_topology_add(sim, MD_BONDS, list, count));
    md_log(sim->log, "Added %" PRId64 " bonds, new total = %" PRId64 "\n", sim->topology.count[MD_BONDS] - before,
           sim->topology.count[MD_BONDS]);
    return md_topology_find_specials(sim);
}

static MdStatus create_single(MdSim *sim, MdArgs *args, MdBondedKind kind) {
    MdBonded item = {0};
    bool special = true;
    MD_TRY(md_type_arg(sim, args, md_bonded_type_kind(kind), &item.type));
    for (int k = 0; k < md_bonded_atoms(kind); k++)
        MD_TRY(md_args_long(args, "an atom ID", 1, MD_LARGEST_ID, &item.atom[k]));
    while (md_args_take(args, "special"))
        MD_TRY(md_args_bool(args, "special", &special));
    MD_TRY(md_args_end(args));
    MD_TRY(md_edit_atoms(sim));
    MD_TRY(md_topology_add(sim, kind, &item, md_comm_rank(sim->comm) == 0));
    return special ? md_topology_find_specials(sim) : MD_OK;
}

MD_COMMAND(create_bonds) {
    enum { MANY, SINGLE_BOND, SINGLE_ANGLE };
    int style = 0;
    MD_TRY(md_sim_needs_box(sim, args->command));
    MD_TRY(md_args_choice(args, "style", "many single/bond single/angle", &style));
    MdBondedKind kind = style == SINGLE_ANGLE ? MD_ANGLES : MD_BONDS;
    MD_TRY(md_topology_needs(sim, kind, args->command));
    return style == MANY ? create_many(sim, args) : create_single(sim, args, kind);
}

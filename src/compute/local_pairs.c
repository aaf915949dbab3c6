// compute pair/local, and property/local for pairs: a row for each pair whose atoms are both in the group.
#include "kernel/op/local_pairs.h"

#include "base/memory.h"
#include "compute/local.h"
#include "compute/nearby.h"
#include "pair/pair.h"
#include "pair/weigh.h"

#include <string.h>

static bool needs_forces(const MdLocalValues *job) {
    bool needs = job->last >= MD_LOCAL_FORCE_VECTOR;
    for (int k = 0; k < job->count; k++)
        needs |= job->quantity[k] == MD_LOCAL_ENERGY || job->quantity[k] == MD_LOCAL_FORCE;
    return needs;
}

static MdStatus check(const MdSim *sim, const MdLocal *local) {
    if (!sim->pair)
        return md_fail("compute %s needs a pair style", local->compute.source.style);
    return needs_forces(&local->job) ? md_pair_needs_pairwise(sim, "compute pair/local") : MD_OK;
}

MdStatus md_local_init_for_pairs(MdSim *sim, MdCompute *compute) {
    sim->forces.keeps_built |= ((MdLocal *)compute)->is_list;
    return check(sim, (MdLocal *)compute);
}

// The skin is the script's, though the run may have chosen a wider one.
static MdStatus send_reach(MdSim *sim, MdLocal *local, MdLocalPairs *pairs) {
    const double *cutoffs = sim->forces.cutoffs;
    double skin = local->is_list ? sim->neighbor.skin : 0;
    int count = sim->types * sim->types;
    MD_SCOPED double *reach = NULL;
    pairs->nearby.cutoff += skin;
    if (!cutoffs)
        return MD_OK;
    MD_TRY(MD_NEW(reach, count));
    for (int e = 0; e < count; e++)
        reach[e] = cutoffs[e] > 0 ? cutoffs[e] + skin : 0;
    MD_TRY(md_buffer_upload(sim, &local->reach, reach, (size_t)count * sizeof *reach));
    pairs->reach = local->reach.data;
    return MD_OK;
}

static MdStatus send_sweeps(MdSim *sim, MdLocal *local, MdLocalPairs *pairs) {
    MdWeightedSweep sweeps[MD_MOST_WEIGHTED] = {0};
    pairs->sweep_count = md_pair_weigh(sim, sweeps);
    MD_TRY(md_buffer_upload(sim, &local->sweeps, sweeps, sizeof sweeps));
    pairs->sweeps = local->sweeps.data;
    return MD_OK;
}

// The host has to learn whether the rows have found room.
static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    MdLocal *local = (MdLocal *)source;
    MdLocalPairs pairs = {.is_list = local->is_list};
    pairs.radii = local->by_radius && !local->is_list ? sim->atoms.radius_field : 0;
    MD_TRY(check(sim, local));
    MD_TRY(md_pair_needs_run(sim, "compute pair/local or property/local"));
    if (local->is_list && !sim->backend->view.field[MD_X_BUILT])
        return md_fail("compute property/local: no run has been set up since its definition: use 'run 0' first");
    MD_TRY(md_nearby_plan(sim, source, 0, &pairs.nearby));
    if (local->is_list || pairs.radii)
        MD_TRY(md_plan_share(sim, MD_FIELD_LIST(local->is_list ? MD_X_BUILT : pairs.radii)));
    MD_TRY(md_plan_sync(sim));
    MD_TRY(send_reach(sim, local, &pairs));
    if (needs_forces(&local->job))
        MD_TRY(send_sweeps(sim, local, &pairs));
    double most = 0;
    do {
        MD_TRY(md_local_make_room(sim, local, (int)(1.125 * most)));
        pairs.out = local->job;
        MD_TRY(md_plan_map(sim, local_pairs, MD_OWNED, 0, &pairs, MD_MAXIMUM(local->most_rows, 1)));
        MD_TRY(md_plan_read(sim, &most, local->most_rows, sizeof most));
    } while (most > local->job.rows);
    return MD_OK;
}

static void destroy(MdSim *sim, MdSource *source) {
    md_buffer_free(sim, &((MdLocal *)source)->reach);
    md_buffer_free(sim, &((MdLocal *)source)->sweeps);
}

// There is one of the `quantities` for each of the `names`.
static MdStatus create(MdSim *sim, MdLocal *local, MdArgs *args, const char *names, const uint8_t *quantities) {
    MdSource *source = &local->compute.source;
    int choice = 0;
    source->destroy = destroy;
    do {
        MD_TRY(md_args_choice(args, "value", names, &choice));
        MD_TRY(md_local_add(local, quantities[choice]));
    } while (md_args_more(args) && strcmp(md_args_peek(args), "cutoff") != 0);
    while (md_args_take(args, "cutoff")) {
        MD_TRY(md_args_choice(args, "cutoff", "type radius", &choice));
        local->by_radius = choice;
    }
    if (local->by_radius && !sim->atoms.radius_field)
        return md_fail("%s: 'cutoff radius' needs atom_style sphere", args->command);
    local->job.group = source->group;
    source->update = update;
    MD_TRY(md_source_values(sim, source, 1, &local->most_rows));
    return md_local_make_room(sim, local, 1);
}

MdStatus md_local_create_for_pairs(MdSim *sim, MdCompute *compute, MdArgs *args) {
    static const uint8_t quantities[] = {MD_LOCAL_ATOM, MD_LOCAL_ATOM + 1, MD_LOCAL_TYPE, MD_LOCAL_SECOND_TYPE};
    MdLocal *local = (MdLocal *)compute;
    local->is_list = md_args_peek(args)[0] == 'n';
    return create(sim, local, args, local->is_list ? "natom1 natom2 ntype1 ntype2" : "patom1 patom2 ptype1 ptype2",
                  quantities);
}

static MdStatus create_with_forces(MdSim *sim, MdCompute *compute, MdArgs *args) {
    uint8_t quantities[1 + MD_LOCAL_VIBRATION - MD_LOCAL_ENERGY] = {MD_LOCAL_SIZE};
    for (int k = 1; k < MD_COUNT(quantities); k++)
        quantities[k] = (uint8_t)(MD_LOCAL_ENERGY + k - 1);
    return create(sim, (MdLocal *)compute, args, "dist eng force dx dy dz fx fy fz", quantities);
}

MD_COMPUTE_STYLE(pair_local) = {"pair/local", sizeof(MdLocal), create_with_forces, md_local_init_for_pairs};

// compute stress/mop/profile: the pressure across evenly spaced planes, by the method of planes.
#include "compute/local.h"
#include "compute/nearby.h"
#include "kernel/op/average.h"
#include "kernel/op/planes.h"
#include "pair/pair.h"
#include "pair/weigh.h"
#include "plan/time.h"

#define NAME "compute stress/mop/profile"

enum { MOST_PLANES = 1 << 20 };

typedef struct {
    MdCompute compute;
    MdPlanes planes;
    unsigned parts; // of all columns
} Mop;

static MdStatus init(MdSim *sim, MdCompute *compute) {
    if (sim->box.triclinic || sim->box_changes)
        return md_fail(NAME " needs a rectangular box that does not change");
    return ((Mop *)compute)->parts & 1 << MD_ACROSS_PAIRS ? md_pair_needs_pairwise(sim, NAME) : MD_OK;
}

static MdStatus plan_pairs(MdSim *sim, const Mop *mop) {
    MdPairsAcross job = {mop->planes};
    MdWeightedSweep sweeps[MD_MOST_WEIGHTED] = {0};
    MD_TRY(md_pair_needs_run(sim, NAME));
    MD_TRY(md_nearby_plan(sim, &mop->compute.source, 0, &job.nearby));
    for (int k = 0, count = md_pair_weigh(sim, sweeps); k < count; k++) {
        job.sweep = sweeps[k];
        MD_TRY(md_plan_map(sim, pairs_across, MD_OWNED, 0, &job, MD_NO_SUM));
    }
    return MD_OK;
}

static MdStatus plan_bonded(MdSim *sim, const Mop *mop, MdBondedKind kind) {
    MdBondedAcross job = {mop->planes, {kind, .group = mop->planes.group, .last = MD_LOCAL_FORCE}};
    MD_TRY(md_local_plan(sim, &mop->compute.source, &job.local));
    return md_plan_map(sim, bonded_across, MD_OWNED, 0, &job, MD_NO_SUM);
}

static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    Mop *mop = (Mop *)source;
    MdPlanes *planes = &mop->planes;
    int size = planes->count * MD_PLANE_SUMS;
    MD_TRY(init(sim, &mop->compute));
    MD_TRY(md_plan_map(sim, copy_values, size, 0, &(MdCopyValues){planes->sums}, MD_NO_SUM));
    if (mop->parts & 1 << MD_ACROSS_KINETIC) {
        MD_TRY(md_plan_sync_time(sim));
        planes->dt = sim->dt;
        MD_TRY(md_plan_map(sim, atoms_across, MD_OWNED, 0, planes, MD_NO_SUM));
    }
    if (mop->parts & 1 << MD_ACROSS_PAIRS && sim->pair)
        MD_TRY(plan_pairs(sim, mop));
    for (int kind = 0; kind < MD_BONDED_KINDS; kind++)
        if (mop->parts & 1 << (MD_ACROSS_BONDED + kind) && md_bonded_totals(&sim->forces, kind))
            MD_TRY(plan_bonded(sim, mop, (MdBondedKind)kind));
    MD_TRY(md_plan_combine_ranks(sim, MD_SUM(planes->sums, size)));
    return md_plan_map(sim, plane_table, planes->count, 0, planes, MD_NO_SUM);
}

// All at whole multiples of delta from the origin that are in the box.
static MdStatus take_planes(const MdBox *box, MdArgs *args, MdPlanes *planes) {
    MD_TRY(md_args_choice(args, "the direction", box->dimension == 3 ? "x y z" : "x y", &planes->axis));
    double lo = box->lo[planes->axis], hi = box->hi[planes->axis], origin = lo;
    if (md_args_take(args, "upper"))
        origin = hi;
    else if (md_args_take(args, "center"))
        origin = 0.5 * (lo + hi);
    else if (!md_args_take(args, "lower"))
        MD_TRY(md_args_real(args, "the origin", &origin));
    MD_TRY(md_args_positive(args, "delta", &planes->spacing));
    if (origin < lo || origin > hi)
        return md_fail("%s: the origin %g is outside the box", args->command, origin);
    double below = floor((origin - lo) * (1 / planes->spacing)), above = floor((hi - origin) * (1 / planes->spacing));
    if (!(below + above < MOST_PLANES))
        return md_fail("%s: the limit is %d planes", args->command, MOST_PLANES);
    planes->first = origin - below * planes->spacing;
    planes->count = (int)(below + above) + 1;
    return MD_OK;
}

static MdStatus create(MdSim *sim, MdCompute *compute, MdArgs *args) {
    enum { KINETIC = 1 << MD_ACROSS_KINETIC, BONDS = 1 << MD_ACROSS_BONDED, ALL = (1 << MD_ACROSS_PARTS) - 1 };
    static const uint8_t parts[] = {KINETIC, ALL & ~KINETIC, ALL, 1 << MD_ACROSS_PAIRS, BONDS, BONDS << MD_ANGLES, 0};
    Mop *mop = (Mop *)compute;
    MdSource *source = &compute->source;
    MdPlanes *planes = &mop->planes;
    *planes = (MdPlanes){source->group, .ftm2v = sim->units->ftm2v, .nktv2p = sim->units->nktv2p};
    MD_TRY(md_sim_needs_box(sim, args->command));
    MD_TRY(take_planes(&sim->box, args, planes));
    do {
        int choice = 0;
        MD_TRY(md_args_choice(args, "a keyword", "kin conf total pair bond angle dihedral", &choice));
        mop->parts |= planes->parts[planes->vectors++] = parts[choice];
    } while (md_args_more(args) && planes->vectors < MD_PLANE_VECTORS);
    source->update = update;
    source->rows = planes->count;
    source->columns = 1 + 3 * planes->vectors;
    MD_TRY(md_source_values(sim, source, (size_t)source->rows * source->columns, &source->array));
    planes->table = source->array;
    return md_source_values(sim, source, (size_t)planes->count * MD_PLANE_SUMS, &planes->sums);
}

MD_COMPUTE_STYLE(stress_mop_profile) = {"stress/mop/profile", sizeof(Mop), create, init};

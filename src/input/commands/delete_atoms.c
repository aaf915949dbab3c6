// delete_atoms
#include "base/log.h"
#include "base/random.h"
#include "input/command.h"
#include "input/select.h"
#include "kernel/op/overlap.h"
#include "system/atom_style.h"
#include "system/choose.h"
#include "system/lookup.h"

#include <inttypes.h>

static MdStatus choose_overlapping(MdSim *sim, MdArgs *args, bool **doomed) {
    const MdView *host = &sim->atoms.host;
    MdOverlap job = {0};
    MD_TRY(md_args_positive(args, "the cutoff", &job.cutoff));
    MD_TRY(md_group_arg(&sim->groups, args, &job.first));
    MD_TRY(md_group_arg(&sim->groups, args, &job.second));
    MD_TRY(md_field_add(sim, "overlap.home", 8, 3, MD_FIELD_SCRATCH, &job.home));
    MD_TRY(md_field_add(sim, "overlap.early", 8, 1, MD_FIELD_SCRATCH, &job.doomed[0]));
    MD_TRY(md_field_add(sim, "overlap.doomed", 8, 1, MD_FIELD_KEPT, &job.doomed[1]));
    md_topology_set_rule(sim, &job.rule);
    MD_TRY(md_select_cells(sim, job.cutoff));
    MD_TRY(md_plan_map(sim, note_home, MD_OWNED, 0, &job, MD_NO_SUM));
    MD_TRY(md_plan_map(sim, find_overlap, MD_OWNED, 0, &job, MD_NO_SUM));
    MD_TRY(md_plan_share(sim, MD_FIELD_LIST(job.home, job.doomed[0])));
    job.pass = 1;
    MD_TRY(md_plan_map(sim, find_overlap, MD_OWNED, 0, &job, MD_NO_SUM));
    MD_TRY(md_select_atoms(sim, MD_GROUP_ALL, NULL, doomed));
    for (int i = 0; i < host->count; i++)
        (*doomed)[i] = md_reals(host, job.doomed[1], 0)[i] != 0;
    md_field_remove(sim, job.home);
    md_field_remove(sim, job.doomed[0]);
    md_field_remove(sim, job.doomed[1]);
    return MD_OK;
}

// One draw for each of the chosen atoms, in ID order.
static MdStatus choose_by_chance(const MdSim *sim, int seed, double chance, bool *chosen) {
    MD_SCOPED int64_t *places = NULL;
    MD_SCOPED MdBits *picked = NULL;
    int64_t total = 0;
    MdRanmar ranmar = md_ranmar_seed(seed);
    MD_TRY(md_choose_places(sim, chosen, &places, &total));
    MD_TRY(md_bits_new(&picked, total));
    for (int64_t k = 0; k < total; k++)
        if (md_ranmar_uniform(&ranmar) <= chance)
            md_bit_flip(picked, k);
    for (int i = 0; i < sim->atoms.host.count; i++)
        chosen[i] = chosen[i] && md_bit(picked, places[i]);
    return MD_OK;
}

static MdStatus choose_at_random(MdSim *sim, MdArgs *args, bool **doomed) {
    int by_count = 0, seed = 0;
    int64_t wanted = 0, eligible = 0;
    double fraction = 0;
    bool exact = false;
    uint32_t group = 0;
    MdRegion *region = NULL;
    MD_TRY(md_args_choice(args, "random style", "fraction count", &by_count));
    MD_TRY(by_count ? md_args_long(args, "the count", 0, INT64_MAX, &wanted)
                    : md_args_nonnegative(args, "the fraction", &fraction));
    if (fraction > 1)
        return md_fail("delete_atoms: the fraction must be at most 1, not %g", fraction);
    MD_TRY(md_args_bool(args, "the flag for an exact number", &exact));
    MD_TRY(md_group_arg(&sim->groups, args, &group));
    if (!md_args_take(args, "NULL"))
        MD_TRY(md_region_arg(sim, args, &region));
    MD_TRY(md_args_int(args, "the seed", 1, MD_RANMAR_LARGEST_SEED, &seed));
    MD_TRY(md_select_atoms(sim, group, region, doomed));
    if (!by_count && !exact)
        return choose_by_chance(sim, seed, fraction, *doomed);
    MD_TRY(md_choose_count(sim, *doomed, &eligible));
    if (wanted > eligible && (!exact || sim->dry)) {
        md_warn(sim->log, "Can only delete %" PRId64 " of %" PRId64 " atoms", eligible, wanted);
        return MD_OK;
    }
    return md_choose_atoms(sim, seed, by_count ? wanted : (int64_t)(fraction * (double)eligible), *doomed);
}

static MdStatus choose(MdSim *sim, MdArgs *args, bool **doomed) {
    enum { GROUP, REGION, VARIABLE, OVERLAP, RANDOM };
    MdRegion *region = NULL;
    uint32_t group = MD_GROUP_ALL;
    int style = 0;
    MD_TRY(md_args_choice(args, "style", "group region variable overlap random", &style));
    if (style == VARIABLE)
        return md_select_by_variable(sim, args, doomed);
    if (style >= OVERLAP)
        return style == OVERLAP ? choose_overlapping(sim, args, doomed) : choose_at_random(sim, args, doomed);
    MD_TRY(style == GROUP ? md_group_arg(&sim->groups, args, &group) : md_region_arg(sim, args, &region));
    return md_select_atoms(sim, group, region, doomed);
}

// LAMMPS fills each hole with its last atom, and then numbers the atoms as they lie.
static MdStatus compress_ids(MdSim *sim, const bool *doomed) {
    const MdView *host = &sim->atoms.host;
    MD_SCOPED int64_t *places = NULL, *moved = NULL;
    MD_SCOPED MdBits *holes = NULL;
    int64_t total = 0, deleted = 0;
    MD_TRY(md_choose_places(sim, NULL, &places, &total));
    MD_TRY(md_choose_count(sim, doomed, &deleted));
    MD_TRY(md_bits_new(&holes, total));
    MD_TRY(MD_NEW(moved, deleted));
    for (int i = 0; i < host->count; i++)
        if (doomed[i])
            md_bit_flip(holes, places[i]);
    MD_TRY(md_bits_merge(sim->comm, holes, total));
    int64_t left = total - deleted;
    for (int64_t last = total - 1, hole = 0; last >= left; last--)
        if (!md_bit(holes, last)) {
            while (!md_bit(holes, hole))
                hole++;
            moved[last - left] = hole++;
        }
    for (int i = 0; i < host->count; i++)
        md_ids(host)[i] = 1 + (places[i] < left ? places[i] : moved[places[i] - left]);
    return MD_OK;
}

// A later atom may get the ID of a deleted one. The other special neighbours stay, as in LAMMPS.
static MdStatus forget_specials(MdSim *sim, int field) {
    const MdView *host = &sim->atoms.host;
    int columns = md_field(host, field)->columns;
    MD_SCOPED int64_t *ids = NULL;
    int64_t count = 0;
    MD_TRY(MD_NEW(ids, (int64_t)columns * host->count));
    for (int i = 0; i < host->count; i++)
        for (int c = 0; c < columns && md_ints(host, field, c)[i]; c++)
            ids[count++] = md_ids(host)[i] + md_special_gap(md_ints(host, field, c)[i]);
    MD_TRY(md_lookup(sim, md_ids(host), ids, count));
    count = 0;
    for (int i = 0; i < host->count; i++)
        for (int c = 0, kept = 0; c < columns && md_ints(host, field, c)[i]; c++) {
            int entry = md_ints(host, field, c)[i];
            md_ints(host, field, c)[i] = 0;
            if (ids[count++] > 0)
                md_ints(host, field, kept++)[i] = entry;
        }
    return MD_OK;
}

// Without `bond yes`, LAMMPS keeps a bond of an atom that stays, and fails when it looks for the other.
static MdStatus prune_topology(MdSim *sim, bool asked) {
    const int64_t *count = sim->topology.count;
    if (!count[MD_BONDS] && !count[MD_ANGLES])
        return MD_OK;
    MD_TRY(md_topology_recount(sim));
    int64_t before = count[MD_BONDS] + count[MD_ANGLES];
    MD_TRY(md_topology_prune(sim));
    if (!asked && !sim->dry && count[MD_BONDS] + count[MD_ANGLES] < before)
        md_warn(sim->log, "delete_atoms: the bonds and angles of the deleted atoms are removed, as with 'bond yes'");
    return md_topology_specials(sim) >= 0 ? forget_specials(sim, md_topology_specials(sim)) : MD_OK;
}

MD_COMMAND(delete_atoms) {
    MD_SCOPED bool *doomed = NULL;
    bool compress = true, whole_molecules = false, with_bonds = false;
    MD_TRY(md_sim_needs_box(sim, args->command));
    MD_TRY(choose(sim, args, &doomed));
    while (md_args_more(args)) {
        if (md_args_take(args, "compress"))
            MD_TRY(md_args_bool(args, "compress", &compress));
        else if (md_args_take(args, "bond"))
            MD_TRY(md_args_bool(args, "bond", &with_bonds));
        else if (md_args_take(args, "mol"))
            MD_TRY(md_args_bool(args, "mol", &whole_molecules));
        else
            return md_args_unknown(args);
    }
    int64_t before = sim->atom_count;
    MD_TRY(md_edit_atoms(sim));
    if (whole_molecules)
        MD_TRY(md_choose_molecules(sim, "delete_atoms", doomed));
    // LAMMPS keeps the IDs of molecular systems.
    if (compress && !md_atom_style_has(sim, MD_BONDS))
        MD_TRY(compress_ids(sim, doomed));
    MD_TRY(md_atoms_remove(sim, doomed));
    MD_TRY(md_atoms_recount(sim));
    MD_TRY(prune_topology(sim, with_bonds));
    md_log(sim->log, "Deleted %" PRId64 " atoms, new total = %" PRId64 "\n", before - sim->atom_count, sim->atom_count);
    return MD_OK;
}

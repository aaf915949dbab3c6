// reset_atoms: `id` closes the gaps between IDs and keeps their order, `mol` numbers the molecules that the bonds
// make, and `image` brings the image counts of each such molecule around 0.
#include "base/log.h"
#include "domain/domain.h"
#include "input/command.h"
#include "plan/plan.h"
#include "system/atom_style.h"
#include "system/choose.h"
#include "system/fragments.h"
#include "system/id_table.h"
#include "system/lookup.h"

#include <inttypes.h>

static MdStatus reset_ids(MdSim *sim, MdArgs *args) {
    const MdView *host = &sim->atoms.host;
    MD_SCOPED int64_t *ids = NULL;
    MD_SCOPED MdBonded *list = NULL, *bonds = NULL, *angles = NULL;
    MdBonded **renamed[MD_BONDED_KINDS] = {&bonds, &angles};
    int64_t total = 0, count[MD_BONDED_KINDS] = {0};
    MD_TRY(md_sim_needs_box(sim, args->command));
    if (md_args_take(args, "sort"))
        MD_TRY(md_args_choice(args, "sort", "no off false", &(int){0}));
    md_log(sim->log, "Resetting atom IDs ...\n");
    MD_TRY(md_edit_atoms(sim));
    MD_TRY(md_choose_places(sim, NULL, &ids, &total));
    for (int i = 0; i < host->count; i++)
        ids[i]++;
    for (MdBondedKind kind = 0; kind < MD_BONDED_KINDS; kind++)
        if (sim->topology.count[kind]) {
            MD_TRY(md_topology_list(sim, kind, &list, &count[kind]));
            MD_TRY(md_lookup_bonded(sim, ids, kind, list, count[kind], renamed[kind]));
        }
    for (int i = 0; i < host->count; i++)
        md_ids(host)[i] = ids[i];
    for (MdBondedKind kind = 0; kind < MD_BONDED_KINDS; kind++)
        if (*renamed[kind])
            MD_TRY(md_topology_replace(sim, kind, *renamed[kind], count[kind]));
    return md_topology_find_specials(sim);
}

typedef struct {
    uint32_t group;
    bool compresses, singles; // an atom without bonds is a molecule
    int64_t offset;           // -1 for the largest ID outside the group
} Numbering;

static MdStatus take_numbering(MdSim *sim, MdArgs *args, Numbering *how) {
    *how = (Numbering){.compresses = true, .offset = -1};
    MD_TRY(md_group_arg(&sim->groups, args, &how->group));
    while (md_args_more(args)) {
        if (md_args_take(args, "compress"))
            MD_TRY(md_args_bool(args, "compress", &how->compresses));
        else if (md_args_take(args, "single"))
            MD_TRY(md_args_bool(args, "single", &how->singles));
        else if (md_args_take(args, "offset"))
            MD_TRY(md_args_long(args, "the offset", -1, INT32_MAX, &how->offset));
        else
            return md_args_unknown(args);
    }
    return MD_OK;
}

// Replaces the names of the fragments by numbers from the offset on. The name 0 stays.
static MdStatus compress(MdSim *sim, const Numbering *how, int field, int64_t *names) {
    const MdView *host = &sim->atoms.host;
    MD_SCOPED bool *first = NULL;
    MD_SCOPED int64_t *places = NULL;
    int64_t total = 0, offset = how->offset < 0 ? 0 : how->offset;
    MD_TRY(MD_NEW(first, host->count));
    for (int i = 0; i < host->count; i++) {
        first[i] = names[i] == md_ids(host)[i];
        if (how->offset < 0 && !(md_masks(host)[i] & how->group))
            offset = (int64_t)fmax((double)offset, md_reals(host, field, 0)[i]);
    }
    MD_TRY(md_comm_reduce_long(sim->comm, &offset, 1, MD_COMM_MAX));
    MD_TRY(md_choose_places(sim, first, &places, &total));
    MD_TRY(md_lookup(sim, places, names, host->count));
    for (int i = 0; i < host->count; i++)
        names[i] = names[i] < 0 ? 0 : offset + 1 + names[i];
    md_log(sim->log, "  number of new molecule IDs = %" PRId64 "\n", total);
    return MD_OK;
}

static MdStatus reset_molecules(MdSim *sim, MdArgs *args) {
    const MdView *host = &sim->atoms.host;
    MD_SCOPED MdFragmentAtom *atoms = NULL;
    MD_SCOPED int64_t *names = NULL;
    Numbering how;
    int field = 0;
    MD_TRY(md_atom_style_field(sim, "molecule", args->command, &field));
    MD_TRY(take_numbering(sim, args, &how));
    md_log(sim->log, "Resetting molecule IDs ...\n");
    MD_TRY(md_edit_atoms(sim));
    MD_TRY(md_fragments_find(sim, how.group, &atoms));
    MD_TRY(MD_NEW(names, host->count));
    for (int i = 0; i < host->count; i++)
        names[i] = md_masks(host)[i] & how.group && (atoms[i].bonded || how.singles) ? atoms[i].name : 0;
    if (how.compresses)
        MD_TRY(compress(sim, &how, field, names));
    for (int i = 0; i < host->count; i++)
        if (md_masks(host)[i] & how.group)
            md_reals(host, field, 0)[i] = (double)names[i];
    return MD_OK;
}

typedef struct {
    int64_t name, image;
} ImageReport;

// Replaces the name of each atom's fragment by the middle of that fragment's image counts along an axis.
static MdStatus find_middles(MdSim *sim, const MdIdTable *table, int axis, int64_t *names) {
    const MdView *host = &sim->atoms.host;
    MD_SCOPED ImageReport *reports = NULL;
    MD_SCOPED int64_t *low = NULL, *high = NULL;
    int64_t count = host->count;
    MD_TRY(MD_NEW(reports, count));
    MD_TRY(MD_NEW(low, count));
    MD_TRY(MD_NEW(high, count));
    for (int i = 0; i < host->count; i++) {
        low[i] = high[i] = md_ints(host, MD_IMAGE, axis)[i];
        reports[i] = (ImageReport){names[i], low[i]};
    }
    MD_TRY(md_id_table_deliver(table, (void **)&reports, sizeof *reports, &count));
    for (const ImageReport *report = reports; report < reports + count; report++) {
        int i = md_id_table_find(table, report->name);
        low[i] = report->image < low[i] ? report->image : low[i];
        high[i] = report->image > high[i] ? report->image : high[i];
    }
    for (int i = 0; i < host->count; i++)
        low[i] += (high[i] - low[i]) / 2;
    return md_lookup(sim, low, names, host->count);
}

// A molecule's atoms outside the group count for its middle, but keep their images.
static MdStatus reset_images(MdSim *sim, MdArgs *args) {
    const MdView *host = &sim->atoms.host;
    MD_SCOPED MdFragmentAtom *atoms = NULL;
    MD_SCOPED int64_t *middles = NULL;
    MD_SCOPED_ID_TABLE table = {0};
    uint32_t group = 0;
    MD_TRY(md_group_arg(&sim->groups, args, &group));
    MD_TRY(md_args_end(args));
    md_log(sim->log, "Resetting image flags ...\n");
    MD_TRY(md_edit_atoms(sim));
    MD_TRY(md_domain_fit_box(sim));
    MD_TRY(md_fragments_find(sim, MD_GROUP_ALL, &atoms));
    MD_TRY(md_id_table_make(&table, sim));
    MD_TRY(MD_NEW(middles, host->count));
    for (int axis = 0; axis < 3; axis++) {
        for (int i = 0; i < host->count; i++)
            middles[i] = atoms[i].name;
        MD_TRY(find_middles(sim, &table, axis, middles));
        for (int i = 0; i < host->count; i++)
            md_ints(host, MD_IMAGE, axis)[i] -= md_masks(host)[i] & group ? (int)middles[i] : 0;
    }
    return MD_OK;
}

MD_COMMAND(reset_atoms) {
    static MdStatus (*const reset[])(MdSim *, MdArgs *) = {reset_ids, reset_molecules, reset_images};
    int property = 0;
    MD_TRY(md_args_choice(args, "property", "id mol image", &property));
    MD_TRY(md_sim_needs_box(sim, args->command));
    return reset[property](sim, args);
}

// Its older name.
MD_COMMAND(reset_ids) {
    return reset_ids(sim, args);
}

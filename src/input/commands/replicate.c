// replicate: a larger box filled with copies of the atoms.
#include "base/log.h"
#include "base/memory.h"
#include "base/names.h"
#include "comm/comm.h"
#include "domain/domain.h"
#include "input/command.h"
#include "plan/plan.h"
#include "state/restart.h"
#include "system/atom_style.h"
#include "system/boundary.h"
#include "system/capacity.h"

#include <inttypes.h>

typedef struct {
    int along[3];
    int64_t copies;
    int64_t id_step, molecule_step; // from one copy to the next
    int molecule;                   // its field, or -1
    MdBox cell;                     // the old box
} Tiling;

static MdStatus check_fields(MdSim *sim) {
    int velocities = md_field_find(sim, MD_SAVED_FIELD MD_FORCE_VELOCITY); // only serve to continue a run exactly
    if (velocities >= 0)
        md_field_remove(sim, velocities);
    MD_FOR_FIELDS (f, sim, MD_FIELD_KEPT)
        if (f >= MD_CORE_FIELDS &&
            !md_name_matches("@(q|molecule|radius|mass|bonds|angles|specials)", sim->atoms.name[f]))
            return md_fail("replicate: not possible while a fix, compute or variable keeps values for each atom (%s)",
                           sim->atoms.name[f]);
    return MD_OK;
}

// Copies count along x first. Each starts from the unwrapped position, so image flags become whole cells.
static void add_copy(MdSim *sim, const Tiling *tiling, const MdWord *row, int64_t copy) {
    MdView *host = &sim->atoms.host, old = *host;
    int i = host->count++;
    double x[3], cell[3], shift[3];
    md_row_unpack(host, MD_FIELD_HOSTED, i, row);
    md_ids(host)[i] += copy * tiling->id_step;
    if (tiling->molecule >= 0 && md_reals(host, tiling->molecule, 0)[i] > 0)
        md_reals(host, tiling->molecule, 0)[i] += (double)copy * (double)tiling->molecule_step;

    old.box = (MdBox *)&tiling->cell;
    md_get3(host, MD_X, i, x);
    md_unwrap(&old, i, x, x);
    for (int d = 0; d < 3; copy /= tiling->along[d++])
        cell[d] = (double)(copy % tiling->along[d]);
    md_box_vector(&tiling->cell, cell[0], cell[1], cell[2], shift);
    for (int d = 0; d < 3; d++) {
        md_reals(host, MD_X, d)[i] = x[d] + shift[d];
        md_ints(host, MD_IMAGE, d)[i] = 0;
    }
}

// Each rank in turn shows its atoms to all, and every rank makes an equal part of their copies.
static MdStatus make_copies(MdSim *sim, const Tiling *tiling) {
    MdView *host = &sim->atoms.host;
    int size = md_comm_size(sim->comm), rank = md_comm_rank(sim->comm), owned = host->count;
    int64_t words = md_row_words(host, MD_FIELD_HOSTED);
    MD_SCOPED MdWord *mine = NULL, *others = NULL;
    MD_TRY(MD_NEW(mine, owned * words));
    for (int i = 0; i < owned; i++)
        md_row_pack(host, MD_FIELD_HOSTED, i, mine + i * words);
    MD_TRY(md_atoms_select(sim, NULL, 0));
    MD_TRY(md_atoms_reserve(sim, sim->atom_count * tiling->copies / size + size));

    for (int root = 0; root < size; root++) {
        int count = owned;
        MD_TRY(md_comm_broadcast(sim->comm, &count, sizeof count, root));
        if (root != rank)
            MD_TRY(MD_RESIZE(others, count * words));
        MdWord *rows = root == rank ? mine : others;
        MD_TRY(md_comm_broadcast(sim->comm, rows, (size_t)(count * words) * sizeof *rows, root));
        for (int64_t k = rank; k < count * tiling->copies; k += size)
            add_copy(sim, tiling, rows + k % count * words, k / count);
    }
    return MD_OK;
}

static MdStatus grow_box(MdSim *sim, const int along[3]) {
    MdBox *box = &sim->box;
    for (int d = 0; d < 3; d++)
        box->hi[d] = box->lo[d] + along[d] * md_box_length(box, d);
    box->tilt[MD_XY] *= along[1];
    box->tilt[MD_XZ] *= along[2];
    box->tilt[MD_YZ] *= along[2];
    md_box_log(sim->log, box, "  ");
    return md_domain_create_box(sim, sim->types);
}

MD_COMMAND(replicate) {
    Tiling tiling = {.molecule = md_field_find(sim, "molecule"), .cell = sim->box};
    int *along = tiling.along;
    MD_TRY(md_sim_needs_box(sim, args->command));
    for (int d = 0; d < 3; d++) {
        MD_TRY(md_args_int(args, "the number of copies", 1, d < sim->box.dimension ? INT32_MAX : 1, &along[d]));
        if (along[d] > 1 && !sim->box.periodic[d])
            md_warn(sim->log, "replicate: the box is not periodic along %c", "xyz"[d]);
    }
    md_args_take(args, "bbox"); // only makes LAMMPS faster
    MD_TRY(md_args_end(args));
    MD_TRY(check_fields(sim));

    MD_TRY(md_edit_atoms(sim));
    if (sim->dry)
        return grow_box(sim, along);
    MD_TRY(md_atoms_largest_id(sim, &tiling.id_step));
    MD_TRY(md_atom_style_largest_molecule(sim, &tiling.molecule_step));
    if ((double)along[0] * along[1] * along[2] * (double)(tiling.id_step + 1) > (double)MD_LARGEST_ID)
        return md_fail("replicate: the atom IDs would pass the limit of 2^53");
    tiling.copies = (int64_t)along[0] * along[1] * along[2];
    MD_TRY(md_capacity_check(sim, (double)sim->atom_count * (double)tiling.copies, args->command));
    md_log(sim->log, "Replication is creating a %dx%dx%d = %" PRId64 " times larger system...\n", along[0], along[1],
           along[2], tiling.copies);
    sim->incomplete = "replicate has failed";
    MD_TRY(md_topology_find_specials(sim));
    MD_TRY(make_copies(sim, &tiling));
    MD_TRY(grow_box(sim, along));
    MD_TRY(md_atoms_recount(sim));
    MD_TRY(md_topology_recount(sim));
    md_log(sim->log, "  %" PRId64 " atoms\n", sim->atom_count);
    md_box_round_atoms(&sim->atoms.host, true);
    return md_domain_distribute(sim);
}

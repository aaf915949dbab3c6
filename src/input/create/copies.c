// What create_atoms puts on a site: one atom, or a copy of a molecule.
#include "base/memory.h"
#include "domain/domain.h"
#include "input/create/create.h"
#include "system/atom_style.h"

MdTurn md_turn_about(const double axis[3], double angle) {
    double length = sqrt(md_dot(axis, axis)), c = cos(angle), s = sin(angle);
    double n[3] = {axis[0] / length, axis[1] / length, axis[2] / length};
    double across[3][3] = {{0, -n[2], n[1]}, {n[2], 0, -n[0]}, {-n[1], n[0], 0}};
    MdTurn turn;
    for (int a = 0; a < 3; a++)
        for (int b = 0; b < 3; b++)
            turn.matrix[a][b] = (a == b) * c + (1 - c) * n[a] * n[b] + s * across[a][b];
    return turn;
}

MdTurn md_creation_turn(const MdSim *sim, const MdCreation *job, MdRanmar *ranmar) {
    double axis[3] = {0, 0, 1};
    if (!job->molecule || job->is_turned)
        return job->turn;
    for (int d = 0; d < 3 && sim->box.dimension == 3; d++)
        axis[d] = md_ranmar_uniform(ranmar) - 0.5;
    return md_turn_about(axis, 2 * M_PI * md_ranmar_uniform(ranmar));
}

void md_creation_place(const MdCreation *job, const MdTurn *turn, const double site[3], int k, double x[3]) {
    for (int d = 0; d < 3; d++)
        x[d] = job->molecule ? site[d] + md_dot(turn->matrix[d], job->molecule->atoms[k].x) : site[d];
}

// Without a mass it has the density 1, or as a point the mass 1.
static void size_sphere(const MdSim *sim, const MdMolecule *molecule, const MdMoleculeAtom *atom, int i) {
    const MdView *host = &sim->atoms.host;
    double *radius = md_reals(host, sim->atoms.radius_field, 0) + i;
    *radius = molecule->has_diameters ? 0.5 * atom->diameter : *radius;
    md_reals(host, host->mass_field, 0)[i] = molecule->has_masses ? atom->mass
                                             : *radius > 0        ? md_sphere_volume(*radius)
                                                                  : 1;
}

MdStatus md_creation_fill(MdSim *sim, const MdCreation *job, int64_t number, int type, const MdTurn *turn,
                          const double site[3]) {
    const MdMolecule *molecule = job->molecule;
    if (!molecule)
        return md_atoms_append(sim, job->last_id + number + 1, type, site);
    const MdView *host = &sim->atoms.host;
    int charges = md_field_find(sim, "q"), molecules = md_field_find(sim, "molecule");
    for (int k = 0; k < molecule->atom_count; k++) {
        const MdMoleculeAtom *atom = &molecule->atoms[k];
        double x[3];
        md_creation_place(job, turn, site, k, x);
        MD_TRY(md_atoms_append(sim, job->last_id + number * molecule->atom_count + k + 1, job->type + atom->type, x));
        if (sim->atoms.radius_field)
            size_sphere(sim, molecule, atom, host->count - 1);
        else if (host->mass_field && molecule->has_masses)
            md_reals(host, host->mass_field, 0)[host->count - 1] = atom->mass;
        if (charges >= 0)
            md_reals(host, charges, 0)[host->count - 1] = atom->charge;
        if (molecules >= 0)
            md_reals(host, molecules, 0)[host->count - 1] =
                (double)(job->last_molecule + number * molecule->molecules + atom->molecule);
    }
    return MD_OK;
}

static MdStatus check_type(const MdSim *sim, const MdMolecule *molecule, MdTypeKind kind, int type) {
    if (type >= 1 && type <= md_type_count(sim, kind))
        return MD_OK;
    return md_fail("create_atoms: molecule %s needs %s type %d, but the box has %d", molecule->id, md_type_kinds[kind],
                   type, md_type_count(sim, kind));
}

MdStatus md_creation_check_molecule(const MdSim *sim, const MdCreation *job) {
    const MdMolecule *molecule = job->molecule;
    for (int k = 0; k < molecule->atom_count; k++)
        MD_TRY(check_type(sim, molecule, MD_ATOM_TYPES, job->type + molecule->atoms[k].type));
    for (MdBondedKind kind = 0; kind < MD_BONDED_KINDS; kind++)
        for (int k = 0; k < molecule->bonded_count[kind]; k++) {
            MD_TRY(md_topology_needs(sim, kind, "create_atoms"));
            MD_TRY(check_type(sim, molecule, md_bonded_type_kind(kind), molecule->bonded[kind][k].type));
        }
    if (molecule->has_charges && md_field_find(sim, "q") < 0)
        md_warn(sim->log, "create_atoms: atom_style %s has no charges, so those of molecule %s are left out",
                md_atom_style_name(sim), molecule->id);
    return MD_OK;
}

static bool starts_copy(const MdCreation *job, int64_t id) {
    return id > job->last_id && (id - job->last_id - 1) % job->molecule->atom_count == 0;
}

static MdStatus copy_bonded(MdSim *sim, const MdCreation *job, MdBondedKind kind) {
    const MdView *host = &sim->atoms.host;
    const MdMolecule *molecule = job->molecule;
    MD_SCOPED MdBonded *list = NULL;
    int64_t copies = 0, count = 0;
    for (int i = 0; i < host->count; i++)
        copies += starts_copy(job, md_ids(host)[i]);
    MD_TRY(MD_NEW(list, copies * molecule->bonded_count[kind]));
    for (int i = 0; i < host->count; i++)
        for (int k = 0; k < molecule->bonded_count[kind] && starts_copy(job, md_ids(host)[i]); k++, count++) {
            list[count] = molecule->bonded[kind][k];
            for (int a = 0; a < md_bonded_atoms(kind); a++)
                list[count].atom[a] += md_ids(host)[i] - 1;
        }
    return md_topology_add(sim, kind, list, count);
}

MdStatus md_creation_join_molecules(MdSim *sim, const MdCreation *job) {
    for (MdBondedKind kind = 0; kind < MD_BONDED_KINDS; kind++)
        if (job->molecule->bonded_count[kind])
            MD_TRY(copy_bonded(sim, job, kind));
    if (job->molecule->bonded_count[MD_BONDS])
        MD_TRY(md_topology_find_specials(sim));
    return md_sim_shrinks(sim) ? md_domain_fit_box(sim) : md_domain_distribute(sim);
}

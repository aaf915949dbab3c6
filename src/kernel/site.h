// A *site* is an atom that is there or might be. This has its pair energy with the others, and where it may be put.
#ifndef MD_KERNEL_SITE_H
#define MD_KERNEL_SITE_H

#include "kernel/any_pair.h"
#include "kernel/philox.h"
#include "kernel/region.h"

// It has only doubles, so that a sum over the ranks tells all of them what one knows. The type 0 is no atom.
typedef struct {
    double x[3], type, mask, id, charge, mass;
    double rank; // that holds the atom
} MdSite;

// `charges` is their field, or 0.
MD_INLINE void md_site_place(const MdSite *site, int charges, const MdView *s, int i) {
    md_set3(s, MD_X, i, site->x);
    md_types(s)[i] = (int)site->type;
    md_masks(s)[i] = (uint32_t)site->mask;
    md_ids(s)[i] = (int64_t)site->id;
    if (charges)
        md_reals(s, charges, 0)[i] = site->charge;
    if (s->mass_field)
        md_reals(s, s->mass_field, 0)[i] = site->mass;
}

// ---- Energies, in units of kT

#define MD_OVERLAP 1e100 // of atoms that are too close

typedef struct {
    const MdSweep *sweeps; // in device memory. Their only input is the charge
    int count, types;
    const double *radius2;    // of the list rule, for the types that it excludes
    uint32_t excluded[32];    // for each group, the groups that its atoms do not see
    uint32_t excluding;       // the groups that have any
    double cutoff2, overlap2; // the first is the larger
    double per_kT;
    int charges;
    const MdSweep *eam;  // the second of its two among the sweeps, or NULL
    int densities;       // the field with each atom's density, for EAM
    double self_energy;  // of a unit charge
    const double *tails; // the correction for one ordered pair of atoms, by their types; NULL if there is none
    double *type_atoms;  // how many of each type there are, if it is needed for that
} MdSiteForces;

// What the energy of a pair needs of a site.
typedef struct {
    int type;
    uint32_t excluded;
    double charge;
} MdProbe;

MD_INLINE MdProbe md_probe(const MdSiteForces *forces, int type, uint32_t mask, double charge) {
    MdProbe probe = {type, 0, charge};
    for (uint32_t groups = mask & forces->excluding; groups; groups &= groups - 1)
        probe.excluded |= forces->excluded[md_lowest_bit(groups)];
    return probe;
}

MD_INLINE MdProbe md_site_probe(const MdSiteForces *forces, const MdSite *site) {
    return md_probe(forces, (int)site->type, (uint32_t)site->mask, site->charge);
}

MD_INLINE bool md_site_sees(const MdSiteForces *forces, MdProbe probe, int type, const uint32_t *mask) {
    return !(probe.excluded && probe.excluded & *mask) &&
           !(forces->radius2 && forces->radius2[(probe.type - 1) * forces->types + type - 1] == MD_TYPES_EXCLUDED);
}

// Leaves so few bits that sums are exact, and so do not depend on the order of the atoms.
MD_INLINE double md_site_round(double value) {
    const double shift = 0x1.8p20;
    return value + shift - shift;
}

// In reduced units, for an atom of the type `own`.
MD_INLINE double md_site_formula(const MdSweep *sweep, int formula, int own, int other, double r2,
                                 const MdPairInputs *inputs) {
    int entry = sweep->is_uniform ? 0 : (own - 1) * sweep->types + other - 1;
    r2 *= md_reciprocal_d(sweep->length * sweep->length);
    MdPairResult pair =
        sweep->is_mixed ? md_any_pair_f(formula, sweep->coeffs, entry, (const float *)sweep->table, (float)r2, inputs)
                        : md_any_pair_d(formula, sweep->coeffs, entry, (const double *)sweep->table, r2, inputs);
    return pair.energy[0] + pair.energy[MD_COULOMB];
}

// With atom j, which is within the cutoff.
MD_OUTLINE double md_site_pair(const MdSiteForces *forces, const MdView *s, MdProbe probe, int j, double r2) {
    int type = md_types(s)[j];
    double energy = 0;
    if (r2 < forces->overlap2)
        return MD_OVERLAP;
    if (!md_site_sees(forces, probe, type, md_masks(s) + j))
        return 0;
    for (const MdSweep *sweep = forces->sweeps; sweep < forces->sweeps + forces->count; sweep++) {
        MdPairInputs inputs = {{0}, {0}};
        if (sweep->inputs) {
            inputs.own[0] = probe.charge * sweep->input[0].scale;
            inputs.other[0] = md_sweep_input(sweep, s, 0, j);
        }
        if (!sweep->embeds)
            energy += sweep->energy * md_site_formula(sweep, sweep->formula, probe.type, type, r2, &inputs);
    }
    energy *= forces->per_kT;
    return energy < MD_OVERLAP ? md_site_round(energy) : MD_OVERLAP;
}

// What an atom of the type `own` gets from one of the type `other`.
MD_OUTLINE double md_site_density(const MdSiteForces *forces, int own, int other, double r2) {
    const MdPairInputs none = {{0}, {0}};
    return md_site_round(md_site_formula(forces->eam - 1, MD_PAIR_eam_density, own, other, r2, &none));
}

MD_OUTLINE double md_site_embedding(const MdSiteForces *forces, int type, double density) {
    double slope = 0, value = 0;
    if (type)
        md_embed(&forces->eam->embedding, forces->eam->embedding.first[type], density, &slope, &value);
    return md_site_round(value * forces->eam->energy * forces->per_kT);
}

// Of the embedding energy of atom j, if its density changes by so much.
MD_INLINE double md_site_embedding_change(const MdSiteForces *forces, const MdView *s, int j, double change) {
    double density = md_reals(s, forces->densities, 0)[j];
    return md_site_embedding(forces, md_types(s)[j], density + change) -
           md_site_embedding(forces, md_types(s)[j], density);
}

// What a site's coming, with a `change` of 1, or its going, with -1, adds to the energy beside its pairs.
MD_INLINE double md_site_own_energy(const MdSiteForces *forces, const MdSite *site, int change) {
    double energy = change * forces->self_energy * site->charge * site->charge;
    for (int type = (int)site->type - 1, other = 0; forces->tails && other < forces->types; other++)
        energy +=
            forces->tails[type * forces->types + other] * (2 * change * forces->type_atoms[other] + (other == type));
    return energy;
}

// ---- Random points

// The part of the box that is in a region.
typedef struct {
    MdBox box, bounds; // the same if there is no region
    MdRegionTest region;
    uint32_t seed;
    int64_t step;
} MdSpace;

enum { MD_FIRST_POINT_DRAW = 1 };

MD_INLINE bool md_space_holds(const MdSpace *space, const double x[3]) {
    double s[3];
    if (!space->region.nodes)
        return true;
    md_box_fraction(&space->box, x, s);
    return s[0] >= 0 && s[0] < 1 && s[1] >= 0 && s[1] < 1 && s[2] >= 0 && s[2] < 1 && md_in_region(&space->region, x);
}

// A point within the bounds. They are cut into strata^3 equal parts, and each of the first numbers has its own part.
// So those points are spread more evenly than by chance, and neighbouring threads look at the same atoms.
MD_INLINE void md_space_try(const MdSpace *space, int64_t number, uint32_t draw, int strata, double x[3]) {
    double u[4];
    md_philox_uniform(space->seed, space->step, number, draw, u);
    if (number < strata * strata * strata)
        for (int d = 0, rest = (int)number; d < 3; d++, rest /= strata)
            u[d] = (rest % strata + u[d]) / strata;
    md_box_point(&space->bounds, u, x);
}

// The space must not be empty.
MD_INLINE void md_space_draw(const MdSpace *space, int64_t number, int strata, double x[3]) {
    uint32_t draw = MD_FIRST_POINT_DRAW;
    do {
        md_space_try(space, number, draw, draw == MD_FIRST_POINT_DRAW ? strata : 0, x);
        draw++;
    } while (!md_space_holds(space, x));
}

#endif

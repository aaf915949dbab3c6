// Atom styles. No atom rotates. Some carry a charge, a molecule ID, or a radius and a mass. These are the kept fields
// "q", "molecule", "radius" and "mass", each one column of doubles. Fix property/atom can add all but the radius to
// a style that lacks them.
#ifndef MD_SYSTEM_ATOM_STYLE_H
#define MD_SYSTEM_ATOM_STYLE_H

#include "system/sim.h"

// Adds and removes those fields.
MdStatus md_atom_style_set(MdSim *sim, const char *name);
// After "mass" or "radius" has come or gone.
void md_atom_style_find_sizes(MdSim *sim);
// -1 unless the style itself has that field, so that it is a column of a data file's Atoms section.
int md_atom_style_own_field(const MdSim *sim, const char *name);
const char *md_atom_style_name(const MdSim *sim);
// Whether it allows bonds, or angles.
bool md_atom_style_has(const MdSim *sim, MdBondedKind kind);
// One of those fields, or a message from `user` that the style has no such field.
MdStatus md_atom_style_field(const MdSim *sim, const char *name, const char *user, int *field);
MdStatus md_atom_style_needs_type_masses(const MdSim *sim, const char *user);

// What turns a density into a mass. As in LAMMPS, the density of a point is its mass.
static inline double md_sphere_volume(double radius) {
    return radius > 0 ? 4 * M_PI / 3 * radius * radius * radius : 1;
}

// Collective, on the host copy. 0 if the style has no molecule IDs.
MdStatus md_atom_style_largest_molecule(const MdSim *sim, int64_t *largest);

#endif

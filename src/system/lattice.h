// The lattice on which create_atoms places atoms, and whose spacings `units lattice` multiplies by.
#ifndef MD_SYSTEM_LATTICE_H
#define MD_SYSTEM_LATTICE_H

#include "base/args.h"

enum { MD_MAX_BASIS = 1024 };

typedef struct {
    int basis_count; // 0 without a lattice
    double basis[MD_MAX_BASIS][3];
    double edge[3][3];     // a1, a2 and a3, before scaling
    double rotation[3][3]; // the unit vectors of the lattice that lie along x, y and z
    double scale;
    double origin[3];  // in spacings
    double spacing[3]; // what `units lattice` multiplies by
} MdLattice;

// From coordinates along a1, a2 and a3 to the box. It rounds as LAMMPS does, since `loop geom` hashes the bits.
static inline void md_lattice_to_box(const MdLattice *lattice, const double u[3], double x[3]) {
    double scaled[3];
    for (int d = 0; d < 3; d++)
        scaled[d] =
            (lattice->edge[0][d] * u[0] + lattice->edge[1][d] * u[1] + lattice->edge[2][d] * u[2]) * lattice->scale;
    for (int d = 0; d < 3; d++) {
        const double *row = lattice->rotation[d];
        x[d] = row[0] * scaled[0] + row[1] * scaled[1] + row[2] * scaled[2] + lattice->spacing[d] * lattice->origin[d];
    }
}

void md_lattice_from_box(const MdLattice *lattice, const double x[3], double u[3]);
// Signed, and before scaling.
double md_lattice_cell_volume(const MdLattice *lattice);
// Takes `lattice` or `box`, the value of a `units` keyword, and gives the length unit along each axis.
MdStatus md_lattice_units_arg(const MdLattice *lattice, MdArgs *args, double unit[3]);

#endif

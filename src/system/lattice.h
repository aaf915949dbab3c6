#ifndef MD_SYSTEM_LATTICE_H
#define MD_SYSTEM_LATTICE_H

enum { MD_MAX_BASIS = 8 };

typedef struct {
    int basis_count; // 0 without a lattice
    double basis[MD_MAX_BASIS][3];
    double edge[3]; // of the unit cell, before scaling
    double scale;
    double spacing[3]; // what `units lattice` multiplies by
} MdLattice;

#endif

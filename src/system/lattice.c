#include "system/lattice.h"

#include "kernel/portable.h"

double md_lattice_cell_volume(const MdLattice *lattice) {
    double normal[3];
    md_cross(lattice->edge[1], lattice->edge[2], normal);
    return md_dot(lattice->edge[0], normal);
}

void md_lattice_from_box(const MdLattice *lattice, const double x[3], double u[3]) {
    double scaled[3] = {0, 0, 0}, normal[3];
    for (int d = 0; d < 3; d++)
        for (int k = 0; k < 3; k++)
            scaled[k] += lattice->rotation[d][k] * (x[d] - lattice->spacing[d] * lattice->origin[d]) / lattice->scale;
    for (int k = 0; k < 3; k++) {
        md_cross(lattice->edge[(k + 1) % 3], lattice->edge[(k + 2) % 3], normal);
        u[k] = md_dot(scaled, normal) / md_lattice_cell_volume(lattice);
    }
}

MdStatus md_lattice_units_arg(const MdLattice *lattice, MdArgs *args, double unit[3]) {
    int in_box = 0;
    MD_TRY(md_args_choice(args, "units", "lattice box", &in_box));
    for (int d = 0; d < 3; d++)
        unit[d] = in_box ? 1 : lattice->spacing[d];
    return MD_OK;
}

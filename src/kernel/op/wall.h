// Flat walls across the axes.
#ifndef MD_KERNEL_OP_WALL_H
#define MD_KERNEL_OP_WALL_H

#include "kernel/op.h"
#include "kernel/operand.h"

enum { MD_MAX_WALLS = 6 };

typedef enum { MD_WALL_REFLECT, MD_WALL_LJ93, MD_WALL_LJ126, MD_WALL_LJ1043, MD_WALL_HARMONIC } MdWallStyle;

typedef struct {
    int axis;
    int side; // -1 for a lower wall, 1 for an upper one
    MdOperand position, epsilon, sigma;
    double scale; // of the position
    double cutoff;
} MdWall;

typedef struct {
    int style, count;
    uint32_t group;
    int atom_virial; // a field, or 0
    MdWall wall[MD_MAX_WALLS];
    const char *inside; // a fault message
} MdWalls;

MD_ATOM_OP(reflect, MdWalls, MD_WRITE_X | MD_WRITE_V) {
    for (int k = 0; k < p->count; k++) {
        const MdWall *wall = &p->wall[k];
        double at = wall->scale * md_operand(&wall->position, s, 0);
        for (int d = 0; d < 3; d++)
            if (d == wall->axis && wall->side * (a->x[d] - at) > 0) {
                a->x[d] = at + (at - a->x[d]);
                a->v[d] = -a->v[d];
            }
    }
}

// The energy at distance r, unshifted, and the force away from the wall.
MD_INLINE double md_wall_energy(int style, double epsilon, double sigma, double cutoff, double r, double *force) {
    double u = sigma / r, u3 = u * u * u, u6 = u3 * u3;
    if (style == MD_WALL_LJ93) { // 2/15 u^9 - u^3
        *force = epsilon * u3 * (1.2 * u6 - 3) / r;
        return epsilon * u3 * (2.0 / 15 * u6 - 1);
    }
    if (style == MD_WALL_LJ126) { // 4 (u^12 - u^6)
        *force = 24 * epsilon * u6 * (2 * u6 - 1) / r;
        return 4 * epsilon * u6 * (u6 - 1);
    }
    if (style == MD_WALL_LJ1043) { // 2 pi (2/5 u^10 - u^4 - sqrt(2) sigma^3 / (3 (r + 0.61 sigma / sqrt(2))^3))
        double far = r + 0.61 / M_SQRT2 * sigma, w = sigma / far, bulk = M_SQRT2 * w * w * w;
        *force = 2 * M_PI * epsilon * (4 * u3 * u * (u6 - 1) / r - bulk / far);
        return 2 * M_PI * epsilon * (u3 * u * (0.4 * u6 - 1) - bulk / 3);
    }
    *force = 2 * epsilon * (cutoff - r);
    return epsilon * (cutoff - r) * (cutoff - r);
}

// The sums are the energy, the force on each wall, and the diagonal of the virial.
enum { MD_WALL_VIRIAL = 1 + MD_MAX_WALLS, MD_WALL_SUMS = MD_WALL_VIRIAL + 3 };

MD_MAP_OP(wall_force, MdWalls) {
    for (int k = 0; k < MD_MAX_WALLS; k++) {
        const MdWall *wall = &p->wall[k];
        if (k >= p->count || !(md_masks(s)[i] & p->group))
            continue;
        double r = wall->side * (wall->scale * md_operand(&wall->position, s, 0) - md_reals(s, MD_X, wall->axis)[i]);
        if (r <= 0)
            md_fault(s, p->inside, md_ids(s)[i]);
        if (!(r > 0 && r < wall->cutoff))
            continue;
        double epsilon = md_operand(&wall->epsilon, s, 0), sigma = md_operand(&wall->sigma, s, 0), force = 0;
        double offset = md_wall_energy(p->style, epsilon, sigma, wall->cutoff, wall->cutoff, &force);
        sum[0] += md_wall_energy(p->style, epsilon, sigma, wall->cutoff, r, &force) - offset;
        sum[1 + k] += wall->side * force;
        md_reals(s, MD_F, wall->axis)[i] -= wall->side * force;
        for (int d = 0; d < 3; d++)
            sum[MD_WALL_VIRIAL + d] += d == wall->axis ? force * r : 0;
        if (p->atom_virial)
            md_reals(s, p->atom_virial, wall->axis)[i] += force * r;
    }
}

#endif

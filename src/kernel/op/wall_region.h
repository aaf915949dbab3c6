// The surface of a region as a wall.
#ifndef MD_KERNEL_OP_WALL_REGION_H
#define MD_KERNEL_OP_WALL_REGION_H

#include "kernel/op/wall.h"
#include "kernel/surface.h"

// The styles that only regions have follow those of MdWallStyle.
enum { MD_WALL_MORSE = MD_WALL_HARMONIC + 1, MD_WALL_COLLOID };

typedef struct {
    int style;
    int atom_virial; // a field, or 0
    int radius;      // a field for colloid, else 0
    double epsilon, sigma, alpha, cutoff;
    MdRegionTest region;
    const char *inside; // a fault message
} MdRegionWall;

// As md_wall_energy, for an atom of this radius.
MD_INLINE double md_region_wall_energy(const MdRegionWall *p, double r, double radius, double *force) {
    if (p->style == MD_WALL_MORSE) {
        double decay = exp(-p->alpha * (r - p->sigma));
        *force = 2 * p->epsilon * p->alpha * decay * (decay - 1);
        return p->epsilon * decay * (decay - 2);
    }
    if (p->style != MD_WALL_COLLOID)
        return md_wall_energy(p->style, p->epsilon, p->sigma, p->cutoff, r, force);
    // A half space and a sphere of Lennard-Jones matter. `near` and `far` are 1 / distance, to the sphere's two poles.
    double near = 1 / (r - radius), far = 1 / (r + radius), u = p->sigma * near, w = p->sigma * far;
    double u6 = u * u * u * u * u * u, w6 = w * w * w * w * w * w, both = radius * near * far;
    double repulsion = (u6 * near * near * (8 * radius - r) + w6 * far * far * (8 * radius + r)) / 1260;
    *force = p->epsilon * (repulsion - 2.0 / 3 * radius * both * both);
    return p->epsilon *
           ((u6 * near * (7 * radius - r) + w6 * far * (7 * radius + r)) / 7560 - (2 * r * both + log(far / near)) / 6);
}

// The sums are the energy, the force on the wall and the virial.
enum { MD_REGION_WALL_VIRIAL = 4, MD_REGION_WALL_SUMS = 10 };

MD_INLINE void md_push_off_wall(const MdRegionWall *p, const MdView *s, MdAtom *a, const double contact[3], double r,
                                double *sum) {
    double radius = p->radius ? md_reals(s, p->radius, 0)[a->i] : 0, force = 0;
    if (r <= radius) {
        md_fault(s, p->inside, md_ids(s)[a->i]);
        return;
    }
    double offset = md_region_wall_energy(p, p->cutoff, radius, &force);
    sum[0] += md_region_wall_energy(p, r, radius, &force) - offset;
    force /= r;
    for (int d = 0; d < 3; d++) {
        a->f[d] += force * contact[d];
        sum[1 + d] -= force * contact[d];
    }
    for (int k = 0; k < 6; k++) { // xx yy zz xy xz yz
        double virial = force * contact[k < 3 ? k : k == 5] * contact[k < 3 ? k : 1 + (k > 3)];
        sum[MD_REGION_WALL_VIRIAL + k] += virial;
        if (p->atom_virial)
            md_reals(s, p->atom_virial, k)[a->i] += virial;
    }
}

// The contacts of the atom, which is at x, with the solid whose nodes start at `at`.
MD_INLINE void md_push_off_solid(const MdRegionWall *p, const MdView *s, MdAtom *a, const double x[3], int at,
                                 double *sum) {
    const MdRegionNode *motion = p->region.nodes + at;
    MdSolidPoint seen = {NULL, {x[0], x[1], x[2]}, false, p->cutoff};
    seen.solid = md_solid_at_rest(motion, seen.x);
    seen.inside = md_in_solid(seen.solid, seen.x);
    int faces = md_face_count(seen.solid->solid), at_once = seen.inside ? 1 : faces;
    for (int face = 0; face < faces; face += at_once) {
        double contact[3] = {0, 0, 0}, origin[3] = {0, 0, 0};
        double r = md_nearest_contact(&seen, face, face + at_once, contact);
        if (!(r < p->cutoff))
            continue;
        if (motion != seen.solid && motion->p[3] != 0)
            md_rotate_about(origin, motion->p + 7, motion->p[3], contact);
        double point[3] = {x[0] - contact[0], x[1] - contact[1], x[2] - contact[2]};
        if (md_is_exposed(&p->region, at, &seen, point))
            md_push_off_wall(p, s, a, contact, r, sum);
    }
}

MD_ATOM_OP(region_wall, MdRegionWall, MD_READ_X | MD_WRITE_F | MD_SUMS, MD_READS_REGION(p->region)) {
    const MdRegionNode *nodes = p->region.nodes;
    double x[3] = {a->x[0], a->x[1], a->x[2]};
    md_region_wrap(&p->region, x);
    for (int k = 0; k < 6 && p->atom_virial; k++)
        md_reals(s, p->atom_virial, k)[a->i] = 0;
    if (md_region_follow(nodes, 0, MD_REGION_INSIDE, x) != MD_REGION_INSIDE) {
        md_fault(s, p->inside, md_ids(s)[a->i]);
        return;
    }
    for (int at = 0; at < p->region.count; at += 1 + (nodes[at].solid == MD_SOLID_MOTION))
        md_push_off_solid(p, s, a, x, at, sum);
}

#endif

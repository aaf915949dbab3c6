// Where a point touches the surface of a region (kernel/region.h). A *contact* is the vector to the point from the
// nearest point of a face. From within a solid each face has one; from outside only the nearest has. An open face has
// none, and the other faces of its solid then have two sides.
#ifndef MD_KERNEL_SURFACE_H
#define MD_KERNEL_SURFACE_H

#include "kernel/region.h"

// A point x, as a solid at rest sees it.
typedef struct {
    const MdRegionNode *solid;
    double x[3];
    bool inside;
    double reach; // faces that are further away need not be found
} MdProbe;

// Each of the functions for a face gives the length of its contact, or INFINITY if there is none.

// ---- Blocks and prisms: three slabs, each between two parallel faces

// The unit normal of slab d, and how far x is from its lower and its upper face along that.
MD_INLINE void md_slab(const double *p, int d, const double x[3], double normal[3], double height[2]) {
    double xy = p[6] != 0 ? p[6] / (p[3] - p[2]) : 0, yz = p[8] != 0 ? p[8] / (p[5] - p[4]) : 0;
    double xz = p[7] != 0 ? p[7] / (p[5] - p[4]) : 0;
    double across[3] = {d == 0 ? 1.0 : 0.0,
                        d == 0   ? -xy
                        : d == 1 ? 1.0
                                 : 0.0,
                        d == 0   ? xy * yz - xz
                        : d == 1 ? -yz
                                 : 1};
    double scale = p[6] != 0 || p[7] != 0 || p[8] != 0 ? 1 / sqrt(md_dot(across, across)) : 1, lean = 0;
    for (int e = 0; e < 3; e++) {
        normal[e] = scale * across[e];
        lean += e == d ? 0 : across[e] * (x[e] - p[2 * e]);
    }
    for (int side = 0; side < 2; side++)
        height[side] = scale * (md_component(x, d) - p[2 * d + side] + lean);
}

// From outside, the nearest point of a face lies on none, one or both of the faces of the two other slabs that meet it.
// For each of those nine choices, the contact c has n . c = height for the chosen faces, and is a sum of their normals.
MD_INLINE double md_slab_face_from_outside(const MdProbe *probe, int face, const double normal[3], double height,
                                           double contact[3]) {
    double other[2][3], heights[2][2], nearest = INFINITY;
    for (int k = 0; k < 2; k++)
        md_slab(probe->solid->p, (face / 2 + 1 + k) % 3, probe->x, other[k], heights[k]);
    for (int choice = 0; choice < 9; choice++) {
        double c[3] = {height * normal[0], height * normal[1], height * normal[2]}, used[3] = {0, 0, 0};
        bool on_face = true;
        for (int k = 0; k < 2; k++) { // Gram-Schmidt
            int side = k ? choice / 3 : choice % 3;
            if (side == 2)
                continue;
            double along_normal = md_dot(other[k], normal), along_used = md_dot(other[k], used);
            for (int d = 0; d < 3; d++)
                used[d] = other[k][d] - along_normal * normal[d] - along_used * used[d];
            double length = sqrt(md_dot(used, used));
            double step = ((side ? heights[k][1] : heights[k][0]) - md_dot(other[k], c)) / length;
            for (int d = 0; d < 3; d++) {
                used[d] /= length;
                c[d] += step * used[d];
            }
        }
        for (int k = 0; k < 2; k++)
            if ((k ? choice / 3 : choice % 3) == 2)
                on_face &= md_dot(other[k], c) <= heights[k][0] && md_dot(other[k], c) >= heights[k][1];
        if (!on_face || md_dot(c, c) >= nearest)
            continue;
        nearest = md_dot(c, c);
        for (int d = 0; d < 3; d++)
            contact[d] = c[d];
    }
    return sqrt(nearest);
}

MD_INLINE double md_slab_face(const MdProbe *probe, int face, double contact[3]) {
    double normal[3], heights[2];
    md_slab(probe->solid->p, face / 2, probe->x, normal, heights);
    double height = face % 2 ? heights[1] : heights[0];
    for (int d = 0; d < 3; d++)
        contact[d] = height * normal[d];
    if (probe->inside || fabs(height) >= probe->reach)
        return fabs(height);
    return md_slab_face_from_outside(probe, face, normal, height, contact);
}

// ---- Cylinders and cones: the lower end, the upper end and the curved face

MD_INLINE double md_round_face(const MdProbe *probe, int face, double contact[3]) {
    const double *p = probe->solid->p, *x = probe->x;
    int axis = probe->solid->axis, cone = probe->solid->solid == MD_SOLID_CONE;
    double lo = p[3 + cone], hi = p[4 + cone], along = md_component(x, axis);
    double u = (axis == 0 ? x[1] : x[0]) - p[0], v = (axis == 2 ? x[1] : x[2]) - p[1], radius = sqrt(u * u + v * v);
    double to_along = face ? hi : lo, to_radius = probe->inside ? radius : fmin(radius, p[2 + (cone && face)]);
    if (face == 2) {
        double slope = cone ? (p[3] - p[2]) / (hi - lo) : 0, gap = radius - (p[2] + slope * (along - lo));
        to_along = fmin(fmax(along + slope * gap / (1 + slope * slope), lo), hi);
        to_radius = p[2] + slope * (to_along - lo);
        if (probe->inside && radius == 0)
            return INFINITY;
    }
    double out = radius - to_radius, up = along - to_along, share = radius > 0 ? out / radius : 0;
    contact[0] = axis == 0 ? up : share * u;
    contact[1] = axis == 1 ? up : share * (axis == 0 ? u : v);
    contact[2] = axis == 2 ? up : share * v;
    return sqrt(out * out + up * up);
}

// ---- Solids with one face

// With the half axes e, the nearest point is y = e^2 x / (e^2 + t), for the t above -min(e^2) that gives |y / e| = 1.
// Newton's method on 1 / |y / e| reaches it from below. In place of t it follows s = t + min(e^2), which may be tiny.
MD_INLINE double md_ellipsoid_face(const MdProbe *probe, double contact[3]) {
    enum { MOST_ITERATIONS = 100 };
    const double *p = probe->solid->p;
    bool flat = probe->solid->axis == 2;
    double least = fmin(fmin(p[3], p[4]), flat ? INFINITY : p[5]), e[3], x[3], excess[3], s = 0, size = 0;
    for (int d = 0; d < 3; d++) {
        bool unused = flat && d == 2;
        e[d] = unused ? least : p[3 + d];
        x[d] = unused ? 0 : probe->x[d] - p[d];
        if (!unused && e[d] == least) // on that plane of symmetry, one of two nearest points must be chosen
            x[d] = copysign(fmax(fabs(x[d]), 1e-12 * least), x[d]);
        excess[d] = e[d] * e[d] - least * least;
        s = fmax(s, e[d] * fabs(x[d]) - excess[d]);
        size += x[d] * x[d] / (e[d] * e[d]);
    }
    if (!(fabs(sqrt(size) - 1) * least < probe->reach))
        return INFINITY;
    for (int k = 0; k < MOST_ITERATIONS; k++) {
        double square = 0, fall = 0;
        for (int d = 0; d < 3; d++) {
            double per = 1 / (s + excess[d]), w = e[d] * x[d] * per;
            square += w * w;
            fall += w * w * per;
        }
        double step = (sqrt(square) - 1) * square / fall;
        s += step;
        if (step <= 1e-12 * s)
            break;
    }
    for (int d = 0; d < 3; d++)
        contact[d] = x[d] * (s - least * least) / (s + excess[d]);
    return sqrt(md_dot(contact, contact));
}

MD_INLINE double md_sphere_or_plane_face(const MdProbe *probe, double contact[3]) {
    const double *p = probe->solid->p;
    bool plane = probe->solid->solid == MD_SOLID_PLANE;
    double x[3] = {probe->x[0] - p[0], probe->x[1] - p[1], probe->x[2] - p[2]}, normal[3];
    for (int d = 0; d < 3; d++)
        normal[d] = plane ? p[3 + d] : x[d];
    double length = sqrt(md_dot(normal, normal));
    if (length == 0)
        return INFINITY;
    double height = plane ? md_dot(x, normal) / length : length - p[3], share = height / length;
    for (int d = 0; d < 3; d++)
        contact[d] = share * normal[d];
    return fabs(height);
}

// ---- Any solid

MD_INLINE int md_face_count(int solid) {
    return solid <= MD_SOLID_PRISM ? 6 : solid == MD_SOLID_CYLINDER || solid == MD_SOLID_CONE ? 3 : 1;
}

// Of the nearest face from `first` up to `end`.
MD_INLINE double md_nearest_contact(const MdProbe *probe, int first, int end, double contact[3]) {
    int faces = md_face_count(probe->solid->solid);
    double nearest = INFINITY;
    for (int face = first; face < end; face++) {
        double c[3] = {0, 0, 0};
        if (faces > 1 && probe->solid->open >> face & 1)
            continue;
        double length = faces == 6                                  ? md_slab_face(probe, face, c)
                        : faces == 3                                ? md_round_face(probe, face, c)
                        : probe->solid->solid == MD_SOLID_ELLIPSOID ? md_ellipsoid_face(probe, c)
                                                                    : md_sphere_or_plane_face(probe, c);
        for (int d = 0; d < 3 && length < nearest; d++)
            contact[d] = c[d];
        nearest = fmin(nearest, length);
    }
    return nearest;
}

// ---- Regions

// Follows the nodes for x from `at` to a verdict, or to the node `stop`. Atoms may be on either side of an open solid,
// so it holds every point; but it hides nothing of a solid at `stop` that is in a union with it.
MD_INLINE int md_region_follow(const MdRegionNode *nodes, int at, int stop, const double x[3]) {
    while (at >= 0 && at != stop) {
        double y[3] = {x[0], x[1], x[2]};
        const MdRegionNode *node = md_solid_at_rest(nodes + at, y);
        bool is_united = stop >= node->united[0] && stop < node->united[1];
        at = node->next[node->open ? is_united == node->outside : md_in_solid(node, y)];
    }
    return at;
}

// Whether a point of a solid's surface is on the region's too, with the region on the probe's side. That is so if this
// solid, whose nodes start at `at`, decides the verdict there.
MD_INLINE bool md_is_exposed(const MdRegionTest *region, int at, const MdProbe *probe, double point[3]) {
    if (!at && probe->solid == region->nodes + region->count - 1) // it is the whole region
        return true;
    md_region_wrap(region, point);
    int ends[2] = {0, 0};
    for (int way = 0; way < 3; way++) { // to the solid, and on from the probe's side of it and from the other
        int from = way ? probe->solid->next[probe->inside == (way == 1)] : 0;
        ends[0] = ends[1];
        ends[1] = md_region_follow(region->nodes, from, at, point);
        if (!way && ends[1] != at)
            return false;
    }
    return ends[0] != ends[1] && (ends[0] == MD_REGION_INSIDE || probe->solid->open);
}

#endif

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
} MdSolidPoint;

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
MD_INLINE double md_slab_face_from_outside(const MdSolidPoint *seen, int face, const double normal[3], double height,
                                           double contact[3]) {
    double other[2][3], heights[2][2], nearest = INFINITY;
    for (int k = 0; k < 2; k++) {
        md_slab(seen->solid->p, (face / 2 + 1 + k) % 3, seen->x, other[k], heights[k]);
        if (heights[k][0] <= -seen->reach || heights[k][1] >= seen->reach)
            return INFINITY;
    }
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

MD_INLINE double md_slab_face(const MdSolidPoint *seen, int face, double contact[3]) {
    double normal[3], heights[2];
    md_slab(seen->solid->p, face / 2, seen->x, normal, heights);
    double height = face % 2 ? heights[1] : heights[0];
    for (int d = 0; d < 3; d++)
        contact[d] = height * normal[d];
    if (seen->inside || fabs(height) >= seen->reach)
        return fabs(height);
    return md_slab_face_from_outside(seen, face, normal, height, contact);
}

// ---- Cylinders and cones: the lower end, the upper end and the curved face

MD_INLINE double md_round_face(const MdSolidPoint *seen, int face, double contact[3]) {
    const double *p = seen->solid->p, *x = seen->x;
    int axis = seen->solid->axis, cone = seen->solid->solid == MD_SOLID_CONE;
    double lo = p[3 + cone], hi = p[4 + cone], along = md_component(x, axis);
    double u = (axis == 0 ? x[1] : x[0]) - p[0], v = (axis == 2 ? x[1] : x[2]) - p[1], radius = sqrt(u * u + v * v);
    double to_along = face ? hi : lo, to_radius = seen->inside ? radius : fmin(radius, p[2 + (cone && face)]);
    if (face == 2) {
        double slope = cone ? (p[3] - p[2]) / (hi - lo) : 0, gap = radius - (p[2] + slope * (along - lo));
        to_along = fmin(fmax(along + slope * gap / (1 + slope * slope), lo), hi);
        to_radius = p[2] + slope * (to_along - lo);
        if (seen->inside && radius == 0)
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
MD_INLINE double md_ellipsoid_face(const MdSolidPoint *seen, double contact[3]) {
    enum { MOST_ITERATIONS = 100 };
    const double *p = seen->solid->p;
    bool flat = seen->solid->axis == 2;
    double least = fmin(fmin(p[3], p[4]), flat ? INFINITY : p[5]), e[3], x[3], excess[3], s = 0, size = 0;
    for (int d = 0; d < 3; d++) {
        bool unused = flat && d == 2;
        e[d] = unused ? least : p[3 + d];
        x[d] = unused ? 0 : seen->x[d] - p[d];
        if (!unused && e[d] == least) // on that plane of symmetry, one of two nearest points must be chosen
            x[d] = copysign(fmax(fabs(x[d]), 1e-12 * least), x[d]);
        excess[d] = e[d] * e[d] - least * least;
        s = fmax(s, e[d] * fabs(x[d]) - excess[d]);
        size += x[d] * x[d] / (e[d] * e[d]);
    }
    if (!(fabs(sqrt(size) - 1) * least < seen->reach))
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

MD_INLINE double md_sphere_or_plane_face(const MdSolidPoint *seen, double contact[3]) {
    const double *p = seen->solid->p;
    bool plane = seen->solid->solid == MD_SOLID_PLANE;
    double x[3] = {seen->x[0] - p[0], seen->x[1] - p[1], seen->x[2] - p[2]}, normal[3];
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
MD_INLINE double md_nearest_contact(const MdSolidPoint *seen, int first, int end, double contact[3]) {
    int faces = md_face_count(seen->solid->solid);
    double nearest = INFINITY;
    for (int face = first; face < end; face++) {
        double c[3] = {0, 0, 0};
        if (faces > 1 && seen->solid->open >> face & 1)
            continue;
        double length = faces == 6                                 ? md_slab_face(seen, face, c)
                        : faces == 3                               ? md_round_face(seen, face, c)
                        : seen->solid->solid == MD_SOLID_ELLIPSOID ? md_ellipsoid_face(seen, c)
                                                                   : md_sphere_or_plane_face(seen, c);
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

// Whether a point of a solid's surface is on the region's too, with the region on the side that is seen. That is so if
// this solid, whose nodes start at `at`, decides the verdict there. It wraps the point.
MD_INLINE bool md_is_exposed(const MdRegionTest *region, int at, const MdSolidPoint *seen, double point[3]) {
    if (!at && seen->solid == region->nodes + region->count - 1) // it is the whole region
        return true;
    md_region_wrap(region, point);
    int ends[2] = {0, 0};
    for (int way = 0; way < 3; way++) { // to the solid, and on from that side of it and from the other
        int from = way ? seen->solid->next[seen->inside == (way == 1)] : 0;
        ends[0] = ends[1];
        ends[1] = md_region_follow(region->nodes, from, at, point);
        if (!way && ends[1] != at)
            return false;
    }
    return ends[0] != ends[1] && (ends[0] == MD_REGION_INSIDE || seen->solid->open);
}

#endif

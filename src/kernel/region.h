// Whether a point is in a region. A region is a list of nodes: each tests one solid and, by the answer, names the next
// node or the verdict. Unions, intersections and `side out` are only those jumps.
#ifndef MD_KERNEL_REGION_H
#define MD_KERNEL_REGION_H

#include "kernel/box.h"

// With the meaning of MdRegionNode.p. Lengths are in box units.
typedef enum {
    MD_SOLID_BLOCK,     // xlo xhi ylo yhi zlo zhi
    MD_SOLID_PRISM,     // xlo xhi ylo yhi zlo zhi xy xz yz
    MD_SOLID_SPHERE,    // centre, radius
    MD_SOLID_ELLIPSOID, // centre, half axes
    MD_SOLID_CYLINDER,  // centre along the two other axes, radius, lo, hi
    MD_SOLID_CONE,      // centre along the two other axes, radius at lo, radius at hi, lo, hi
    MD_SOLID_PLANE,     // point, normal
    MD_SOLID_MOTION     // no solid, but the motion of the next one: displacement, angle, point, unit axis
} MdSolid;

enum { MD_REGION_OUTSIDE = -1, MD_REGION_INSIDE = -2, MD_REGION_VALUES = 10 };

typedef struct {
    int solid;
    int axis;    // of a cylinder or cone; the dimension, for an ellipsoid
    int next[2]; // if the point is not in the solid, and if it is
    // For walls (kernel/surface.h)
    int open;      // bit k: face k + 1 is none
    int outside;   // the solid has `side out`
    int united[2]; // if it is a member of a union, the first node of that and the first after it
    double p[MD_REGION_VALUES];
} MdRegionNode;

// For the parameters of an operation. A zeroed one holds every point.
typedef struct {
    const MdRegionNode *nodes;
    const MdBox *box;
    int count;
} MdRegionTest;

#define MD_READS_REGION(test) MD_READS_MANY((test).nodes, (test).count), MD_READS((test).box)

// Fractional coordinates by the inverse matrix, which rounds as LAMMPS does for lattice sites on a face.
MD_INLINE void md_prism_fraction(const double lo[3], const double length[3], const double tilt[3], const double x[3],
                                 double s[3]) {
    double lx = length[0], ly = length[1], lz = length[2], dx = x[0] - lo[0], dy = x[1] - lo[1], dz = x[2] - lo[2];
    s[0] = 1 / lx * dx + -tilt[0] / (lx * ly) * dy + (tilt[0] * tilt[2] - tilt[1] * ly) / (lx * ly * lz) * dz;
    s[1] = 1 / ly * dy + -tilt[2] / (ly * lz) * dz;
    s[2] = 1 / lz * dz;
}

MD_INLINE bool md_in_prism(const double *p, const double x[3]) {
    double lo[3] = {p[0], p[2], p[4]}, length[3] = {p[1] - p[0], p[3] - p[2], p[5] - p[4]}, s[3];
    md_prism_fraction(lo, length, p + 6, x, s);
    return s[0] >= 0 && s[0] <= 1 && s[1] >= 0 && s[1] <= 1 && s[2] >= 0 && s[2] <= 1;
}

MD_INLINE bool md_in_ellipsoid(const double *p, int dimension, const double d[3]) {
    double a = p[3], b = p[4], c = dimension == 3 ? p[5] : 1;
    double scaled[3] = {b * c * d[0], a * c * d[1], dimension == 3 ? a * b * d[2] : 0};
    return md_dot(scaled, scaled) <= a * a * b * b * c * c;
}

MD_INLINE bool md_in_round_solid(const MdRegionNode *node, const double x[3]) {
    const double *p = node->p;
    bool cone = node->solid == MD_SOLID_CONE;
    double along = node->axis == 0 ? x[0] : node->axis == 1 ? x[1] : x[2], lo = p[3 + cone], hi = p[4 + cone];
    double u = (node->axis == 0 ? x[1] : x[0]) - p[0], v = (node->axis == 2 ? x[1] : x[2]) - p[1];
    double radius = cone ? p[2] + (along - lo) * (p[3] - p[2]) / (hi - lo) : p[2];
    return sqrt(u * u + v * v) <= radius && along >= lo && along <= hi;
}

MD_INLINE bool md_in_solid(const MdRegionNode *node, const double x[3]) {
    const double *p = node->p;
    double d[3] = {x[0] - p[0], x[1] - p[1], x[2] - p[2]};
    switch (node->solid) {
    case MD_SOLID_BLOCK:
        return x[0] >= p[0] && x[0] <= p[1] && x[1] >= p[2] && x[1] <= p[3] && x[2] >= p[4] && x[2] <= p[5];
    case MD_SOLID_PRISM:
        return md_in_prism(p, x);
    case MD_SOLID_SPHERE:
        return sqrt(md_dot(d, d)) <= p[3];
    case MD_SOLID_ELLIPSOID:
        return md_in_ellipsoid(p, node->axis, d);
    case MD_SOLID_PLANE: {
        double length = sqrt(md_dot(p + 3, p + 3));
        return d[0] * (p[3] / length) + d[1] * (p[4] / length) + d[2] * (p[5] / length) >= 0;
    }
    default:
        return md_in_round_solid(node, x);
    }
}

// Turns x by `angle` about the unit vector `axis` through `point`, by the right-hand rule.
MD_INLINE void md_rotate_about(const double point[3], const double axis[3], double angle, double x[3]) {
    double across[3] = {x[0] - point[0], x[1] - point[1], x[2] - point[2]}, along = md_dot(across, axis);
    for (int d = 0; d < 3; d++)
        across[d] -= along * axis[d];
    double sine = sin(angle), cosine = cos(angle), ahead[3];
    md_cross(axis, across, ahead);
    for (int d = 0; d < 3; d++)
        x[d] = point[d] + along * axis[d] + (across[d] * cosine + ahead[d] * sine);
}

// Gives the solid of the node, or of the next if this is its motion, and takes x back to where that solid is at rest.
MD_INLINE const MdRegionNode *md_solid_at_rest(const MdRegionNode *node, double x[3]) {
    if (node->solid != MD_SOLID_MOTION)
        return node;
    for (int d = 0; d < 3; d++)
        x[d] -= node->p[d];
    if (node->p[3] != 0)
        md_rotate_about(node->p + 4, node->p + 7, -node->p[3], x);
    return node + 1;
}

// A point that has crossed a periodic face since the last rebuild counts where it comes back in.
MD_INLINE void md_region_wrap(const MdRegionTest *region, double x[3]) {
    double fraction[3];
    int image[3] = {0, 0, 0};
    md_box_wrap(region->box, x, image, fraction);
}

MD_INLINE bool md_in_region(const MdRegionTest *region, const double point[3]) {
    if (!region->nodes)
        return true;
    double x[3] = {point[0], point[1], point[2]};
    int at = 0;
    md_region_wrap(region, x);
    while (at >= 0) {
        double y[3] = {x[0], x[1], x[2]};
        const MdRegionNode *node = md_solid_at_rest(region->nodes + at, y);
        at = node->next[md_in_solid(node, y)];
    }
    return at == MD_REGION_INSIDE;
}

#endif

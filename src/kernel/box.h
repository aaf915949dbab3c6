// The simulation box: edges a = (lx, 0, 0), b = (xy, ly, 0), c = (xz, yz, lz) from the corner lo.
// A point's fractional coordinates s are its components along a, b and c.
#ifndef MD_KERNEL_BOX_H
#define MD_KERNEL_BOX_H

#include "kernel/portable.h"

enum { MD_XY, MD_XZ, MD_YZ };
enum { MD_BOX_RATES = 9 }; // how fast a fix deform changes lx, ly, lz, xy, xz, yz and lo[3]

typedef struct {
    double lo[3], hi[3], tilt[3];
    int periodic[3];
    int triclinic; // the tilts are zero otherwise
    int dimension;
} MdBox;

MD_INLINE double md_box_length(const MdBox *box, int d) {
    return box->hi[d] - box->lo[d];
}

// The area in two dimensions.
MD_INLINE double md_box_volume(const MdBox *box) {
    return md_box_length(box, 0) * md_box_length(box, 1) * (box->dimension == 3 ? md_box_length(box, 2) : 1);
}

// The vector a*A + b*B + c*C.
MD_INLINE void md_box_vector(const MdBox *box, double a, double b, double c, double vector[3]) {
    vector[0] = md_box_length(box, 0) * a + box->tilt[MD_XY] * b + box->tilt[MD_XZ] * c;
    vector[1] = md_box_length(box, 1) * b + box->tilt[MD_YZ] * c;
    vector[2] = md_box_length(box, 2) * c;
}

MD_INLINE void md_box_point(const MdBox *box, const double s[3], double x[3]) {
    md_box_vector(box, s[0], s[1], s[2], x);
    for (int d = 0; d < 3; d++)
        x[d] += box->lo[d];
}

MD_INLINE void md_box_fraction(const MdBox *box, const double x[3], double s[3]) {
    s[2] = (x[2] - box->lo[2]) / md_box_length(box, 2);
    s[1] = (x[1] - box->lo[1] - box->tilt[MD_YZ] * s[2]) / md_box_length(box, 1);
    s[0] = (x[0] - box->lo[0] - box->tilt[MD_XY] * s[1] - box->tilt[MD_XZ] * s[2]) / md_box_length(box, 0);
}

// The distance between the two faces that edge d joins.
MD_INLINE double md_box_width(const MdBox *box, int d) {
    double ly = md_box_length(box, 1), lz = md_box_length(box, 2);
    double xy = box->tilt[MD_XY] / ly, yz = box->tilt[MD_YZ] / lz, xz = xy * yz - box->tilt[MD_XZ] / lz;
    return md_box_length(box, d) / sqrt(d == 0 ? 1 + xy * xy + xz * xz : d == 1 ? 1 + yz * yz : 1);
}

// Widens the corners of a tilted box or prism to those of the upright box around it.
MD_INLINE void md_tilted_bounds(const double tilt[3], double lo[3], double hi[3]) {
    for (int k = 0; k < 3; k++) {
        lo[k == MD_YZ] += fmin(tilt[k], 0.0);
        hi[k == MD_YZ] += fmax(tilt[k], 0.0);
    }
}

MD_INLINE void md_box_bounds(const MdBox *box, double lo[3], double hi[3]) {
    for (int d = 0; d < 3; d++)
        lo[d] = box->lo[d], hi[d] = box->hi[d];
    md_tilted_bounds(box->tilt, lo, hi);
}

// Shortens a vector by whole periods along c, then b, then a.
MD_INLINE void md_box_nearest_image(const MdBox *box, double vector[3]) {
    for (int edge = 2; edge >= 0; edge--) {
        if (!box->periodic[edge] || fabs(vector[edge]) <= 0.5 * md_box_length(box, edge))
            continue;
        double periods = rint(vector[edge] * md_reciprocal_d(md_box_length(box, edge))), shift[3];
        md_box_vector(box, edge == 0 ? periods : 0, edge == 1 ? periods : 0, edge == 2 ? periods : 0, shift);
        for (int d = 0; d < 3; d++)
            vector[d] -= shift[d];
    }
}

// Moves a point by whole periods, keeping its unwrapped position.
MD_INLINE void md_box_shift(const MdBox *box, const int periods[3], double x[3], int image[3]) {
    double vector[3];
    md_box_vector(box, periods[0], periods[1], periods[2], vector);
    for (int d = 0; d < 3; d++) {
        x[d] += vector[d];
        image[d] -= periods[d];
        if (periods[d] && !box->triclinic)
            x[d] = fmax(x[d], box->lo[d]);
    }
}

// -1 below the box along edge d, 1 on or above its upper face, else 0.
MD_INLINE int md_box_side(const MdBox *box, const double x[3], const double s[3], int d) {
    if (box->triclinic)
        return (s[d] >= 1) - (s[d] < 0);
    return (x[d] >= box->hi[d]) - (x[d] < box->lo[d]);
}

// Brings a point back through the periodic faces by at most one period, as LAMMPS does during a run.
// Leaves its fractional coordinates in s, and tells whether it moved.
MD_INLINE bool md_box_wrap(const MdBox *box, double x[3], int image[3], double s[3]) {
    bool moved = false;
    md_box_fraction(box, x, s);
    // Upwards first: a point just below the box can round onto the upper face, and must then come down again.
    for (int side = -1; side <= 1; side += 2) {
        int periods[3];
        for (int d = 0; d < 3; d++)
            periods[d] = box->periodic[d] && md_box_side(box, x, s, d) == side ? -side : 0;
        if (periods[0] || periods[1] || periods[2]) {
            md_box_shift(box, periods, x, image);
            md_box_fraction(box, x, s);
            moved = true;
        }
    }
    return moved;
}

// Whether a wrapped point is outside the box, or not finite. Rounding may leave it just past a periodic face.
MD_INLINE bool md_box_lost(const MdBox *box, const double x[3], const double s[3]) {
    bool lost = false;
    for (int d = 0; d < box->dimension; d++)
        lost |= !(fabs(s[d] - 0.5) < 0.500001) || (!box->periodic[d] && md_box_side(box, x, s, d));
    return lost;
}

#endif

// Bond-orientational order (Steinhardt, Nelson and Ronchetti, 1983). With q_lm the mean of Y_lm over an atom's bonds,
//     Q_l^2 = 4 pi / (2l + 1) sum |q_lm|^2        W_l = sum (l l l; m1 m2 m3) q_lm1 q_lm2 q_lm3.
#ifndef MD_KERNEL_OP_ORIENTATION_H
#define MD_KERNEL_OP_ORIENTATION_H

#include "kernel/nearby.h"
#include "kernel/op.h"

enum { MD_HIGHEST_DEGREE = 24, MD_MOST_DEGREES = MD_HIGHEST_DEGREE + 1 };

typedef struct {
    MdNearby nearby;
    int neighbours; // the nearest so many; 0 for all within the cutoff
    int degrees, degree[MD_MOST_DEGREES];
    const double *wigner[MD_MOST_DEGREES];         // the 3j symbols at (m1 + l) * (2l + 1) + m2 + l, if W is wanted
    int w_column, w_hat_column, components_column; // the first of each; 0 if not wanted
    int components_degree;
} MdOrientation;

typedef struct {
    double re, im;
} MdComplex;

MD_INLINE MdComplex md_complex_product(MdComplex a, MdComplex b) {
    MdComplex product = {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    return product;
}

// Adds P_lm(cos theta) exp(i m phi) for m = 0..l. The factor sin^m theta goes with the exponential, as (x + iy)^m.
MD_INLINE void md_add_harmonics(int l, const double d[3], MdComplex *q) {
    double r = sqrt(md_dot(d, d)), z = d[2] / r, diagonal = 1;
    MdComplex turn = {d[0] / r, d[1] / r}, phase = {1, 0};
    for (int m = 0; m <= l; m++) {
        double legendre = diagonal, below = 0;
        for (int n = m + 1; n <= l; n++) {
            double above = ((2 * n - 1) * z * legendre - (n + m - 1) * below) / (n - m);
            below = legendre;
            legendre = above;
        }
        q[m].re += legendre * phase.re;
        q[m].im += legendre * phase.im;
        phase = md_complex_product(phase, turn);
        diagonal *= -(2 * m + 1);
    }
}

// Turns those sums into q_lm, and gives the length of the vector of all 2l + 1.
MD_INLINE double md_normalise_harmonics(int l, int bonds, MdComplex *q) {
    double factor = sqrt((2 * l + 1) / (4 * M_PI)) / bonds, square = 0;
    for (int m = 0; m <= l; m++) {
        if (m > 0)
            factor /= sqrt((double)((l + m) * (l - m + 1)));
        q[m].re *= factor;
        q[m].im *= factor;
        square += (m > 0 ? 2 : 1) * (q[m].re * q[m].re + q[m].im * q[m].im);
    }
    return sqrt(square);
}

// q_l,-m is (-1)^m times the conjugate of q_lm.
MD_INLINE MdComplex md_harmonic(const MdComplex *q, int m) {
    if (m >= 0)
        return q[m];
    MdComplex mirrored = {m % 2 ? -q[-m].re : q[-m].re, m % 2 ? q[-m].im : -q[-m].im};
    return mirrored;
}

MD_INLINE double md_third_invariant(int l, const double *wigner, const MdComplex *q) {
    double w = 0;
    for (int m1 = -l; m1 <= l; m1++)
        for (int m2 = md_max(-l, -l - m1); m2 <= md_min(l, l - m1); m2++) {
            MdComplex two = md_complex_product(md_harmonic(q, m1), md_harmonic(q, m2));
            w += wigner[(m1 + l) * (2 * l + 1) + m2 + l] * md_complex_product(two, md_harmonic(q, -m1 - m2)).re;
        }
    return w;
}

MD_INLINE void md_store_order(const MdOrientation *p, const MdView *s, int i, int k, int bonds, MdComplex *q) {
    int l = p->degree[k], out = p->nearby.out;
    double length = md_normalise_harmonics(l, bonds, q), order = sqrt(4 * M_PI / (2 * l + 1)) * length;
    double w = p->wigner[k] ? md_third_invariant(l, p->wigner[k], q) : 0;
    double per_length = order < 1e-6 ? 0 : 1 / length; // a smaller order is rounding, and has no direction
    md_reals(s, out, k)[i] = order;
    if (p->w_column)
        md_reals(s, out, p->w_column + k)[i] = w / sqrt(2.0 * l + 1); // as LAMMPS scales it
    if (p->w_hat_column)
        md_reals(s, out, p->w_hat_column + k)[i] = w * per_length * per_length * per_length;
    for (int m = -l; m <= l && p->components_column && l == p->components_degree; m++) {
        md_reals(s, out, p->components_column + 2 * (m + l))[i] = md_harmonic(q, m).re * per_length;
        md_reals(s, out, p->components_column + 2 * (m + l) + 1)[i] = md_harmonic(q, m).im * per_length;
    }
}

MD_MAP_OP(orientation, MdOrientation) {
    double d[MD_MOST_NEAREST][3];
    if (!md_nearby_begin(&p->nearby, s, i) || (p->neighbours && !md_nearest(&p->nearby, s, i, p->neighbours, d)))
        return;
    for (int k = 0; k < p->degrees; k++) {
        MdComplex q[MD_HIGHEST_DEGREE + 1];
        int l = p->degree[k], bonds = 0;
        for (int m = 0; m <= l; m++)
            q[m].re = q[m].im = 0;
        for (; bonds < p->neighbours; bonds++)
            md_add_harmonics(l, d[bonds], q);
        if (!p->neighbours) {
            MD_FOR_NEARBY (w, &p->nearby, s, i, 0) {
                md_add_harmonics(l, w.d, q);
                bonds++;
            }
        }
        if (bonds)
            md_store_order(p, s, i, k, bonds, q);
    }
}

typedef struct {
    MdNearby nearby;
    int neighbours, degree; // the first as in an MdOrientation
} MdPlanarOrder;

MD_INLINE void md_add_planar_phase(int degree, const double d[3], MdComplex *q) {
    double per_length = 1 / sqrt(d[0] * d[0] + d[1] * d[1]);
    MdComplex turn = {d[0] * per_length, d[1] * per_length}, phase = {1, 0};
    for (; degree; degree /= 2, turn = md_complex_product(turn, turn))
        phase = degree % 2 ? md_complex_product(phase, turn) : phase;
    if (isfinite(per_length)) { // a bond along z has no angle
        q->re += phase.re;
        q->im += phase.im;
    }
}

// The mean of exp(i n theta) over an atom's bonds, with theta the angle in the xy plane.
MD_MAP_OP(planar_order, MdPlanarOrder) {
    double d[MD_MOST_NEAREST][3];
    MdComplex q = {0, 0};
    int bonds = 0;
    if (!md_nearby_begin(&p->nearby, s, i) || (p->neighbours && !md_nearest(&p->nearby, s, i, p->neighbours, d)))
        return;
    for (; bonds < p->neighbours; bonds++)
        md_add_planar_phase(p->degree, d[bonds], &q);
    if (!p->neighbours) {
        MD_FOR_NEARBY (w, &p->nearby, s, i, 0) {
            md_add_planar_phase(p->degree, w.d, &q);
            bonds++;
        }
    }
    md_reals(s, p->nearby.out, 0)[i] = q.re / md_max(bonds, 1);
    md_reals(s, p->nearby.out, 1)[i] = q.im / md_max(bonds, 1);
}

typedef struct {
    MdNearby nearby;
    int order, first, columns; // the field with the normalised q_lm, ghosts included
    double threshold;
} MdAlignedNeighbours;

// Counts the neighbours whose q_lm point much the same way (ten Wolde, Ruiz-Montero and Frenkel, 1996).
MD_MAP_OP(aligned_neighbours, MdAlignedNeighbours) {
    if (!md_nearby_begin(&p->nearby, s, i))
        return;
    MD_FOR_NEARBY (w, &p->nearby, s, i, 0) {
        double product = 0;
        for (int c = p->first; c < p->first + p->columns; c++)
            product += md_reals(s, p->order, c)[i] * md_reals(s, p->order, c)[w.j];
        md_reals(s, p->nearby.out, 0)[i] += product > p->threshold;
    }
}

#endif

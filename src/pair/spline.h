// Cubic splines with given slopes at both ends.
#ifndef MD_PAIR_SPLINE_H
#define MD_PAIR_SPLINE_H

#include "base/error.h"

typedef struct {
    int count;           // at least 2
    const double *x, *y; // x rises
    double *curvature;   // the second derivative at each point
} MdSpline;

// Fills the curvatures.
MdStatus md_spline_fit(const MdSpline *spline, double first_slope, double last_slope);
// The cubic from point k to the next, in the fraction of that way.
void md_spline_piece(const MdSpline *spline, int k, double cubic[4]);
double md_spline_at(const MdSpline *spline, double x);

#endif

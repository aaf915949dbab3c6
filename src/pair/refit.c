#include "pair/refit.h"

#include "kernel/cubics.h"

static const double TOLERANCE = 1e-5, NEARBY = 0.1;
enum { CHECKS_PER_BIN = 8 };

static double cubic_at(const double cubic[4], double t) {
    return cubic[0] + t * (cubic[1] + t * (cubic[2] + t * cubic[3]));
}

// Outside the function, the value at its nearer end.
static double value_at(const MdTabulated *function, int which, double at) {
    at = fmin(fmax(at, 0), function->count);
    int bin = md_min((int)at, function->count - 1);
    return cubic_at(function->bins[bin].cubic[which], at - bin);
}

// The cubic through Chebyshev's four points, stretched to reach both ends so that neighbouring pieces meet.
static void interpolate(const MdTabulated *function, int which, int first, int width, double cubic[4]) {
    double t[4] = {0, (1 - M_SQRT1_2) * width, M_SQRT1_2 * width, width};
    for (int k = 0; k < 4; k++)
        cubic[k] = value_at(function, which, first + t[k]);
    for (int order = 1; order < 4; order++) // Newton's divided differences
        for (int k = 3; k >= order; k--)
            cubic[k] = (cubic[k] - cubic[k - 1]) / (t[k] - t[k - order]);
    for (int point = 2; point > 0; point--) // multiplied out
        for (int k = point; k < 3; k++)
            cubic[k] -= t[point] * cubic[k + 1];
}

static bool is_close(const MdTabulated *function, int which, int first, int width, const double cubic[4]) {
    for (int bin = first; bin < first + width; bin++) {
        double middle = bin + 0.5, reach = fmax(NEARBY * (function->start + bin) - 0.5, 0), size = 0;
        for (int side = -1; side <= 1; side++)
            size = fmax(size, fabs(value_at(function, which, middle + side * reach)));
        for (int k = 0; k <= CHECKS_PER_BIN; k++) {
            double t = (double)k / CHECKS_PER_BIN, wanted = cubic_at(function->bins[bin].cubic[which], t);
            if (!(fabs(cubic_at(cubic, bin - first + t) - wanted) <= TOLERANCE * size))
                return false;
        }
    }
    return true;
}

// The same cubic in width - t.
static void mirror(double cubic[4], int width) {
    for (int pass = 0; pass < 3; pass++) // Horner's shift
        for (int k = 2; k >= pass; k--)
            cubic[k] += width * cubic[k + 1];
    cubic[1] = -cubic[1];
    cubic[3] = -cubic[3];
}

// Covers so many bins from one end. False if a piece is not close enough.
static bool fit(const MdTabulated *function, int digits, int bins, bool from_end, MdCubics *pieces) {
    for (int count = 0, done = 0; done < bins; count++) {
        int width = md_min(1 << (count >> digits), bins - done),
            first = from_end ? function->count - done - width : done;
        MdCubics *piece = &pieces[from_end ? ~count : count];
        *piece = function->bins[first];
        for (int which = 0; which < 2; which++) {
            if (width > 1)
                interpolate(function, which, first, width, piece->cubic[which]);
            if (width > 1 && !is_close(function, which, first, width, piece->cubic[which]))
                return false;
            if (from_end)
                mirror(piece->cubic[which], width);
        }
        done += width;
        if (!from_end)
            piece[1] = md_cubics_after(&function->bins[done - 1]);
    }
    return true;
}

int md_refit(const MdTabulated *function, bool mirrored, MdCubics *pieces, int room) {
    int digits = 0, reach = mirrored ? md_min(function->count / 2 + 1, function->count) : function->count;
    for (int k = 0; k < room; k++)
        pieces[k] = md_cubics_after(&function->bins[function->count - 1]);
    while (!fit(function, digits, reach, false, pieces) || (mirrored && !fit(function, digits, reach, true, pieces)))
        digits++;
    return digits;
}

MdCubics md_cubics_after(const MdCubics *bin) {
    return (MdCubics){{{cubic_at(bin->cubic[0], 1)}, {cubic_at(bin->cubic[1], 1)}}};
}

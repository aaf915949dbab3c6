// Spatial bins of compute chunk/atom: a grid over up to three coordinates, of which the last varies fastest.
#ifndef MD_KERNEL_CHUNK_H
#define MD_KERNEL_CHUNK_H

#include "kernel/box.h"
#include "kernel/region.h"

enum { MD_RADIUS = 3 }; // as a coordinate: the distance from a point or, in a cylinder, from an axis

typedef struct {
    int coordinate; // an axis of the box, or MD_RADIUS
    int layers;
    double lo, width;
    bool clamps[2]; // atoms below, and above, go into the nearest layer
} MdBinAxis;

typedef struct {
    int axes; // 0 for chunks that are not spatial
    MdBinAxis axis[3];
    bool reduced;       // along the axes of the box, in fractions of its edges; radii never are
    bool nearest_image; // of the centre
    double centre[3];
    bool follows_box; // their volume does
    MdBox box;        // that they were laid out in
} MdBins;

// The bins of a cylinder have the radius first, and then its axis.
MD_INLINE double md_bin_radius(const MdBins *bins, const MdBox *box, const double x[3]) {
    double square = 0;
    for (int d = 0; d < 3; d++) {
        double offset = x[d] - bins->centre[d], length = md_box_length(box, d);
        if (bins->nearest_image && box->periodic[d])
            offset -= length * rint(offset / length);
        square += bins->axes == 2 && d == bins->axis[1].coordinate ? 0 : offset * offset;
    }
    return sqrt(square);
}

// Between rebuilds an atom may be just outside a periodic face.
MD_INLINE double md_bin_wrap(double x, double lo, double hi) {
    x += x < lo ? hi - lo : 0;
    return x >= hi ? x - (hi - lo) : x;
}

// The chunk of a point, from 1, or 0 if it is in none.
MD_INLINE int md_bin_of(const MdBins *bins, const MdBox *box, const double x[3]) {
    double length[3], inside[3], fraction[3] = {0, 0, 0};
    for (int d = 0; d < 3; d++) {
        length[d] = md_box_length(box, d);
        inside[d] = box->periodic[d] ? md_bin_wrap(x[d], box->lo[d], box->hi[d]) : x[d];
    }
    if (bins->reduced)
        md_prism_fraction(box->lo, length, box->tilt, x, fraction);
    int bin = 0;
    for (int k = 0; k < bins->axes; k++) {
        const MdBinAxis *axis = &bins->axis[k];
        int d = axis->coordinate;
        double position = d == MD_RADIUS     ? md_bin_radius(bins, box, inside)
                          : !bins->reduced   ? inside[d]
                          : box->periodic[d] ? md_bin_wrap(fraction[d], 0, 1)
                                             : fraction[d];
        double layer = floor((position - axis->lo) * (1 / axis->width)),
               nearest = fmin(fmax(layer, 0.0), axis->layers - 1.0);
        if (layer != nearest && !axis->clamps[layer > 0])
            return 0;
        bin = bin * axis->layers + (int)nearest;
    }
    return bin + 1;
}

// Bins count from 0 here.
MD_INLINE double md_bin_centre(const MdBins *bins, int bin, int k) {
    for (int later = bins->axes - 1; later > k; later--)
        bin /= bins->axis[later].layers;
    return bins->axis[k].lo + (bin % bins->axis[k].layers + 0.5) * bins->axis[k].width;
}

// Without bins, the volume of the box.
MD_INLINE double md_bin_volume(const MdBins *bins, const MdBox *now, int bin) {
    const MdBox *box = bins->follows_box ? now : &bins->box;
    bool radial = bins->axes && bins->axis[0].coordinate == MD_RADIUS;
    double volume = md_box_volume(box);
    if (radial) {
        double r = md_bin_centre(bins, bin, 0), dr = bins->axis[0].width;
        volume = bins->axes == 1 ? M_PI * dr * (4 * r * r + dr * dr / 3)
                                 : 2 * M_PI * r * dr * md_box_length(box, bins->axis[1].coordinate);
    }
    for (int k = radial; k < bins->axes; k++)
        volume *= bins->axis[k].width / (bins->reduced ? 1 : md_box_length(box, bins->axis[k].coordinate));
    return volume;
}

#endif

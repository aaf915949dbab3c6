// A growing set of points that tells, in constant time, whether any is near a given one. Distances are to the nearest
// periodic image.
#ifndef MD_SYSTEM_POINTS_H
#define MD_SYSTEM_POINTS_H

#include "base/error.h"
#include "kernel/box.h"

typedef struct {
    MdBox box;
    double distance, cells[3];
    int count, buckets;
    int *first; // of each bucket's chain, counted from 1
    struct MdPoint *points;
} MdPoints;

MdPoints md_points_start(const MdBox *box, double distance);
MdStatus md_points_add(MdPoints *set, const double x[3]);
// Whether a point of the set is closer than the distance.
bool md_points_near(const MdPoints *set, const double x[3]);
// Leaves an empty set.
void md_points_clear(MdPoints *set);

#endif

// How points move when the box changes and takes them along.
#ifndef MD_KERNEL_AFFINE_H
#define MD_KERNEL_AFFINE_H

#include "kernel/box.h"

// The map that keeps fractional coordinates: x' = to + M (x - from), with M upper triangular.
typedef struct {
    double from[3], to[3], stretch[3], shear[3];
} MdAffine;

MD_INLINE MdAffine md_affine_between(const MdBox *old, const MdBox *now) {
    MdAffine map;
    for (int d = 0; d < 3; d++) {
        map.from[d] = old->lo[d];
        map.to[d] = now->lo[d];
        double before = md_box_length(old, d), after = md_box_length(now, d);
        map.stretch[d] = after == before ? 1 : after * md_reciprocal_d(before);
        map.shear[d] = 0;
    }
    if (!old->triclinic)
        return map;
    double per_ly = md_reciprocal_d(md_box_length(old, 1)), per_lz = md_reciprocal_d(md_box_length(old, 2)),
           yz = old->tilt[MD_YZ];
    map.shear[MD_XY] = (now->tilt[MD_XY] - map.stretch[0] * old->tilt[MD_XY]) * per_ly;
    map.shear[MD_XZ] = (now->tilt[MD_XZ] - map.stretch[0] * old->tilt[MD_XZ] - map.shear[MD_XY] * yz) * per_lz;
    map.shear[MD_YZ] = (now->tilt[MD_YZ] - map.stretch[1] * yz) * per_lz;
    return map;
}

MD_INLINE void md_affine_apply(const MdAffine *map, double point[3]) {
    double x = point[0] - map->from[0], y = point[1] - map->from[1], z = point[2] - map->from[2];
    point[0] = map->to[0] + (map->stretch[0] * x + map->shear[MD_XY] * y + map->shear[MD_XZ] * z);
    point[1] = map->to[1] + (map->stretch[1] * y + map->shear[MD_YZ] * z);
    point[2] = map->to[2] + map->stretch[2] * z;
}

// No distance shrinks by more than this share of itself (Gershgorin's bound for the symmetric part of M - 1).
MD_INLINE double md_affine_strain(const MdAffine *map) {
    double xy = fabs(map->shear[MD_XY]), xz = fabs(map->shear[MD_XZ]), yz = fabs(map->shear[MD_YZ]);
    return fmax(fabs(map->stretch[0] - 1) + 0.5 * (xy + xz),
                fmax(fabs(map->stretch[1] - 1) + 0.5 * (xy + yz), fabs(map->stretch[2] - 1) + 0.5 * (xz + yz)));
}

#endif

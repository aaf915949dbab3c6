#pragma once

#include "ops.cuh"

// The atoms that a warp of a worker holds.
struct MdHeldAtoms {
    double x[3][MD_WARP], v[3][MD_WARP], f[3][MD_WARP]; // as ops.cuh says
    double built[3][MD_WARP];
    int i[MD_WARP], type[MD_WARP];
    uint32_t mask[MD_WARP]; // 0 in a lane that has no atom

    static __device__ __forceinline__ void get(const double (&vector)[3][MD_WARP], double value[3]) {
        for (int d = 0; d < 3; d++)
            value[d] = vector[d][md_lane()];
    }

    static __device__ __forceinline__ void put(double (&vector)[3][MD_WARP], const double value[3]) {
        for (int d = 0; d < 3; d++)
            vector[d][md_lane()] = value[d];
    }

    // All loads are in flight at once. `atom` is negative for none.
    __device__ __forceinline__ void load(const MdView &s, int atom) {
        double value[4][3];
        mask[md_lane()] = 0;
        if (atom < 0)
            return;
        int own_type = md_types(&s)[atom];
        uint32_t own_mask = md_masks(&s)[atom];
        md_get3(&s, MD_X, atom, value[0]);
        md_get3(&s, MD_V, atom, value[1]);
        md_get3(&s, MD_F, atom, value[2]);
        for (int d = 0; d < 3; d++)
            value[3][d] = s.field[MD_X_BUILT] ? md_reals(&s, MD_X_BUILT, d)[atom] : 0;
        put(x, value[0]);
        put(v, value[1]);
        put(f, value[2]);
        put(built, value[3]);
        i[md_lane()] = atom;
        type[md_lane()] = own_type;
        mask[md_lane()] = own_mask;
    }

    __device__ __forceinline__ void store(const MdView &s) const {
        for (int d = 0, atom = i[md_lane()]; d < 3; d++) {
            md_reals(&s, MD_X, d)[atom] = x[d][md_lane()];
            md_reals(&s, MD_V, d)[atom] = v[d][md_lane()];
            md_reals(&s, MD_F, d)[atom] = f[d][md_lane()];
        }
    }

    __device__ __forceinline__ bool has_moved(const MdMoveTest &test) const {
        double now[3], then[3];
        get(x, now);
        get(built, then);
        return md_fails_move_test(&test, now, then);
    }
};

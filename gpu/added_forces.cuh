// The forces that most often begin the pass after a sweep: those of bonds, of angles and of a Langevin bath. The
// kernels of added_forces.cu add them while the atom is in registers. Called through their pointers, they would save
// and restore more bytes than the step itself moves.
#pragma once

#include "formulas.cuh"
#include "kernel/op/bonded.h"
#include "kernel/op/thermostat.h"

struct MdAddedForces {
    MdBondedJob bonds, angles; // with no slots if the pass lacks them
    MdLangevin bath;
    uint32_t bath_group; // likewise 0
    const int *partners; // of the bonds

    // Takes them off the front of the pass. False if it has none.
    bool take_from(MdPass *pass, const MdView &s);

    __device__ __forceinline__ void prefetch(const MdView &s, int i) const {
        for (int c = 0; c < 4 && bonds.slots; c++)
            md_prefetch(partners + md_min(c, 2 * bonds.slots - 1) * s.stride + i);
        if (bath_group)
            md_prefetch(md_ids(&s) + i);
    }

    __device__ __forceinline__ void add_bonded(const MdView &s, int i, const double x[3], double f[3]) const {
        md_sum_bonds(&bonds, &s, i, x, f, nullptr);
        if (MD_SELDOM(angles.slots))
            md_sum_angles(&angles, &s, i, x, f, nullptr);
    }

    __device__ __forceinline__ void add_bath(const MdView &s, int i, const double v[3], double f[3]) const {
        if (!bath_group)
            return;
        MdAtom a = {{}, {v[0], v[1], v[2]}, {f[0], f[1], f[2]}, i, __ldg(md_types(&s) + i), __ldg(md_masks(&s) + i)};
        if (a.mask & bath_group)
            md_op_langevin(&bath, &s, &a, nullptr);
        for (int d = 0; d < 3; d++)
            f[d] = a.f[d];
    }
};

static_assert(sizeof(MdTileJob) + sizeof(MdAddedForces) <= 4096, "older GPUs take no more parameters");

// One like MD_ONE_STEP, with MdAddedForces as its second parameter. NULL if the sweep's formula has none.
const void *md_adding_kernel(const MdSweep &sweep);

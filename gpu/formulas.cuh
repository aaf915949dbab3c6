// The kernels over tiles that are compiled for each formula. formulas.cu is built in several parts, each with every few
// of them.
#pragma once

#include "pass.cuh"
#include "sweep.cuh"

#define MD_EACH_FORMULA_PART(X) X(0) X(1) X(2) X(3)
constexpr int MD_FORMULA_PARTS = 4;

struct MdTileJob {
    MdPairing pairing;
    MdSweepUse use;
    MdForcePart part;
    MdVerletSteps verlet;
    MdColumns x[2]; // x[1] is the spare
    bool starts_early;
    bool has_pass, reads_velocities;
    MdPartials totals;
    unsigned *barrier;
    MdAtomPass then; // its columns, its view and `checks` are always set
};

// All give the same bits.
enum MdTileMode {
    MD_ONE_STEP,   // in few registers, so that many warps hide the wait for memory
    MD_PLAIN_STEP, // the same without a pass, whose calls cost some 2 microseconds a launch even if they are not made
    MD_MANY_STEPS, // in as many as shorten one warp's path
    MD_TALLYING,
    MD_TILE_MODES
};

constexpr __host__ __device__ int md_tile_threads(bool wide, MdTileMode mode) {
    return wide || mode == MD_MANY_STEPS ? 512 : 1024;
}

// In one precision, by whether it looks at types. A variant that does not exist is NULL.
struct MdFormulaKernels {
    const void *tiles[2][MD_TILE_MODES];
    int coeff_bytes;
};

#define MD_DECLARE_KERNELS(part) MdFormulaKernels md_formula_kernels_##part(int formula, bool wide);
MD_EACH_FORMULA_PART(MD_DECLARE_KERNELS)

MdFormulaKernels md_formula_kernels(const MdSweep &sweep);

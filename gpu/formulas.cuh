// What is compiled for each formula. formulas.cu is built in several parts, each with every few of them.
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
    MdColumns x[2], v, f, built; // x[1] is the spare
    bool starts_early;
    bool has_pass, reads_velocities;
    MdPartials totals;
    unsigned *barrier;
    MdAtomPass then; // its view and `checks` are always set
};

// All give the same bits.
enum MdTileMode {
    MD_ONE_STEP,   // in few registers, so that many warps hide the wait for memory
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
    const void *persistent_verlet[2]; // for launches that have nothing else
    int coeff_bytes;
};

// The persistent kernel calls a formula's loop through a pointer. Twelve words travel in registers, and the rest waits
// in shared memory.
template <typename Real, bool TALLY>
using MdRowLoop = MdPairSums<Real, TALLY> (*)(uint4 row, uint4 next_row, MdRowWalk walk);

struct MdRowSetting {
    MdCoefficients coefficients;
    unsigned base, slots; // as in MdSlots
};

// There are always those that look at types, but for a `plain` one in double.
template <typename Real>
struct MdRowLoops {
    MdRowLoop<Real, false> plain[2];
    MdRowLoop<Real, true> tallying[2];
};

struct alignas(16) MdFormulaLoops {
    MdRowLoops<float> narrow;
    MdRowLoops<double> wide;
};

#define MD_DECLARE_KERNELS(part) MdFormulaKernels md_formula_kernels_##part(int formula, bool wide);
MD_EACH_FORMULA_PART(MD_DECLARE_KERNELS)

#ifdef __CUDACC_RDC__
#define MD_DECLARE_LOOPS(part) extern __device__ const MdFormulaLoops md_formula_loops_##part[];
MD_EACH_FORMULA_PART(MD_DECLARE_LOOPS)
extern __shared__ MdRowSetting md_row_setting;
#endif

MdFormulaKernels md_formula_kernels(const MdSweep &sweep);

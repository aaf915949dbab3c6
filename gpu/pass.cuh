// A pass as kernels take it. This header knows no operation, so a new one recompiles no force kernel.
#pragma once

#include "kernel/op/verlet.h"
#include "reduce.cuh"

struct alignas(8) MdPackedOp {
    uint16_t id, offset; // of its parameters
    union {
        uint32_t group; // of an atom operation
        struct {
            uint16_t place, ends_wave; // of a scalar one, among those of its wave
        };
    };
};

// The atom operations of a pass, or its scalar ones.
struct alignas(16) MdPackedOps {
    int count, bytes;
    MdPackedOp op[MD_PASS_OPS];
    double params[MD_PASS_BYTES / sizeof(double)];
};

// Fills op[0..pass.ops-1] but for the offsets, the scalar operations by waves. order[k] is the pass's number for op[k].
void md_pass_arrange(const MdPass &pass, MdPackedOp *op, int *order);
// The operations from `first` up to `end`.
void md_pass_pack(const MdPass &pass, int first, int end, MdPackedOps *packed);

struct alignas(16) MdAtomPass {
    MdView view;
    double *next_x; // receives the positions
    unsigned uses;
    bool checks;
    int check_ticket;
    MdCheck check;
    MdPartials sums;
    MdPackedOps ops;
};

// For a launch of this many blocks.
MdStatus md_pass_prepare(MdGpu *gpu, const MdPass &pass, bool checks, void *next_x, int blocks, MdAtomPass *job);
// The atom operations alone, as a kernel of their own.
MdStatus md_pass_launch(MdGpu *gpu, const MdPass &pass, bool checks, void *next_x, MdPartials *sums);

__device__ __forceinline__ void md_read_atom(const MdView &s, int i, unsigned uses, MdAtom *a) {
    for (int d = 0; d < 3; d++) {
        a->x[d] = uses & MD_READ_X ? md_reals(&s, MD_X, d)[i] : NAN;
        a->v[d] = uses & MD_READ_V ? md_reals(&s, MD_V, d)[i] : NAN;
        a->f[d] = uses & MD_READ_F ? md_reals(&s, MD_F, d)[i] : NAN;
    }
    a->i = i;
    a->type = md_types(&s)[i];
    a->mask = md_masks(&s)[i];
}

// Takes the atoms of a tile through a pass, and ends the thread. The whole block calls it, with the job in its
// parameters, and with a head and MD_TILE_PASS_BYTES for each atom in shared memory, which may be in use until then.
// A function that never returns need not save any registers, so the call costs next to nothing.
constexpr int MD_TILE_PASS_BYTES = MD_MAX_SUMS * sizeof(double) / MD_WARP;
extern __device__ __attribute__((noreturn)) void md_run_tile_pass(const MdAtomPass *job, const MdTileHead *head, void *scratch);

// The commonest pass, which the force kernels have written out: a closing kick, then an opening kick and drift.
struct MdVerletSteps {
    int steps; // 0 if the pass is another
    int tickets;
    uint64_t checks;
    double limit;
    MdVerlet verlet;
    uint32_t group;

    MdVerletSteps() = default;
    explicit MdVerletSteps(const MdForceJob &job);

    // The same arithmetic as the separate operations.
    __device__ __forceinline__ void advance(double inverse_mass, const double f[3], double v[3], double x[3]) const {
        md_kick(&verlet, inverse_mass, f, v);
        md_kick(&verlet, inverse_mass, f, v);
        md_drift(&verlet, v, x);
    }

    __device__ __forceinline__ uint64_t check_ticket(uint64_t first, int step) const {
        return first + (step + 1) * tickets - 1;
    }
};

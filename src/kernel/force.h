// What a back end is asked for when it lists neighbours and computes pair forces, and what it does with one atom's
// sums.
#ifndef MD_KERNEL_FORCE_H
#define MD_KERNEL_FORCE_H

#include "kernel/moved.h"
#include "kernel/op/verlet.h"

enum { MD_MAX_EXCLUSIONS = 32 };
enum { MD_TYPES_INERT = -1, MD_TYPES_EXCLUDED = -2 }; // as a squared radius: no cutoff, and `neigh_modify exclude`

typedef struct {
    double radius;         // the largest cutoff plus the skin
    const double *radius2; // squared, for types i and j at (i - 1) * types + j - 1; NULL if all are `radius`
    int types;
    int exclusions; // pairs of group bits whose atoms do not see each other
    uint32_t excluded[MD_MAX_EXCLUSIONS]
                     [2]; // a second bit of 0 stands for all pairs that are not within the first group
} MdListRule;

MD_INLINE double md_list_radius2(const MdListRule *rule, int type_i, int type_j) {
    return rule->radius2 ? rule->radius2[(type_i - 1) * rule->types + type_j - 1] : rule->radius * rule->radius;
}

MD_INLINE bool md_list_excludes(const MdListRule *rule, const MdView *s, int i, int j) {
    bool excluded = false;
    for (int k = 0; k < rule->exclusions; k++) {
        uint32_t a = rule->excluded[k][0], b = rule->excluded[k][1], mask_i = md_masks(s)[i], mask_j = md_masks(s)[j];
        excluded |= (mask_i & a && mask_j & b) || (mask_i & b && mask_j & a) || (!b && !(mask_i & mask_j & a));
    }
    return excluded;
}

enum { MD_MAX_COEFFS = 16 };

// One formula with its coefficients, in units of length and energy that are powers of two near the style's own, so
// that narrowing to float neither overflows nor underflows, and the scaling is exact.
typedef struct {
    int formula; // an MdPairId
    int types;
    const void *coeffs; // in the back end's precision, laid out as MdListRule.radius2; NULL if all pairs use `uniform`
    const void *table;  // in the back end's precision
    double uniform[MD_MAX_COEFFS];
    double length, energy;
} MdPairTable;

// The pair energy, then the virial: xx, yy, zz, xy, xz, yz.
enum { MD_TALLIES = 7 };

// Interior atoms have no ghost within reach. A back end may count any atom as boundary.
typedef enum { MD_ALL_ATOMS, MD_INTERIOR, MD_BOUNDARY } MdForcePart;

// A fused step stands for four tickets: forces, closing kick, the next step's opening kick and drift, its check.
enum { MD_FUSED_TICKETS = 4, MD_MAX_FUSED_STEPS = 64 };

typedef struct {
    MdPairTable pair;
    MdForcePart part;  // totals, and the exchange of MD_X with its spare, come with the last part
    bool adds;         // to the forces and tallies of an earlier formula
    bool keeps_forces; // only tallies
    bool box_changes;
    double *totals;         // MD_TALLIES sums over this rank's atoms, or NULL to tally nothing
    int tally_field;        // receives the MD_TALLIES values of each atom, or is -1
    const char *not_finite; // fault message, for forces that a tally finds so

    // If steps > 0, no force is stored. Each step instead gives the group both half kicks and drifts it, from MD_X into
    // its spare; the two then change places, except in a stretch. Such a job neither adds nor tallies.
    int steps;
    uint32_t group;
    MdVerlet verlet;
    uint64_t checks; // bit k: step k ends with the test of kernel/moved.h
    double limit;
} MdForceJob;

// The same arithmetic as the separate operations, so that fusing never changes a bit.
MD_INLINE void md_force_advance(const MdVerlet *verlet, double inverse_mass, const double f[3], double v[3],
                                double x[3]) {
    md_kick(verlet, inverse_mass, f, v);
    md_kick(verlet, inverse_mass, f, v);
    md_drift(verlet, v, x);
}

MD_INLINE uint64_t md_force_check_ticket(uint64_t ticket, int step) {
    return ticket + (uint64_t)(step + 1) * MD_FUSED_TICKETS - 1;
}

// Ends fused step number `step` for atom i, whose force is f in reduced units.
MD_INLINE void md_force_step(const MdForceJob *job, const MdView *s, int step, int i, double f[3], double *next_x) {
    double x[3], v[3], built[3];
    md_get3(s, MD_X, i, x);
    if (md_masks(s)[i] & job->group) {
        for (int d = 0; d < 3; d++)
            f[d] *= job->pair.energy / job->pair.length;
        md_get3(s, MD_V, i, v);
        md_force_advance(&job->verlet, s->inverse_mass[md_types(s)[i]], f, v, x);
        md_set3(s, MD_V, i, v);
    }
    for (int d = 0; d < 3; d++)
        next_x[d * s->stride + i] = x[d];
    if (job->checks >> step & 1) {
        md_get3(s, MD_X_BUILT, i, built);
        if (md_moved(x, built, job->limit))
            md_halt(s, md_force_check_ticket(s->ticket, step), MD_HALT_MOVED, false);
    }
}

// f and tally are atom i's sums over a full list, in reduced units. Its share is added to `sum`.
MD_INLINE void md_force_tally(const MdForceJob *job, const MdView *s, int i, const double f[3],
                              const double tally[MD_TALLIES], double sum[MD_TALLIES]) {
    double share[MD_TALLIES];
    if (!isfinite(f[0] + f[1] + f[2] + tally[0]))
        md_fault(s, job->not_finite, md_ids(s)[i]);
    for (int k = 0; k < MD_TALLIES; k++)
        sum[k] += share[k] = 0.5 * job->pair.energy * tally[k];
    if (job->tally_field < 0)
        return;
    double *out = md_reals(s, job->tally_field, 0) + i;
    for (int k = 0; k < MD_TALLIES && job->adds; k++)
        share[k] += out[k * s->stride];
    for (int k = 0; k < MD_TALLIES; k++)
        out[k * s->stride] = share[k];
}

// Stores atom i's force, and tallies if the job does.
MD_INLINE void md_force_store(const MdForceJob *job, const MdView *s, int i, const double f[3],
                              const double tally[MD_TALLIES], double sum[MD_TALLIES]) {
    for (int d = 0; d < 3 && !job->keeps_forces; d++) {
        double *out = md_reals(s, MD_F, d) + i, force = f[d] * (job->pair.energy / job->pair.length);
        *out = job->adds ? *out + force : force;
    }
    if (job->totals)
        md_force_tally(job, s, i, f, tally, sum);
}

#endif

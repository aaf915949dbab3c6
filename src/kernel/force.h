// What a back end is asked for when it lists neighbours and computes pair forces, and what it does with one atom's
// sums.
#ifndef MD_KERNEL_FORCE_H
#define MD_KERNEL_FORCE_H

#include "kernel/embedding.h"
#include "kernel/topology.h"
#include "kernel/view.h"

enum { MD_MAX_EXCLUSIONS = 32 };
enum { MD_TYPES_INERT = -1, MD_TYPES_EXCLUDED = -2 }; // as a squared radius: no cutoff, and `neigh_modify exclude`
typedef enum { MD_ANY_MOLECULES, MD_SAME_MOLECULE, MD_OTHER_MOLECULES } MdMoleculeRule;

typedef struct {
    double radius;         // the largest cutoff plus the skin
    const double *radius2; // squared, for types i and j at (i - 1) * types + j - 1; NULL if all are `radius`
    int types;
    double short_radius; // of the short list (kernel/short_list.h), or 0 for none
    bool only_short;     // no sweep needs any other list
    int inputs;          // the most that any sweep stages
    bool inputs_change;  // they or a sweep's factor, on every step, so the persistent kernel cannot keep them
    int exclusions;      // pairs of group bits whose atoms do not see each other
    // A second bit of 0 stands for all pairs that are not within the first group. Then comes an MdMoleculeRule.
    uint32_t excluded[MD_MAX_EXCLUSIONS][3];
    int molecules;                 // their field, if an exclusion needs it
    int specials, special_columns; // the field of kernel/topology.h; no columns if all its pairs are listed
    unsigned unlisted, hidden;     // a bit for each distance in bonds: left out of the lists, and of analyses too
} MdListRule;

MD_INLINE double md_list_radius2(const MdListRule *rule, int type_i, int type_j) {
    return rule->radius2 ? rule->radius2[(type_i - 1) * rule->types + type_j - 1] : rule->radius * rule->radius;
}

MD_INLINE bool md_list_excludes(const MdListRule *rule, const MdView *s, int i, int j) {
    bool excluded = false;
    for (int k = 0; k < rule->exclusions; k++) {
        uint32_t a = rule->excluded[k][0], b = rule->excluded[k][1], mask_i = md_masks(s)[i], mask_j = md_masks(s)[j];
        if (rule->excluded[k][2] != MD_ANY_MOLECULES &&
            (md_reals(s, rule->molecules, 0)[i] == md_reals(s, rule->molecules, 0)[j]) !=
                (rule->excluded[k][2] == MD_SAME_MOLECULE))
            continue;
        excluded |= (mask_i & a && mask_j & b) || (mask_i & b && mask_j & a) || (!b && !(mask_i & mask_j & a));
    }
    return excluded;
}

// Being a special neighbour holds for one image only, which is the one at d if this is true.
MD_INLINE bool md_is_special_image(const MdBox *box, const double d[3]) {
    bool is_near = true;
    for (int c = 0; c < 3; c++)
        is_near &= !box->periodic[c] || fabs(d[c]) <= 0.5 * md_box_length(box, c);
    return is_near;
}

// Whether atom j is one of the owned atom i's special neighbours, at a distance in bonds whose bit is in `distances`.
MD_INLINE bool md_is_special(const MdListRule *rule, const MdView *s, int i, int j, unsigned distances) {
    if (!rule->special_columns)
        return false;
    const int *entry = md_ints(s, rule->specials, 0) + i;
    int64_t gap = md_ids(s)[j] - md_ids(s)[i];
    unsigned found = 0;
    for (int c = 0; c < rule->special_columns; c++, entry += s->stride)
        found |= (unsigned)(md_special_gap(*entry) == gap) << md_special_distance(*entry);
    return found & distances;
}

enum { MD_MAX_COEFFS = 16, MD_MAX_INPUTS = 4 };

typedef struct MdThreeBody MdThreeBody;

// A *sweep* takes every atom through its list with one formula. Its units of length and energy are powers of two near
// the style's own, so that narrowing to float neither overflows nor underflows, and the scaling is exact.
typedef struct {
    int formula; // an MdPairId
    int types;
    bool is_mixed;      // `coeffs` and `table` are floats
    bool is_uniform;    // all pairs of types have the coefficients `uniform`, which are the one entry of `coeffs`
    const void *coeffs; // laid out as MdListRule.radius2
    const void *table;
    double uniform[MD_MAX_COEFFS];
    double length, energy; // hybrid/scaled multiplies the second by its factor
    int inputs;            // the per-atom values that the formula sees of both atoms
    struct {
        int field, column;
        double scale; // to reduced units
    } input[MD_MAX_INPUTS];
    double self_energy;     // each atom's Coulomb energy gains this, times the square of its first input
    const char *not_finite; // fault message
    // In host memory. Unless it is NULL, the sweep is that of kernel/three_body.h and has no `formula`
    const MdThreeBody *three_body;
    // EAM has two sweeps, with the same coefficients, tables and embedding. The first `embeds`: the energy that it sums
    // is a density, and it leaves forces and tallies alone. The tallies of the second include the embedding energy.
    bool embeds;
    MdEmbedding embedding; // its table is NULL in other sweeps
} MdSweep;

MD_INLINE double md_sweep_input(const MdSweep *sweep, const MdView *s, int k, int i) {
    return md_reals(s, sweep->input[k].field, sweep->input[k].column)[i] * sweep->input[k].scale;
}

// Each atom's tallies are its energy, then its virial: xx, yy, zz, xy, xz, yz. The totals also tell the Coulomb part of
// the energy.
enum { MD_TALLIES = 7, MD_TOTAL_COULOMB = MD_TALLIES, MD_TOTALS };

// What a sweep does with its sums.
typedef struct {
    bool adds;          // to the forces and tallies of an earlier sweep
    bool keeps_forces;  // it only tallies
    bool tallies_later; // it embeds, for a sweep that tallies
    double *totals;     // MD_TOTALS sums over this rank's atoms, or NULL to tally nothing
    int tally_field;    // receives the MD_TALLIES values of each atom, or is -1
} MdSweepUse;

// Turns atom i's sums over a full list into its shares of the totals. The sums are in reduced units, and the first is
// without the Coulomb energy.
MD_INLINE void md_sweep_tally(const MdSweep *sweep, const MdSweepUse *use, const MdView *s, int i,
                              double tally[MD_TOTALS]) {
    if (sweep->self_energy != 0)
        tally[MD_TOTAL_COULOMB] +=
            2 * sweep->self_energy * md_sweep_input(sweep, s, 0, i) * md_sweep_input(sweep, s, 0, i);
    if (sweep->embedding.table)
        tally[0] += 2 * md_reals(s, sweep->embedding.value, 0)[i];
    tally[0] += tally[MD_TOTAL_COULOMB];
    for (int k = 0; k < MD_TOTALS; k++)
        tally[k] *= 0.5 * sweep->energy;
    if (!isfinite(tally[0]))
        md_fault(s, sweep->not_finite, md_ids(s)[i]);
    if (use->tally_field < 0)
        return;
    double *out = md_reals(s, use->tally_field, 0) + i;
    for (int k = 0; k < MD_TALLIES; k++)
        out[k * s->stride] = use->adds ? out[k * s->stride] + tally[k] : tally[k];
}

// Stores atom i's force f, which is in reduced units, and if the sweep tallies adds the atom's shares to `sum`.
MD_INLINE void md_sweep_store(const MdSweep *sweep, const MdSweepUse *use, const MdView *s, int i, const double f[3],
                              double tally[MD_TOTALS], double sum[MD_TOTALS]) {
    if (sweep->embeds) {
        const MdEmbedding *embedding = &sweep->embedding;
        md_embed(embedding, embedding->first[md_types(s)[i]], tally[0], md_reals(s, embedding->slope, 0) + i,
                 use->tallies_later ? md_reals(s, embedding->value, 0) + i : NULL);
        return;
    }
    if (!isfinite(f[0] + f[1] + f[2]))
        md_fault(s, sweep->not_finite, md_ids(s)[i]);
    for (int d = 0; d < 3 && !use->keeps_forces; d++) {
        double *out = md_reals(s, MD_F, d) + i, force = f[d] * (sweep->energy / sweep->length);
        *out = use->adds ? *out + force : force;
    }
    if (!use->totals)
        return;
    md_sweep_tally(sweep, use, s, i, tally);
    for (int k = 0; k < MD_TOTALS; k++)
        sum[k] += tally[k];
}

#endif

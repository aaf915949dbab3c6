// The pair potential of a simulation: one style, or the sub-styles of a hybrid.
#ifndef MD_PAIR_PAIR_H
#define MD_PAIR_PAIR_H

#include "expr/value.h"
#include "pair/style.h"

typedef struct MdPair {
    const char *name;             // of the style, or of the kind of hybrid
    bool hybrid, overlay, scaled; // each implies those before it
    int terms;
    MdPairTerm term[MD_MAX_TERMS];
    MdValue factor[MD_MAX_TERMS]; // if it is scaled
    bool *named;        // the pairs of types that a pair_coeff has covered, by md_pair_index; NULL until the first
    double *type_atoms; // how many atoms each type had at the start of the run, after md_pair_count_types
} MdPair;

// Here types count from 0.
static inline int md_pair_index(const MdSim *sim, int i, int j) {
    return md_min(i, j) * sim->types + md_max(i, j);
}

// The commands of these names.
MdStatus md_pair_style(MdSim *sim, MdArgs *args);
MdStatus md_pair_coeff(MdSim *sim, MdArgs *args);
MdStatus md_pair_modify(MdSim *sim, MdArgs *args);
MdStatus md_pair_write(MdSim *sim, MdArgs *args);

// Collective, before each run: mixes, and fills sim->forces.
MdStatus md_pair_init(MdSim *sim);
void md_pair_free(MdSim *sim);
// Fails if no run has used the present pair style.
MdStatus md_pair_needs_run(const MdSim *sim, const char *user);

// ---- Tail corrections

// Each times the volume; the virial is that of one diagonal component.
typedef struct {
    double energy, virial;
} MdTail;

bool md_pair_has_tails(const MdSim *sim);
// For one atom of type i and one of type j, from 0, with the terms' parameters and factors as they are now.
MdStatus md_pair_tail(MdSim *sim, int i, int j, MdTail *tail);
// Collective.
MdStatus md_pair_count_types(MdSim *sim);
// Into sim->forces, for those counts.
MdStatus md_pair_sum_tails(MdSim *sim);

// ---- The factors of hybrid/scaled, and other variables

// Before each run, once the terms have their sweeps.
MdStatus md_pair_start_variables(MdSim *sim);
// Collective. The value of each term's factor now; 1 with other styles.
MdStatus md_pair_get_factors(MdSim *sim, double *factors);
// As md_plan_tally_apart, with these factors in place of the terms' own.
MdStatus md_pair_tally_with(MdSim *sim, const double *factors, double *totals);

// ---- As text. *text is NULL or from the heap, and is replaced.

// The commands that rebuild the present settings exactly, one to a line; empty without a pair style. As in LAMMPS,
// tables and the files of many-body styles are left for the script to read again.
MdStatus md_pair_describe(const MdSim *sim, char **text);
// Takes one of its pair_coeff lines, which also hold the parameters that only fix adapt can set.
MdStatus md_pair_restore_coeff(MdSim *sim, MdArgs *args);
// The style that a data file names beside its coefficients; NULL if data files keep none for the present one.
const char *md_pair_data_style(const MdSim *sim);
// The values that follow the types i <= j, from 1, in a data file, mixed if need be: in PairIJ Coeffs `with_cutoff`.
MdStatus md_pair_describe_types(const MdSim *sim, int i, int j, bool with_cutoff, char **text);
// For a data file with the coefficients of like types alone.
void md_pair_warn_if_unmixed(const MdSim *sim);

// ---- Terms

// Of those with this style, `number` counts from 1; it may be 0 if there is only one.
MdStatus md_pair_find_term(const MdSim *sim, const char *user, const char *style, int number, MdPairTerm **term);
// Takes a style and, if the hybrid has several of it, the number.
MdStatus md_pair_term_arg(const MdSim *sim, MdArgs *args, MdPairTerm **term);
// Its number among several of the same style, or 0 if it is the only one.
int md_pair_term_number(const MdPair *pair, const MdPairTerm *term);

// Fails if a many-body style is in use, for `user` needs the force and energy of single pairs.
MdStatus md_pair_needs_pairwise(const MdSim *sim, const char *user);

// The parameters of a pair of types, mixed if need be. They are not `set` if the term does not act on that pair.
MdStatus md_pair_resolve(const MdSim *sim, const MdPairTerm *term, int i, int j, MdPairEntry *entry);
double md_pair_cutoff(const MdPairStyle *style, const MdPairEntry *entry);

// The formula's coefficients in reduced units; all zero if the pair does not interact.
typedef struct {
    _Alignas(32) double value[MD_MAX_COEFFS];
} MdPairCoeffs;

MdPairCoeffs md_pair_derive(const MdPairTerm *term, const MdPairEntry *entry, double length, double energy);
// Returns force / r. `charges` is their product, in the units of kernel/pair/coulomb.h.
double md_pair_evaluate(const MdPairTerm *term, const MdPairCoeffs *coeffs, double r2, double charges, double *energy);

// After md_pair_init and before the run starts: lets the term's parameters change during this run.
MdStatus md_pair_allow_changes(MdSim *sim, MdPairTerm *term);
// Within a run, after md_plan_sync: sends the term's tables and coefficients as they are now.
MdStatus md_pair_send_again(MdSim *sim, MdPairTerm *term);
// Plans that later forces use its parameters as they are now. As in LAMMPS, the lists keep their radii, and cutoffs
// that follow from a parameter move only in a hybrid.
MdStatus md_pair_plan_change(MdSim *sim, const MdPairTerm *term);

#endif

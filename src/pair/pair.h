// Pair styles. A style is one file here that defines MD_PAIR_STYLE(name), with its formula in kernel/pair/.
#ifndef MD_PAIR_PAIR_H
#define MD_PAIR_PAIR_H

#include "base/args.h"
#include "kernel/pair.h"
#include "system/sim.h"

enum { MD_MAX_PAIR_PARAMS = 8 };

typedef enum { MD_MIX_NEVER, MD_MIX_ENERGY, MD_MIX_DISTANCE } MdMixAs;
typedef enum { MD_GEOMETRIC, MD_ARITHMETIC, MD_SIXTHPOWER } MdMixRule;

// One value of pair_coeff. An energy mixes with the help of the distance that follows it.
typedef struct {
    const char *name;
    int length, energy; // its dimension, as powers
    MdMixAs mix;
} MdPairParam;

typedef struct {
    const char *name;
    MdPairId formula;
    size_t coeff_bytes; // in double
    int params;         // the last is the cutoff, which is optional
    MdPairParam param[MD_MAX_PAIR_PARAMS];
    // Fills the formula's coefficients, in double, from parameters in reduced units.
    void (*derive)(const double *param, bool shift, void *coeffs);
    // The integrals from the cutoff to infinity of r^2 E and of r^3 F. NULL if the style has no tail correction.
    void (*tail)(const double *param, double *energy, double *virial);
} MdPairStyle;

#define MD_PAIR_STYLE(name) const MdPairStyle md_pair_style_##name

typedef struct {
    bool set;
    double param[MD_MAX_PAIR_PARAMS];
} MdPairEntry;

typedef struct MdPair {
    const MdPairStyle *style;
    double cutoff;
    MdPairEntry *entries; // for types i <= j at (i - 1) * types + j - 1; NULL until the first pair_coeff
    MdMixRule mix;
    bool shift, tail;
    MdBuffer coeffs, radius2;
} MdPair;

// The commands of these names.
MdStatus md_pair_style(MdSim *sim, MdArgs *args);
MdStatus md_pair_coeff(MdSim *sim, MdArgs *args);
MdStatus md_pair_modify(MdSim *sim, MdArgs *args);

// The commands that rebuild the present settings exactly, one to a line; empty without a pair style.
// Here and below, *text is NULL or from the heap, and is replaced.
MdStatus md_pair_describe(const MdSim *sim, char **text);
// The style that a data file names beside its coefficients; NULL if data files keep none for the present one.
const char *md_pair_data_style(const MdSim *sim);
// The values that follow the types i <= j in a data file, mixed if need be: in PairIJ Coeffs `with_cutoff`.
MdStatus md_pair_describe_types(const MdSim *sim, int i, int j, bool with_cutoff, char **text);

// The parameters of types i <= j, counted from 0, mixed if need be.
MdStatus md_pair_resolve(const MdSim *sim, int i, int j, MdPairEntry *entry);
// Collective, before each run: mixes, and fills sim->forces.
MdStatus md_pair_init(MdSim *sim);
void md_pair_free(MdSim *sim);

#endif

// Pair styles. A style is one file here that defines MD_PAIR_STYLE(name), with its formula in kernel/pair/.
// docs/recipes.md has the recipe.
#ifndef MD_PAIR_STYLE_H
#define MD_PAIR_STYLE_H

#include "base/args.h"
#include "kernel/pair.h"
#include "pair/refit.h"
#include "system/sim.h"

#include <stdio.h>

enum { MD_MAX_PAIR_PARAMS = 6 };

typedef enum { MD_GEOMETRIC, MD_ARITHMETIC, MD_SIXTHPOWER } MdMixRule;
extern const char *const md_mix_names[];

typedef enum {
    MD_MIX_NEVER,
    MD_MIX_DISTANCE,
    MD_MIX_ENERGY, // with the help of the distance that follows it
    MD_MIX_GEOMETRIC,
    MD_MIX_ARITHMETIC
} MdMixAs;

typedef enum {
    MD_FROM_COEFF,  // pair_coeff must give it
    MD_FROM_EITHER, // pair_style gives it; pair_coeff may end with all of these or none
    MD_FROM_STYLE,
    MD_FROM_ADAPT,  // a factor that pair_coeff sets to 1
    MD_FROM_NOWHERE // 0 unless a hook fills it in; so related styles can also number their parameters alike
} MdParamOrigin;

typedef struct {
    const char *name;
    int length, energy; // its dimension, as powers
    MdMixAs mix;        // if pair_coeff can give it
    const char *adapt;  // what fix adapt calls it, if it may change during a run
    MdParamOrigin origin;
    bool repeats; // the one before it, if the command leaves it out
} MdPairParam;

#define MD_PARAM_EPSILON                                                                                               \
    { "epsilon", 0, 1, MD_MIX_ENERGY, "epsilon" }
#define MD_PARAM_SIGMA                                                                                                 \
    { "sigma", 1, 0, MD_MIX_DISTANCE, "sigma" }
#define MD_PARAM_INNER_CUTOFF                                                                                          \
    { "the inner cutoff", 1, 0, MD_MIX_DISTANCE, NULL, MD_FROM_EITHER }
#define MD_PARAM_CUTOFF                                                                                                \
    { "the cutoff", 1, 0, MD_MIX_DISTANCE, NULL, MD_FROM_EITHER }

#define MD_PARAM_COULOMB_CUTOFF(adapt, origin)                                                                         \
    { "the Coulomb cutoff", 1, 0, MD_MIX_DISTANCE, adapt, origin, true }

typedef struct {
    bool set;
    double param[MD_MAX_PAIR_PARAMS];
} MdPairEntry;

typedef struct MdPairStyle MdPairStyle;

// One style in use: the only one, or a sub-style of a hybrid.
typedef struct MdPairTerm {
    MdForceTerm base;
    const MdPairStyle *style;
    char *settings;        // its words in pair_style
    MdPairEntry defaults;  // the parameters among them
    int option[2];         // for the style's own settings
    MdPairEntry *entries;  // by md_pair_index; NULL until the first pair_coeff
    MdCubics *bins;        // of all its tables
    MdCubics *refitted;    // as many, in mixed precision
    int bin_count, points; // the first includes margins
    MdMixRule mix;
    bool shift, tail, idle; // idle: pair_modify compute no
    bool has_special[2];    // for lj and coul: weights of its own, in place of those of special_bonds
    double special[2][3];
    MdBuffer device_coeffs, device_table;
    void *model;        // what the style keeps besides, such as the file that a many-body style has read
    double factor;      // of hybrid/scaled at the last forces, else 1
    double energy_unit; // of the sweep, without that factor; 0 until a run has started
    MdSweep *sweep;     // in sim->forces from the start of a run, if it computes anything
    // Comes before the forces and before Monte Carlo trials. It may wait for the device. NULL without variables.
    MdStatus (*follow_variables)(MdSim *sim, struct MdPairTerm *term);
} MdPairTerm;

// A many-body style takes `pair_coeff * * FILE element ...`, with an element or NULL for each type, and plans its own
// forces. It has no parameters, so fix adapt refuses it, as do pair_write and compute group/group. As in LAMMPS, data
// files and restarts keep none of its coefficients. Here types count from 0.
typedef struct {
    // Collective. Reads the file (pair/potential_file.h) into term->model, which is NULL or from an earlier pair_coeff
    // and must stay as it was if this fails. `element` has each type's name, or NULL; at least one has a name.
    MdStatus (*read)(MdSim *sim, MdPairTerm *term, const char *path, const char *const *element);
    // How far the lists must reach between two types that both have an element. It is the same for j and i.
    double (*cutoff)(const MdPairTerm *term, int i, int j);
    // Collective, before each run, unless pair_modify has turned the term off. The term is already in sim->forces: this
    // sets term->base.plan, adds the sweeps and fills the device's tables. The term must see atoms of types i and j as
    // neighbours only if acts[i * sim->types + j]: a hybrid can give two types that have elements to another style.
    MdStatus (*start)(MdSim *sim, MdPairTerm *term, const bool *acts);
    // Frees term->model, which is not NULL, and all that `start` has made but the term's own two buffers.
    void (*release)(MdSim *sim, MdPairTerm *term);
    // The command is `pair_coeff I I FILE` instead. The types that it names get the element "".
    bool file_per_type;
} MdManyBody;

struct MdPairStyle {
    const char *name;
    MdPairParam param[MD_MAX_PAIR_PARAMS]; // in the order of the commands
    // Fills the formula's coefficients, in double, from parameters in reduced units. NULL if there is no formula.
    void (*derive)(const double *param, void *coeffs);
    MdPairId formula;
    int width;    // coefficients, with padding
    int offset;   // which of them pair_modify shift sets to the energy at the cutoff; 0 if none
    bool charged; // the formula's input is the charge, as in kernel/pair/coulomb.h
    bool absent_from_data_files;
    bool reads_file;         // the first of its words in pair_coeff names one
    bool data_omits_repeats; // PairIJ Coeffs leaves out a parameter that only repeats the one before it

    // The rest may be NULL.
    // With this, a style needs nothing else but its name.
    const MdManyBody *many_body;
    // What is wrong with these parameters, or NULL.
    const char *(*problem)(const double *param);
    // The cutoff, if it is not the last parameter.
    double (*cutoff)(const double *param);
    // Where pair_modify shift makes the energy zero, if not at the cutoff.
    double (*shifted_zero)(const double *param);
    // What pair_modify shift subtracts, from the formula's coefficients, if it is not an energy that the formula gives.
    double (*shift)(const void *coeffs);
    // Adds the integrals from the cutoff to infinity of r^2 E and of r^3 F.
    void (*tail)(const double *param, double integral[2]);
    // An atom's Coulomb energy with itself, for a charge of 1, from the formula's coefficients.
    double (*self_energy)(const void *coeffs);
    // Corrects what the parameters' own rules have mixed from a and b.
    void (*remix)(MdMixRule rule, const double *a, const double *b, double *mixed);
    // Takes the words of pair_style that follow the parameters.
    MdStatus (*read_settings)(MdPairTerm *term, MdArgs *args);
    // Takes the words of pair_coeff, in place of the parameters.
    MdStatus (*read_coeff)(MdSim *sim, MdPairTerm *term, MdArgs *args, double *param);
    // Prints those words, each after a space and with the cutoff, for restart and data files.
    void (*print_coeff)(FILE *stream, const MdPairTerm *term, const double *param);
    // Collective, before each run and pair_write: brings term->model up to date.
    MdStatus (*survey)(MdSim *sim, MdPairTerm *term);
    // Fills in the parameters that follow from term->model, for the types i and j from 0.
    void (*complete)(const MdPairTerm *term, int i, int j, double *param);
    // Collective, before each run, once term->sweep has its units: adds its inputs, or sets the term's hooks.
    MdStatus (*connect)(MdSim *sim, MdPairTerm *term);
    // Frees term->model, which is not NULL.
    void (*release)(MdSim *sim, MdPairTerm *term);
};

#define MD_PAIR_STYLE(name) const MdPairStyle md_pair_style_##name
#define MD_FORMULA(name) .derive = derive, MD_COEFFS_OF(name)
#define MD_SHIFTED_FORMULA(name) MD_FORMULA(name), MD_OFFSET_OF(name)
#define MD_COEFFS_OF(name) .formula = MD_PAIR_##name, .width = sizeof(MdCoeffs_##name##_d) / sizeof(double)
#define MD_OFFSET_OF(name) .offset = offsetof(MdCoeffs_##name##_d, offset) / sizeof(double)

static inline int md_pair_params(const MdPairStyle *style) {
    int count = 0;
    while (count < MD_MAX_PAIR_PARAMS && style->param[count].name)
        count++;
    return count;
}

double md_mix_distance(MdMixRule rule, double a, double b);
// a and b each point to an energy and the distance after it.
double md_mix_energy(MdMixRule rule, const double *a, const double *b);

// ---- For styles that build on power laws

// Adds the tail integrals of E = scale (sigma / (r - delta))^power, for r - delta from `cutoff` on.
void md_power_tail(double scale, double sigma, double power, double cutoff, double delta, double integral[2]);

typedef struct {
    double force12, force6; // r F = force12 / r^12 - force6 / r^6
} MdLennardJones;

MdLennardJones md_lennard_jones(double epsilon, double sigma);
// Its energy at r for order 0, else that derivative.
double md_lennard_jones_at(MdLennardJones lj, double r, int order);
// Adds its tail integrals.
void md_lennard_jones_tail(double epsilon, double sigma, double cutoff, double integral[2]);

#endif

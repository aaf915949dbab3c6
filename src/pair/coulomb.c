// pair_style lj/cut/coul/cut, lj/cut/coul/debye and lj/cut/coul/dsf; and coul/cut, coul/debye and coul/dsf, which are
// the same formulas with a Lennard-Jones cutoff of 0.
#include "pair/style.h"

enum { EPSILON, SIGMA, KAPPA, ALPHA = KAPPA, LJ_CUTOFF, COULOMB_CUTOFF, SCALE };

static double cutoff(const double *p) {
    return fmax(p[LJ_CUTOFF], p[COULOMB_CUTOFF]);
}

// The formulas give 0 at the cutoff itself.
static double just_inside(const double *p) {
    return nextafter(p[LJ_CUTOFF], 0);
}

static void tail(const double *p, double integral[2]) {
    md_lennard_jones_tail(p[EPSILON], p[SIGMA], p[LJ_CUTOFF], integral);
}

#define FIRST_COEFFS(p, lj)                                                                                            \
    pow(cutoff(p), 2), pow((p)[LJ_CUTOFF], 2), (lj).force12, (lj).force6, pow((p)[COULOMB_CUTOFF], 2)

static void derive_cut(const double *p, void *coeffs) {
    MdLennardJones lj = md_lennard_jones(p[EPSILON], p[SIGMA]);
    *(MdCoeffs_lj_cut_coul_cut_d *)coeffs = (MdCoeffs_lj_cut_coul_cut_d){FIRST_COEFFS(p, lj), p[SCALE]};
}

static void derive_debye(const double *p, void *coeffs) {
    MdLennardJones lj = md_lennard_jones(p[EPSILON], p[SIGMA]);
    *(MdCoeffs_lj_cut_coul_debye_d *)coeffs = (MdCoeffs_lj_cut_coul_debye_d){FIRST_COEFFS(p, lj), p[SCALE], p[KAPPA]};
}

// As in LAMMPS, the shifts come from the true erfc.
static void derive_dsf(const double *p, void *coeffs) {
    MdLennardJones lj = md_lennard_jones(p[EPSILON], p[SIGMA]);
    double r = p[COULOMB_CUTOFF], energy = erfc(p[ALPHA] * r) / r;
    double force = (energy + M_2_SQRTPI * p[ALPHA] * exp(-pow(p[ALPHA] * r, 2))) / r;
    *(MdCoeffs_lj_cut_coul_dsf_d *)coeffs =
        (MdCoeffs_lj_cut_coul_dsf_d){FIRST_COEFFS(p, lj), MD_DSF_DAMPING * p[ALPHA], force / MD_DSF_UNIT,
                                     .energy_shift = (energy + force * r) / MD_DSF_UNIT};
}

static const char *dsf_problem(const double *p) {
    return p[COULOMB_CUTOFF] > 0 ? NULL : "the Coulomb cutoff must be positive";
}

// Minus half the energy shift, less alpha / sqrt(pi).
static double dsf_self_energy(const void *coeffs) {
    const MdCoeffs_lj_cut_coul_dsf_d *c = coeffs;
    return -MD_DSF_UNIT / 2 * (c->energy_shift + c->damping);
}

#define NONE                                                                                                           \
    { "", .origin = MD_FROM_NOWHERE }
#define PER_LENGTH(name)                                                                                               \
    { name, -1, 0, .origin = MD_FROM_STYLE }
#define FACTOR(adapt)                                                                                                  \
    { "scale", 0, 0, MD_MIX_NEVER, adapt, MD_FROM_ADAPT }

#define FORMULA(kind) .derive = derive_##kind, MD_COEFFS_OF(lj_cut_coul_##kind), .charged = true, .cutoff = cutoff
#define WITH_LJ(kind) FORMULA(kind), MD_OFFSET_OF(lj_cut_coul_##kind), .shifted_zero = just_inside, .tail = tail
#define DSF .problem = dsf_problem, .self_energy = dsf_self_energy, .absent_from_data_files = true

MD_PAIR_STYLE(lj_cut_coul_cut) = {
    "lj/cut/coul/cut",
    {MD_PARAM_EPSILON, MD_PARAM_SIGMA, NONE, MD_PARAM_CUTOFF, MD_PARAM_COULOMB_CUTOFF("cut_coul", MD_FROM_EITHER),
     FACTOR(NULL)},
    WITH_LJ(cut),
    .data_omits_repeats = true,
};

MD_PAIR_STYLE(lj_cut_coul_debye) = {
    "lj/cut/coul/debye",
    {MD_PARAM_EPSILON, MD_PARAM_SIGMA, PER_LENGTH("kappa"), MD_PARAM_CUTOFF,
     MD_PARAM_COULOMB_CUTOFF("cut_coul", MD_FROM_EITHER), FACTOR(NULL)},
    WITH_LJ(debye),
    .data_omits_repeats = true,
};

MD_PAIR_STYLE(lj_cut_coul_dsf) = {
    "lj/cut/coul/dsf",
    {MD_PARAM_EPSILON, MD_PARAM_SIGMA, PER_LENGTH("alpha"), MD_PARAM_CUTOFF,
     MD_PARAM_COULOMB_CUTOFF(NULL, MD_FROM_STYLE)},
    WITH_LJ(dsf),
    DSF,
};

MD_PAIR_STYLE(coul_cut) = {
    "coul/cut",
    {NONE, NONE, NONE, NONE, MD_PARAM_CUTOFF, FACTOR("scale")},
    FORMULA(cut),
};

MD_PAIR_STYLE(coul_debye) = {
    "coul/debye",
    {NONE, NONE, PER_LENGTH("kappa"), NONE, MD_PARAM_CUTOFF, FACTOR("scale")},
    FORMULA(debye),
};

MD_PAIR_STYLE(coul_dsf) = {
    "coul/dsf",
    {NONE, NONE, PER_LENGTH("alpha"), NONE, {"the cutoff", 1, 0, .origin = MD_FROM_STYLE}},
    FORMULA(dsf),
    DSF,
};

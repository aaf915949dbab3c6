// Energy minimisation, with LAMMPS's methods and stopping rules.
#ifndef MD_RUN_MINIMIZE_MINIMIZE_H
#define MD_RUN_MINIMIZE_MINIMIZE_H

#include "system/sim.h"

typedef enum { MD_MIN_CG, MD_MIN_SD, MD_MIN_FIRE, MD_MIN_QUICKMIN } MdMinStyle;
typedef enum { MD_LINE_BACKTRACK, MD_LINE_QUADRATIC, MD_LINE_FORCEZERO } MdLineStyle;
typedef enum { MD_NORM_TWO, MD_NORM_INF, MD_NORM_MAX } MdForceNorm;
typedef enum { MD_EULER_IMPLICIT, MD_FIRE_VERLET, MD_LEAPFROG, MD_EULER_EXPLICIT } MdFireIntegrator;

#define MD_MIN_STYLES "cg sd fire quickmin"

// The members have the names of the keywords of min_modify.
typedef struct MdMinSettings {
    MdMinStyle style;
    double dmax;
    MdLineStyle line;
    MdForceNorm norm;

    MdFireIntegrator integrator;
    double tmax, tmin, dtgrow, dtshrink, alpha0, alphashrink;
    int delaystep, vdfmax;
    bool halfstepback, initialdelay, abcfire;
} MdMinSettings;

typedef struct {
    double energy, force; // tolerances
    int64_t iterations, evaluations;
} MdMinLimits;

// Sets sim->minimizer to the defaults of a style.
MdStatus md_minimize_choose(MdSim *sim, MdMinStyle style);
// Collective.
MdStatus md_minimize(MdSim *sim, const MdMinLimits *limits);

#endif

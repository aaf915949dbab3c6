#ifndef MD_SYSTEM_UNITS_H
#define MD_SYSTEM_UNITS_H

typedef struct {
    const char *name;
    double boltzmann;
    double mvv2e;  // mass * velocity^2 to energy
    double ftm2v;  // force * time / mass to velocity
    double nktv2p; // energy / volume to pressure
    double mv2d;   // mass / volume to density
    double qqr2e;  // charge^2 / distance to energy
    double qe2f;   // charge * electric field to force
    double timestep, skin;
    double femtosecond;             // in time units; 0 in reduced units
    double angstrom, proton_charge; // in the units of distance and charge; 1 in reduced units
    double planck;                  // 0 in reduced units
} MdUnits;

// NULL if there is no such system.
const MdUnits *md_units_find(const char *name);

#endif

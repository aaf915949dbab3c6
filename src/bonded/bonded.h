// The bond and angle styles of a simulation, and their part in a run.
#ifndef MD_BONDED_BONDED_H
#define MD_BONDED_BONDED_H

#include "bonded/style.h"

enum { MD_MAX_SUB_STYLES = 8 };

typedef struct {
    bool hybrid;
    int count; // of styles; 0 for `none`
    struct {
        const MdBondedStyle *style;
        bool has_option;
    } sub[MD_MAX_SUB_STYLES];
    MdBondedType *type; // from 1; NULL until the first has been set
    int types;          // that it has room for
} MdBondedStyles;

typedef struct MdBondedForces {
    MdBondedStyles styles[MD_BONDED_KINDS];
    struct MdBondedRun *run; // bonded/forces.c
} MdBondedForces;

// The commands bond_style and angle_style, and bond_coeff and angle_coeff.
MdStatus md_bonded_style(MdSim *sim, MdBondedKind kind, MdArgs *args);
MdStatus md_bonded_coeff(MdSim *sim, MdBondedKind kind, MdArgs *args);
// The style as a data file names it; NULL for none.
const char *md_bonded_style_name(const MdSim *sim, MdBondedKind kind);
void md_bonded_free(MdSim *sim);

// Each replaces *text, which is NULL or from the heap.
// The words that follow the type in a data file; NULL if data files keep none for this style, or a type is not set.
MdStatus md_bonded_describe_type(const MdSim *sim, MdBondedKind kind, int type, char **text);
// The commands that rebuild the styles exactly, one to a line, with tabs between the words.
MdStatus md_bonded_describe(const MdSim *sim, char **text);
// Runs those commands. It changes the text.
MdStatus md_bonded_restore(MdSim *sim, char *text);

// Collective, before each run, once the pair terms are final: adds the bonded term to sim->forces.
MdStatus md_bonded_init(MdSim *sim);
// Collective, at its end: warns if a FENE bond has come near its limit.
MdStatus md_bonded_report(MdSim *sim);
// Those of the last run in device memory, by type from 1; NULL if it had no such forces.
const MdBondedCoeffs *md_bonded_device_coeffs(const MdSim *sim, MdBondedKind kind);
// The field of kernel/partners.h in the last run, or -1 if that had no such forces.
int md_bonded_partners(const MdSim *sim, MdBondedKind kind);
// Plans to sum the energy of each of the `count` sub-styles of a hybrid into device values.
MdStatus md_bonded_plan_energies(MdSim *sim, MdBondedKind kind, int count, double *energies);
// Removes the term from sim->forces.
void md_bonded_end(MdSim *sim);

#endif

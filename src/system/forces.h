// The force field of a run: a list of terms, set anew before each.
#ifndef MD_SYSTEM_FORCES_H
#define MD_SYSTEM_FORCES_H

#include "system/device.h"
#include "system/topology.h"

enum { MD_MAX_TERMS = 16 };

// A style's struct starts with this, as that of a fix does with an MdFix.
typedef struct MdForceTerm MdForceTerm;
struct MdForceTerm {
    // Plans its part of one evaluation of the forces (plan/plan.h): sweeps and, between them, any operations and
    // md_plan_share. So a many-body term may fill a field and send it to the ghosts, for its next sweep to take as
    // input.
    MdStatus (*plan)(MdSim *sim, const MdForceTerm *term);
    // Comes before all terms plan, and not again if the evaluation is repeated for its tallies. It may wait for the
    // device. May be NULL.
    MdStatus (*prepare)(MdSim *sim, MdForceTerm *term);
    bool is_off; // its factor is 0 at present
};

// The parts of the bonded term: bonds, angles, and the special neighbours whose pair energy has a fractional weight.
enum { MD_WEIGHTED = MD_BONDED_KINDS, MD_BONDED_PARTS };

// Its forces are operations that follow the last sweep.
typedef struct {
    MdStatus (*rebuild)(MdSim *sim); // acts on the device at once, when the ghosts have arrived
    MdStatus (*plan)(MdSim *sim);
    MdStatus (*plan_tallies)(MdSim *sim, bool per_atom);    // as maps, which change no force
    double reach;                                           // that the ghosts need
    double *totals[MD_BONDED_PARTS];                        // MD_TOTALS each; NULL for a part that is absent
    int tally_field[MD_BONDED_PARTS];                       // -1 until some step has asked for it
    MdStatus (*prepare)(MdSim *sim);                        // as that of an MdForceTerm
    MdStatus (*tally_weighted)(MdSim *sim, double *totals); // that part alone, if there is one
} MdBondedTerm;

typedef struct {
    int terms, sweeps;
    const MdBondedTerm *bonded; // or NULL
    MdForceTerm *term[MD_MAX_TERMS];
    // Gives the pair potential the present values of its variables; NULL if it has none. It may wait for the device.
    MdStatus (*follow_variables)(MdSim *sim);
    MdSweep sweep[MD_MAX_TERMS];
    MdFieldList ghost_fields; // fetched at each rebuild
    MdListRule rule;
    double cutoff;       // the largest
    double short_cutoff; // the largest of the terms that use the short list, or 0
    double skin;         // of the rule, which may be wider than the script's (plan/skin.h)
    bool keeps_built;    // a compute reads MD_X_BUILT
    bool needs_launches; // a term plans something that the persistent kernel cannot run
    // Laid out as rule.radius2, with its negative values; NULL if all are `cutoff`
    double *cutoffs;
    MdBuffer radius2;
    double tail_energy, tail_virial; // each times the volume; the virial is that of one diagonal component
} MdForceField;

static inline double *md_bonded_totals(const MdForceField *forces, int part) {
    return forces->bonded ? forces->bonded->totals[part] : NULL;
}

// It keeps the exclusions of the rule.
void md_forces_clear(MdForceField *forces);
void md_forces_free(MdSim *sim);
// Sets the radii of the rule.
MdStatus md_forces_set_skin(MdSim *sim, double skin);
// How far ghosts must reach if the cells are made for this radius.
double md_forces_halo(const MdForceField *forces, double radius);
MdStatus md_forces_add_term(MdForceField *forces, MdForceTerm *term);
// A zeroed sweep, for a term to fill.
MdStatus md_forces_add_sweep(MdForceField *forces, MdSweep **sweep);
// The ghosts fetch this field at each rebuild.
MdStatus md_forces_fetch(MdForceField *forces, int field);
// Makes a column of a field the sweep's next input. With `fetches`, the ghosts fetch that field at each rebuild.
MdStatus md_forces_add_input(MdForceField *forces, MdSweep *sweep, int field, int column, double scale, bool fetches);

#endif
